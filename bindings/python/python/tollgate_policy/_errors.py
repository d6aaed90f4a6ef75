"""The exceptions, which the native module raises too."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

GateErrorKind = Literal["invalid_input", "unknown_mode", "not_waiting", "unknown_approval", "file", "other"]


class TollgateError(Exception):
    """The base of this package's exceptions."""

    def __str__(self) -> str:
        return str(self.args[0])


class PolicyFault(NamedTuple):
    """One fault of a policy. Lines and columns count from 1; a fault of a whole file has neither."""

    file: str
    line: int | None
    column: int | None
    message: str
    help: str | None


class PolicyError(TollgateError):
    """A policy cannot be compiled or loaded. `faults` has every fault that was found."""

    def __init__(
        self, message: str, faults: Iterable[tuple[str, int | None, int | None, str, str | None]]
    ) -> None:
        self.faults = tuple(PolicyFault(*fault) for fault in faults)
        super().__init__(message, self.faults)


class GateError(TollgateError):
    """A gate cannot be built, or cannot do what was asked of it."""

    def __init__(self, message: str, kind: GateErrorKind) -> None:
        super().__init__(message, kind)
        self.kind = kind


class RequestError(TollgateError, ValueError):
    """A value is no request."""


class ConfineError(TollgateError):
    """A command cannot be confined, or was not allowed."""
