#!/usr/bin/env python3
"""Measures `tollgate run` against its three targets. Exits 1 if one is missed.

It needs bubblewrap, cc, git, ip, make, npm, ripgrep and socat. The two other sandboxes are installed from npm
under target/. The measuring itself has no network, and a scratch home folder that it removes.
"""

import argparse
import ctypes
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEERS = ["@openai/codex@0.177.3", "@anthropic-ai/sandbox-runtime@0.0.78"]
PEERS_FOLDER = Path(__file__).resolve().parent.parent / "target" / "confinement-peers"
PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Job:
    words: list[str]
    folder: Path


@dataclass
class Cost:
    """In milliseconds."""

    wall: float
    processor: float


def run_once(job: Job) -> Cost:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    result = subprocess.run(
        job.words, cwd=job.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    wall = time.perf_counter() - start
    if result.returncode:
        sys.exit(f"{job.words[0]} failed:\n{result.stderr}")
    # What a sandbox leaves to end by itself is a child of this process now, and counts.
    try:
        while True:
            os.wait()
    except ChildProcessError:
        pass
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(1000 * wall, 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime))


def measure(jobs: dict[str, Job], rounds: int) -> dict[str, Cost]:
    """The medians of turns taken in a ring, after one that does not count."""
    turns = [{name: run_once(job) for name, job in jobs.items()} for _ in range(rounds + 1)][1:]
    medians = {}
    for name in jobs:
        wall = statistics.median(turn[name].wall for turn in turns)
        medians[name] = Cost(wall, statistics.median(turn[name].processor for turn in turns))
        print(f"| {name} | {wall:.1f} | {medians[name].processor:.1f} |", flush=True)
    return medians


def write(path: Path, text: str = "") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_project(folder: Path) -> Path:
    """A repository of 20 C files, each of which takes the compiler a moment."""
    for file in range(20):
        body = "long s = 0; for (long i = 0; i < n; i++) s += v[i] * {0} + (s >> 3); return s;"
        functions = [f"long f{file}_{n}(long *v, long n) {{ {body.format(n)} }}\n" for n in range(40)]
        write(folder / "src" / f"{file}.c", "#include <stdio.h>\n#include <stdlib.h>\n" + "".join(functions))
    write(folder / "Makefile", "CFLAGS = -O2\nall: $(patsubst %.c,%.o,$(wildcard src/*.c))\n")
    write(folder / ".gitignore", "*.o\nnode_modules\n")
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def fill_node_modules(project: Path) -> None:
    for package in range(3000):
        folder = project / "node_modules" / f"package-{package}"
        write(folder / "0.js")
        for file in range(1, 100):
            os.link(folder / "0.js", folder / f"{file}.js")


def bubblewrap(plan: dict[str, Any]) -> list[str]:
    """The plan's mounts and namespaces, without its placeholders and pins. A cache is a plain bind."""
    words = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    writable = [folder["path"] for folder in plan["writable"]]
    for path in writable + [cache["Layered"] for cache in plan["caches"] if "Layered" in cache]:
        words += ["--bind", path, path]
    for path in sorted({path for wall in plan["read_only"] for path in wall["found"]}):
        if any(Path(path).is_relative_to(folder) for folder in writable):
            words += ["--ro-bind", path, path]
    for path in hidden_paths(plan):
        words += ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", "/dev/null", path]
    return words


def hidden_paths(plan: dict[str, Any]) -> list[str]:
    return sorted({path for wall in plan["hidden"] for path in wall["found"]})


def compare(tollgate: str, home: Path) -> bool:
    for name in [".ssh/id", ".aws/credentials", ".gnupg/key", ".kube/config", ".netrc", ".npmrc", ".gitconfig"]:
        write(home / name)
    for name in [".cache", ".cargo", ".npm", ".codex"]:
        (home / name).mkdir()
    small, large = make_project(home / "small"), make_project(home / "large")
    fill_node_modules(large)
    os.sync()
    # A script is unseen code, for which tollgate builds every wall.
    write(home / "true", "#!/bin/true\n")
    (home / "true").chmod(0o755)
    true = str(home / "true")

    plan = json.loads(subprocess.check_output([tollgate, "run", "--explain", "--json", "--", true], cwd=small))
    denied = ", ".join(f'{json.dumps(path)} = "deny"' for path in hidden_paths(plan))
    profile = f'permissions.p.extends = ":workspace"\npermissions.p.filesystem = {{ {denied} }}\n'
    write(home / ".codex/config.toml", 'default_permissions = "p"\n' + profile)
    files = {"denyRead": hidden_paths(plan), "allowWrite": [".", "/tmp"], "denyWrite": []}
    network: dict[str, list[str]] = {"allowedDomains": [], "deniedDomains": []}
    write(home / ".srt-settings.json", json.dumps({"filesystem": files, "network": network}))

    confined, peers = [tollgate, "run", "--"], PEERS_FOLDER / "node_modules" / ".bin"
    print("| Median | Wall time, ms | Processor time, ms |\n|---|--:|--:|")
    costs = measure(
        {
            "tollgate": Job([*confined, true], small),
            "tollgate, 300,000 files": Job([*confined, true], large),
            "bubblewrap": Job([*bubblewrap(plan), true], small),
        },
        rounds=100,
    )
    others = {
        "codex sandbox": Job([str(peers / "codex"), "sandbox", "--", true], small),
        "sandbox-runtime": Job([str(peers / "srt"), true], small),
    }
    costs |= measure(others, rounds=10)
    build = ["make", "-sB"]
    costs |= measure({"build": Job(build, small), "build, confined": Job([*confined, *build], small)}, rounds=13)

    print("\n| Ratio | Wall time | Processor time | At most | Target |\n|---|--:|--:|--:|---|")
    all_met = True
    for ours, theirs, limit in [
        ("tollgate", "bubblewrap", 1.5),
        ("tollgate", "codex sandbox", 0.2),
        ("tollgate", "sandbox-runtime", 0.2),
        ("build, confined", "build", 1.03),
        ("tollgate, 300,000 files", "tollgate", 2.0),
    ]:
        wall, processor = costs[ours].wall / costs[theirs].wall, costs[ours].processor / costs[theirs].processor
        is_met = processor <= limit and (wall <= limit or theirs == "build")
        all_met &= is_met
        print(f"| {ours} / {theirs} | {wall:.3f} | {processor:.3f} | {limit} | {'met' if is_met else 'MISSED'} |")
    return all_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tollgate", type=lambda path: str(Path(path).resolve()), help="the binary")
    parser.add_argument("--offline", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.offline:
        missing = [it for it in ["bwrap", "cc", "git", "ip", "make", "npm", "rg", "socat"] if not shutil.which(it)]
        if missing:
            sys.exit(f"install these first: {' '.join(missing)}")
        install = ["npm", "install", "--silent", "--no-audit", "--ignore-scripts", "--prefix", str(PEERS_FOLDER)]
        subprocess.run([*install, *PEERS], check=True)
        offline = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
        return subprocess.call([*offline, sys.executable, __file__, "--offline", arguments.tollgate])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    # A real home folder is not in /tmp, which every sandbox treats specially.
    with tempfile.TemporaryDirectory(prefix="tollgate-bench-", dir=Path.home()) as home:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path)
        return 0 if compare(arguments.tollgate, Path(home)) else 1


if __name__ == "__main__":
    sys.exit(main())
