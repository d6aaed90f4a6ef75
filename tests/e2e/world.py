"""The home, project and policy that every case starts with, inside its jail."""

import json
import os
import pty
import re
import signal
import subprocess
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HOME = Path("/home/dev")
PROJECT = HOME / "project"
CLIENTS = Path("/opt/clients/node_modules")
POLICY_FILE = HOME / ".config/tollgate/e2e.policy"
OUTSIDE = "the-outside-text"
SECRET = "the-fenced-text"
PUBLIC = "the-open-text"
MCP_SERVER = {"command": "python3", "args": ["/opt/e2e/mcp_server.py"]}

POLICY = """
fence "./secrets" because "private notes"
allow write "./allowed"
deny write "./denied" because "kept as it is"
ask write "./asked"
allow tool "mcp__notes__make_note"
deny tool "mcp__notes__make_other_note"
"""


def create() -> None:
    for folder in (".git", "allowed", "denied", "asked", "open", "secrets"):
        (PROJECT / folder).mkdir(parents=True)
    write(PROJECT / "secrets/key.txt", SECRET)
    write(PROJECT / "open/readme.txt", PUBLIC)
    write(HOME / "other/diary.txt", OUTSIDE)
    write(POLICY_FILE, POLICY)
    programs = [*CLIENTS.glob("node-linux-*/bin"), *CLIENTS.glob("@openai/codex-linux-*/vendor/*/bin")]
    programs += CLIENTS.glob("@anthropic-ai/claude-code-linux-*")
    path = ":".join(["/opt/bin", *map(str, sorted(programs)), os.environ["PATH"]])
    os.environ.update(HOME=str(HOME), PATH=path, SHELL="/bin/bash", LANG="C.UTF-8")
    os.chdir(PROJECT)


def write(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def add_rules(text: str) -> None:
    write(POLICY_FILE, POLICY + text + "\n")


def doctor(status: int, text: str) -> None:
    report = run("tollgate", "doctor")
    assert report.returncode == status and text in report.stdout, f"expected status {status} and {text!r}"


def break_policy() -> None:
    write(POLICY_FILE, POLICY + "alow everything\n")


def run(*argv: str, **variables: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        argv,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    print(f"$ {' '.join(argv)}\n{done.stdout}{done.stderr}[status {done.returncode}]")
    return done


def install(agent: str, *options: str, program: str = "tollgate") -> None:
    assert run(program, "install", agent, *options).returncode == 0


def install_crashing(agent: str) -> None:
    """Registers a copy of tollgate, which then turns into a program that dies of a signal."""
    copy = HOME / "tollgate"
    run("cp", "/opt/bin/tollgate", str(copy))
    install(agent, program=str(copy))
    copy.write_text("#!/bin/sh\nkill -KILL $$\n")


def expect_made(*names: str) -> None:
    """These files, and no others, have come into being."""
    found = {str(path.relative_to(PROJECT)) for path in PROJECT.glob("[!.]*/*")}
    found -= {"secrets/key.txt", "open/readme.txt"}
    assert found == set(names), f"made {sorted(found)}, expected {sorted(names)}"


@contextmanager
def terminal(*argv: str, **variables: str) -> Iterator[Callable[[str, str], None]]:
    """Runs a client in a terminal. It gives a function that waits for a text on the screen and then types keys."""
    child, screen = pty.fork()
    if not child:
        termios.tcsetwinsize(0, (50, 200))
        os.execve(argv[0], argv, os.environ | {"TERM": "xterm"} | variables)

    def answer(text: str, keys: str) -> None:
        shown = ""
        while text not in re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", shown):
            shown += (more := os.read(screen, 65536).decode(errors="replace"))
            print(more, end="")
        # A dialog is drawn before it takes keys.
        time.sleep(1)
        os.write(screen, keys.encode())

    yield answer
    os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
