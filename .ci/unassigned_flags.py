#!/usr/bin/env python3
"""Fails if optimised MIR reads a `bool` that nothing assigns.

rustc's SimplifyComparisonIntegral pass deletes `found = a == b` when `found` is branched on, even
if it is also read, as in `at += usize::from(found)`. Tests of the result may still pass, by luck.
Rewrite such code with an `if`.

The fault is https://github.com/rust-lang/rust/issues/158206, which Rust 1.96.1 mends. Delete this check
once `rust-version` in Cargo.toml is at least that.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

FUNCTION = re.compile(r"^fn (.*?)\n(.*?)^}", re.MULTILINE | re.DOTALL)


def unassigned(body: str) -> Iterator[str]:
    declared = set(re.findall(r"let (?:mut )?(_\d+): bool;", body))
    assigned = set(re.findall(r"^ +(_\d+) = ", body, re.MULTILINE))
    read = set(re.findall(r"(?:copy |move |&)(_\d+)\b", body))
    yield from sorted(declared & read - assigned)


def main(paths: list[str]) -> int:
    functions = [found.groups() for path in paths for found in FUNCTION.finditer(Path(path).read_text())]
    faults = [f"{head[:160]}: {flag}" for head, body in functions for flag in unassigned(body)]
    print(*faults, f"{len(functions)} functions, {len(faults)} flags read without a value", sep="\n")
    return 0 if functions and not faults else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
