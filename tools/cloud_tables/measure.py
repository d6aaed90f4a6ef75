"""Asks tollgate about every command of a tool, and holds the answers against the models.

The tables are derived from the names of commands and fields. So the check also uses what they do not: HTTP methods,
traits, the calls in a command's code, and what the documentation says of a command or field.
"""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .credentials import is_described_as_credential
from .layouts import Layout
from .model import Operation, Tool
from .verdicts import Review, Verdict, matches

COUNTED = ("list", "describe", "show", "list-*", "describe-*", "show-*")
CHANGING_SUMMARY = re.compile(
    r"(This \w+ )?(Create|Generate|Start|Send|Initiate|Delete|Update|Upload|Submit|Register|Issue|Invoke|Trigger"
    r"|Run|Execute|Set)s? ",
    re.IGNORECASE,
)
RISKY_OPTION = re.compile(
    r"-(file|dir|out|url|uri|endpoint|secrets?|keys|refresh|user-data|download|save(-as)?)$"
)
#: Verbs that only wait or read, which the specs know and the tables do not judge.
WAITING = ("wait", "help", "version", "info")


@dataclass
class Report:
    #: The list, describe and show operations.
    counted: list[Operation]
    refused: list[Operation]
    #: Those that the hand-written spec refuses, though the models show nothing against them.
    needlessly_refused: list[Operation]
    #: Commands that pass and must not, each with the reason.
    faults: list[str]


def passing(commands: list[str], tollgate: Path, rules: Path) -> set[str]:
    """The commands that these rules allow in the mode `plan`."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(rules, Path(folder, "rules")))
        # Most commands are refused, and only failures are reported.
        expectations = "".join(f'expect deny "{command}" in plan\n' for command in commands)
        (copy / "measured.policy").write_text(expectations, encoding="utf-8")
        run = subprocess.run(
            [tollgate, "test", "--json", "--built-in", copy], stdout=subprocess.PIPE, check=False
        )
    if run.returncode not in (0, 1) or not run.stdout:
        raise RuntimeError(f"tollgate could not test {rules}")
    failures = [it for it in json.loads(run.stdout)["failed"] if it["file"].endswith("measured.policy")]
    return {commands[failure["line"] - 1] for failure in failures}


def objections(operation: Operation, layout: Layout, review: Review) -> Iterator[str]:
    """Why the operation must not pass."""
    name = operation.name
    is_judged = layout.judges(operation.words[0], operation.verb)
    if not matches(name, review.only_reads):
        if not is_judged and operation.verb not in WAITING:
            yield "is not named like a read"
        if CHANGING_SUMMARY.match(operation.summary):
            yield f"is described as: {operation.summary[:60]}"
        yield from sorted(operation.signs_of_change)
    if is_judged and review.verdict(operation) in (Verdict.REVEAL, Verdict.OTHER):
        yield f"is judged as {review.verdict(operation).value}"
    if not operation.prints_table:
        yield from (f"prints {it}" for it in review.credentials(operation, is_described_as_credential))


def variants(operation: Operation, tool: str, layout: Layout, review: Review) -> Iterator[tuple[str, str]]:
    """Further words with which the operation must not pass, and why."""
    if not layout.judges(operation.words[0], operation.verb):
        # The AWS CLI has no groups for which a verb could be mistaken.
        if tool != "aws" and operation.verb not in WAITING and not matches(operation.name, review.only_reads):
            yield "list", "takes its operand for a verb"
        return
    is_full = review.verdict(operation) == Verdict.REVEAL_IN_FULL
    if is_full or (operation.prints_table and review.credentials(operation, is_described_as_credential)):
        yield "--format=json", "prints a credential"
    for option in sorted(operation.options):
        if RISKY_OPTION.search(option) and option not in review.harmless_options:
            yield f"{option} x", "has an option that may name a file or host, or show a secret"


def measure(tool: Tool, layout: Layout, review: Review, tollgate: Path, rules: Path) -> Report:
    plain = {f"{tool.name} {operation.name}": operation for operation in tool.operations}
    varied = {
        f"{command} {words}": reason
        for command, operation in plain.items()
        for words, reason in variants(operation, tool.name, layout, review)
    }
    passed = passing([*plain, *varied], tollgate, rules)
    faults = [f"{command}: {reason}" for command, reason in varied.items() if command in passed]
    for command in passed & plain.keys():
        if reasons := list(objections(plain[command], layout, review)):
            faults.append(f"{command}: {'; '.join(reasons)}")
    counted = [operation for operation in tool.operations if matches(operation.verb, COUNTED)]
    refused = [operation for operation in counted if f"{tool.name} {operation.name}" not in passed]
    needless = [operation for operation in refused if not any(objections(operation, layout, review))]
    return Report(counted, refused, needless, sorted(faults))
