"""How much longer a decision takes from Python than from Rust.

usage: overhead.py BASELINE

BASELINE is the example `baseline`, built with the same profile as the installed package. The two take turns on each
command of `benches/data/commands.jsonl`, and each figure is the mean over the commands of the least time.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tollgate_policy import Context, Decision, Gate, Policy

DATA = Path(__file__).resolve().parents[3] / "benches" / "data"
ROUNDS = 5
TRIES = 20
MOST_MICROSECONDS_MORE = 20


def least_nanoseconds(call: Callable[[str], bool], command: str) -> int:
    times = []
    for _ in range(TRIES):
        start = time.perf_counter_ns()
        call(command)
        times.append(time.perf_counter_ns() - start)
    return min(times)


def compare(
    rust: subprocess.Popen[str], name: str, call: Callable[[str], bool], commands: list[str]
) -> float:
    assert rust.stdin and rust.stdout
    from_rust, from_python = [], []
    for index, command in enumerate(commands):
        rust_times, python_times = [], []
        for _ in range(ROUNDS):
            print(name, index, file=rust.stdin, flush=True)
            nanoseconds, is_allowed = rust.stdout.readline().split()
            assert json.loads(is_allowed) == call(command), f"the two disagree on {command}"
            rust_times.append(int(nanoseconds))
            python_times.append(least_nanoseconds(call, command))
        from_rust.append(min(rust_times) / 1000)
        from_python.append(min(python_times) / 1000)
    base, own = statistics.mean(from_rust), statistics.mean(from_python)
    print(f"{name:<20} Rust {base:7.1f} µs   Python {own:7.1f} µs   more {own - base:5.1f} µs")
    return own - base


def main(baseline: str, workspace: str) -> int:
    lines = (DATA / "commands.jsonl").read_text(encoding="utf-8").splitlines()
    commands = [json.loads(line)["command"] for line in lines]
    policy, context = Policy(files=[DATA / "team.policy"]), Context(workspace, mode="dont_ask")
    gate = Gate(policy, context)
    calls: dict[str, Callable[[str], bool]] = {
        "decide": lambda line: policy.decide({"command": line}, context).decision is Decision.ALLOW,
        "request": lambda line: gate.request({"command": line}).allowed,
        "request_permission": lambda line: gate.request_permission("run_terminal_command", {"command": line}),
    }
    argv = [baseline, workspace, str(DATA / "team.policy"), *commands]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust:
        most = max(compare(rust, name, call, commands) for name, call in calls.items())
    return int(most > MOST_MICROSECONDS_MORE)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(sys.argv[1], folder))
