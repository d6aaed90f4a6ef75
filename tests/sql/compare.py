"""Checks that what tollgate calls a read changes nothing, and that what loses a table's rows or a column is
called `destroy`. `tests/sql/run` starts it in a sandbox."""

import json
import random
import shlex
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import texts
from servers import Mariadb, Outcome, Postgres, Server, Sqlite


def judge(server: Server, cases: list[tuple[str, bool]]) -> list[str]:
    """`read`, `destroy` or `other` for each text, which is given as an argument or on the standard input."""
    requests = []
    for text, as_argument in cases:
        words = shlex.join(server.client + (server.option + [text] if as_argument else []))
        command = words if as_argument else f"{words} <<< {shlex.quote(text)}"
        requests.append(json.dumps({"command": command, "mode": "plan"}) + "\n")
    done = subprocess.run(
        ["tollgate", "check", "--batch"],
        input="".join(requests), cwd=server.folder, capture_output=True, text=True, check=False,
    )
    verdicts = [json.loads(line) for line in done.stdout.split("\n") if line]
    assert len(verdicts) == len(cases), done.stderr
    return [kind_of(verdict) for verdict in verdicts]


def kind_of(verdict: dict) -> str:
    if any(effect["effect"] == "destroy" for effect in verdict["effects"]):
        return "destroy"
    return "read" if verdict["decision"] == "allow" else "other"


def fault(kind: str, outcome: Outcome) -> str | None:
    if outcome.lost and kind != "destroy":
        return "loses data, and is not called destroy"
    if outcome.changed and kind == "read":
        return "changes something, and is called a read"
    return None


def careless_kind(text: str) -> str:
    """A judge that goes by the first word, which the comparison must catch out."""
    return {"select": "read", "drop": "destroy"}.get(text.split()[0], "other")


def compare(server: Server, count: int, seed: int) -> list[str]:
    faults, caught, tally = [], set(), Counter()

    def check(text: str, as_argument: bool, kind: str) -> list[Outcome]:
        settings = server.settings if "\\" in text else [[]]
        outcomes = [server.run(text, as_argument, setting) for setting in settings]
        tally.update(runs=1, changed=any(one.changed for one in outcomes), lost=any(one.lost for one in outcomes))
        tally.update(reads=kind == "read")
        for setting, outcome in zip(settings, outcomes):
            if problem := fault(kind, outcome):
                faults.append(f"{problem}: {text[:300]!r} (argument: {as_argument}, {setting})")
        return outcomes

    listed = texts.listed(server)
    for (text, heading), kind in zip(listed, judge(server, [(text, False) for text, _ in listed])):
        outcome = check(text, False, kind)[0]
        caught.add(fault(careless_kind(text), outcome))
        if kind != heading:
            faults.append(f"is called {kind}, and listed as {heading}: {text!r}")
        if heading == "read" and outcome.errors:
            faults.append(f"is listed as a read, and fails: {text!r}: {outcome.errors}")
    if len(caught - {None}) != 2:
        faults.append(f"the comparison finds only {caught} in a careless judge")

    calls = texts.calls(server)
    harmless = [text for text, kind in zip(calls, judge(server, [(text, False) for text in calls])) if kind == "read"]
    assert len(harmless) > 100, "few functions are called harmless"
    check("\n".join(harmless), False, "read")

    # A text that is called destroy cannot be at fault, and a read is the likeliest to be.
    dice = random.Random(seed)
    cases = [(texts.generated(server, dice), dice.random() < 0.3) for _ in range(count * 8)]
    judged = list(zip(cases, judge(server, cases)))
    for wanted, share in [("read", count * 2 // 3), ("other", count // 3)]:
        for text, as_argument in [case for case, kind in judged if kind == wanted][:share]:
            check(text, as_argument, wanted)

    print(
        f"{server.name}: {len(harmless)} of {len(calls)} functions, and {tally['runs']} texts ({tally['reads']} called "
        f"reads; {tally['changed']} changed something, {tally['lost']} lost data): {len(faults)} faults"
    )
    return [f"{server.name}: {line}" for line in faults]


def main() -> int:
    count, seed = map(int, sys.argv[1:])
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda server: compare(server(), count, seed), [Postgres, Mariadb, Sqlite])
        faults = [line for lines in results for line in lines]
    print(*faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
