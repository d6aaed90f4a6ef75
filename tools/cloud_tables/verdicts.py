"""What each operation that is named like a read really does: the models' word, then `reviewed.toml`."""

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from fnmatch import translate
from functools import cache
from pathlib import Path

from .credentials import is_named_as_credential
from .model import Field, Operation

#: Words of a command that promise a credential. They count where no field can, as its output is not modelled.
CREDENTIAL_WORD = re.compile(
    r"\b(keys?|secrets?|credentials?|passwords?|tokens?|connection-strings?|appsettings)\b"
)


class Verdict(Enum):
    """Each value ends the name of the template that says so, as in `aws_reveals`."""

    READ = "reads"
    REVEAL = "reveals"
    #: Its table is harmless, and another format prints a credential.
    REVEAL_IN_FULL = "reveals_in_full"
    OTHER = "other"


@dataclass
class Review:
    """One tool's part of `reviewed.toml`, which explains each list."""

    by_hand: list[str] = field(default_factory=list)
    acts: list[str] = field(default_factory=list)
    reveals: list[str] = field(default_factory=list)
    only_reads: list[str] = field(default_factory=list)
    harmless_names: list[str] = field(default_factory=list)
    harmless_options: list[str] = field(default_factory=list)
    not_credentials: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, tool: str) -> "Review":
        return cls(
            **tomllib.loads(Path(__file__).with_name("reviewed.toml").read_text(encoding="utf-8"))[tool]
        )

    def credentials(self, operation: Operation, is_credential: Callable[[Field], bool]) -> list[str]:
        """The operation's fields that pass this test and were not found to be something else."""
        names = {f"{it.owner}.{it.name}" for it in operation.fields or () if is_credential(it)}
        for pattern, fields in self.not_credentials.items():
            if names and matches(operation.name, [pattern]):
                names = {name for name in names if not matches(name, fields)}
        return sorted(names)

    def verdict(self, operation: Operation) -> Verdict:
        name = operation.name
        if matches(name, self.acts) or (operation.acts and not matches(name, self.only_reads)):
            return Verdict.OTHER
        if matches(name, self.reveals):
            return Verdict.REVEAL
        if credentials := self.credentials(operation, is_named_as_credential):
            is_column = any(it.rpartition(".")[2] in operation.columns for it in credentials)
            return Verdict.REVEAL_IN_FULL if operation.prints_table and not is_column else Verdict.REVEAL
        if (
            operation.fields is None
            and CREDENTIAL_WORD.search(name)
            and not matches(name, self.harmless_names)
        ):
            return Verdict.REVEAL
        return Verdict.READ


def matches(text: str, globs: Iterable[str]) -> bool:
    return compiled(tuple(globs)).match(text) is not None


@cache
def compiled(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)) or "(?!)")
