"""Runs each case in a jail of its own: no network but loopback, no environment, and an empty home.

Of this machine a case sees only /usr, the clients and the binaries under test, all read-only.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import ModuleType

import approve_cases
import claude_cases
import claude_settings_cases
import codex_cases
import codex_settings_cases
import common_cases
import confinement_cases
import copilot_cases
import gemini_cases
import machine
import managed_cases
import managed_rollout_cases
import managed_setup_cases
import opencode_cases
import pi_cases
import qwen_cases
import world

MODULES = [
    approve_cases,
    claude_cases,
    claude_settings_cases,
    codex_cases,
    codex_settings_cases,
    confinement_cases,
    copilot_cases,
    gemini_cases,
    managed_cases,
    managed_rollout_cases,
    managed_setup_cases,
    opencode_cases,
    pi_cases,
    qwen_cases,
]


def cases_of(module: ModuleType) -> dict[str, Callable[[], None]]:
    cases = {name: case for name, case in vars(module).items() if name.startswith("test_")}
    if hasattr(module, "CLIENT"):
        cases |= {name: partial(case, module.CLIENT) for name, case in cases_of(common_cases).items()}
    return cases


CASES = {
    f"{module.__name__.removesuffix('_cases')}::{name.removeprefix('test_')}": case
    for module in MODULES
    for name, case in cases_of(module).items()
}
SECONDS_FOR_A_CASE = 240
# When root starts it, bubblewrap masks parts of the /proc that it mounts, and then nothing inside can mount another.
OWN_PROC = ["unshare", "--map-current-user", "--pid", "--fork", "--mount-proc"]
AS_ONE_USER = ["--unshare-user", "--uid", "1000", "--gid", "1000"]
# A managed install depends on who owns each file, and a user namespace would show one owner for all.
ROOTS_POWERS = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"]
WITH_ROOT = ["--cap-drop", "ALL", *(word for it in ROOTS_POWERS for word in ("--cap-add", f"CAP_{it}"))]
# The other users must not inherit those.
ROOTS_ALONE = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all"]
ETC = {
    "passwd": "root:x:0:0::/root:/bin/bash\ndev:x:1000:1000::/home/dev:/bin/bash\n"
    "eve:x:1001:1001::/home/eve:/bin/bash\n",
    "group": "dev:x:1000:\n",
    "hosts": "127.0.0.1 localhost site.test\n",
}


def needs_root(name: str) -> bool:
    return name.startswith("managed")


def jail(work: Path, confines: bool, has_root: bool) -> list[str]:
    argv = [
        "bwrap",
        *(WITH_ROOT if has_root else AS_ONE_USER),
        "--unshare-net",
        "--unshare-pid",
        "--unshare-ipc",
        "--unshare-uts",
    ]
    argv += [
        "--die-with-parent",
        "--new-session",
        *(["--bind", "/proc", "/proc"] if confines else ["--proc", "/proc"]),
        "--dev",
        "/dev",
        "--tmpfs",
        "/tmp",
        "--tmpfs",
        "/home/dev",
    ]
    mounts = {
        "/usr": "/usr",
        "/opt/clients": work / "clients",
        "/opt/bin": work / "bin",
        "/opt/e2e": Path(__file__).parent,
    }
    mounts["/opt/setting_types.txt"] = Path(__file__).parents[2] / "src/agents/claude/setting_types.txt"
    mounts["/opt/rollout.md"] = Path(__file__).parents[2] / "docs/rollout.md"
    mounts |= {f"/etc/{name}": work / "etc" / name for name in ETC}
    for inside, outside in mounts.items():
        argv += ["--ro-bind", os.path.abspath(outside), inside]
    if has_root:
        argv += ["--tmpfs", "/usr/local/bin"]
    argv += ["--ro-bind-try", "/etc/alternatives", "/etc/alternatives"]
    for folder in ("bin", "sbin", "lib", "lib64"):
        argv += ["--symlink", f"usr/{folder}", f"/{folder}"]
    return [
        *argv,
        "--chdir",
        "/home/dev",
        "/usr/bin/env",
        "-i",
        "PATH=/usr/local/bin:/usr/bin",
        "E2E_JAILED=1",
        *(OWN_PROC if confines else []),
        *(ROOTS_ALONE if has_root else []),
    ]


def passes(work: Path, name: str) -> bool:
    started, log = time.monotonic(), work / "logs" / f"{name.replace('::', '-')}.log"
    if needs_root(name) and os.geteuid() != 0:
        print(f"FAIL {name}: its jail has several users, which only root can set up")
        return False
    with log.open("w") as output:
        start = jail(work, confines=name.startswith("confinement::"), has_root=needs_root(name))
        argv = [*start, "python3", "-uB", "/opt/e2e/suite.py", name]
        try:
            status = subprocess.call(
                argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, timeout=SECONDS_FOR_A_CASE
            )
        except subprocess.TimeoutExpired:
            status = 1
            print(f"no end after {SECONDS_FOR_A_CASE} s", file=output)
    details = f"\n{log.read_text(errors='replace')[-3000:]}\nThe whole log is {log}" if status else ""
    print(f"{'FAIL' if status else 'ok  '} {name} ({time.monotonic() - started:.0f} s){details}", flush=True)
    return status == 0


def main(work: Path, filters: list[str]) -> int:
    names = [name for name in CASES if not filters or any(part in name for part in filters)]
    (work / "etc").mkdir(exist_ok=True)
    for name, text in ETC.items():
        (work / "etc" / name).write_text(text)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        results = list(pool.map(lambda name: passes(work, name), names))
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    if os.environ.get("E2E_JAILED"):
        if needs_root(sys.argv[1]):
            machine.create()
        world.create()
        CASES[sys.argv[1]]()
    else:
        sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
