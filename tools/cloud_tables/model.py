"""What the three tools' models have in common: operations, and the fields that they print."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Field:
    """A field that holds text, or a list or map of texts or of names and values."""

    owner: str
    name: str
    documentation: str = ""
    #: The model marks the field as one that must not be logged.
    sensitive: bool = False


@dataclass
class Type:
    """A structure of a model, with the names of the structures that it holds."""

    fields: list[Field] = field(default_factory=list)
    holds: set[str] = field(default_factory=set)


@dataclass
class Operation:
    """A command of a tool, without the tool's name."""

    words: tuple[str, ...]
    #: What it can print. `None` if no model of its output was found.
    fields: frozenset[Field] | None = None
    #: Its purpose, in the model's words.
    summary: str = ""
    options: frozenset[str] = frozenset()
    #: Without `--format`, it prints a table of chosen columns.
    prints_table: bool = False
    #: The names that may be among those columns.
    columns: frozenset[str] = frozenset()
    #: It saves a file, or takes a token so that a retry does not act twice.
    acts: bool = False
    #: Signs that it is no read, such as its HTTP method. Only the check looks at these.
    signs_of_change: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def verb(self) -> str:
        return self.words[-1]


@dataclass
class Tool:
    name: str
    #: The package and version that were read.
    source: str
    operations: list[Operation]


def reachable_fields(roots: Iterable[str], types: Mapping[str, Type]) -> frozenset[Field]:
    """The fields of these structures, and of all that they hold."""
    seen = set(roots)
    pending = list(seen)
    found: set[Field] = set()
    while pending:
        if current := types.get(pending.pop()):
            found.update(current.fields)
            pending.extend(current.holds - seen)
            seen |= current.holds
    return frozenset(found)


def snake_case(name: str) -> str:
    name = re.sub(r"(.)([A-Z][a-z]+)", r"\1_\2", name)
    return re.sub(r"[_-]+", "_", re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", name)).lower()


def stem(name: str) -> str:
    """A name without case, separators or plural, so that `node-pool` equals `nodePools`."""
    return re.sub(r"(ies|y|e?s|e)$", "", re.sub(r"[^a-z0-9]", "", name.lower()))


def plain(text: str) -> str:
    """Documentation on one line, without markup."""
    return " ".join(re.sub(r"<[^>]*>", " ", text).split())
