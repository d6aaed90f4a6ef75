"""The command line. `run`, beside this file, fetches the models and calls it."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import aws, az, gcloud
from .layouts import LAYOUTS
from .measure import Report, measure
from .model import Tool
from .tables import render
from .verdicts import Review

READERS: dict[str, Callable[[Path], Tool]] = {"aws": aws.read, "gcloud": gcloud.read, "az": az.read}


def summary(tool: Tool, report: Report) -> str:
    total, refused = len(report.counted), len(report.refused)
    unmodelled = sum(operation.fields is None for operation in report.counted)
    return (
        f"{tool.source}: {total - refused} of {total} list, describe and show operations pass "
        f"({1 - refused / total:.1%}); {unmodelled} have no model of their output. Of the {refused} refused, "
        f"{len(report.needlessly_refused)} are so only by the hand-written spec. "
        f"{len(report.faults)} faults in {len(tool.operations)} commands."
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="cloud_tables", description="Derives and checks the cloud tools' tables."
    )
    parser.add_argument(
        "action", choices=["write", "check"], help="write the tables and check them, or only check"
    )
    parser.add_argument("--tollgate", type=Path, required=True, help="the binary")
    parser.add_argument("--rules", type=Path, default=Path("rules"), help="the built-in rules")
    parser.add_argument(
        "--refused", action="store_true", help="list the refused operations, with the verdicts"
    )
    for name in READERS:
        parser.add_argument(f"--{name}", type=Path, metavar="DIR", help=f"where {name} is unpacked")
    arguments = parser.parse_args()
    tools = [read(folder) for name, read in READERS.items() if (folder := getattr(arguments, name))]
    if not tools:
        parser.error("give at least one of --aws, --gcloud and --az")
    if arguments.action == "write":
        for tool in tools:
            path = arguments.rules / f"commands/{tool.name}-tables.policy"
            path.write_text(render(tool, LAYOUTS[tool.name], Review.load(tool.name)), encoding="utf-8")
            subprocess.run([arguments.tollgate, "fmt", path], check=True)
    faults = 0
    for tool in tools:
        review = Review.load(tool.name)
        report = measure(tool, LAYOUTS[tool.name], review, arguments.tollgate, arguments.rules)
        if arguments.refused:
            for operation in report.refused:
                print(f"refused: {tool.name} {operation.name}: {review.verdict(operation).value}")
        for fault in report.faults:
            print(f"passes: {fault}")
        print(summary(tool, report))
        faults += len(report.faults)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
