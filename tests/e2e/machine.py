"""A jail with a real root and two other users. Its case runs as `dev`, and can start a program as any of them."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import world

UIDS = {"root": 0, "dev": 1000, "eve": 1001}
LOGS = Path("/var/log/tollgate")


def create() -> None:
    for folder, mode in {"/etc": 0o755, "/home": 0o755, "/opt": 0o755, "/tmp": 0o1777}.items():
        os.chmod(folder, mode)
    for folder in ("/root", "/home/eve"):
        os.mkdir(folder, 0o700)
    for user in ("dev", "eve"):
        os.chown(f"/home/{user}", UIDS[user], UIDS[user])
    os.setgroups([])
    os.setresgid(1000, 1000, 0)
    os.setresuid(1000, 1000, 0)


def shell(user: str | int, line: str, text: str = "", **variables: str) -> subprocess.CompletedProcess[str]:
    """Runs a line of bash with `text` as its input. The error stream is joined to the output."""
    uid = UIDS.get(user, user)

    def become() -> None:
        os.setresuid(0, 0, 0)
        os.setresgid(uid, uid, uid)
        os.setresuid(uid, uid, uid)

    done = subprocess.run(
        ["bash", "-c", line],
        env=os.environ | {"HOME": "/root" if user == "root" else f"/home/{user}"} | variables,
        input=text,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        preexec_fn=become,  # `user=` cannot take root back first.
    )
    print(f"{user}$ {line}\n{done.stdout}[status {done.returncode}]")
    return done


def root(line: str, text: str = "", status: int = 0) -> str:
    done = shell("root", line, text)
    assert done.returncode == status
    return done.stdout


def write(path: str | Path, content: Any) -> None:
    text = content if isinstance(content, str) else json.dumps(content)
    root(f"mkdir -p {Path(path).parent} && cat > {path}", text)


def logged(user: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in root(f"cat {LOGS}/{user}.*").splitlines()]


def doctor(status: int) -> dict[str, Any]:
    done = world.run("tollgate", "doctor", "--json")
    assert done.returncode == status
    return json.loads(done.stdout)
