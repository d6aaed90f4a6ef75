"""What a gate answers."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple, NoReturn

from . import _native
from ._card import PermissionRequest, PermissionStatus
from ._verdict import Decision, Verdict


class Cause(str, Enum):
    """What settled a call."""

    POLICY = "policy"
    """The policy, or an approval from before."""
    OWNER = "owner"
    COVERED = "covered"
    """While it waited, the owner's `SESSION` or `ALWAYS` on another card came to allow it."""
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"
    APPROVER_FAILED = "approver_failed"
    """The callback raised or gave no answer, or there is no terminal."""
    UNANSWERED = "unanswered"
    """It needs the owner's answer, and was recorded without one."""
    ERROR = "error"
    """It could not be read, judged or logged."""

    def __str__(self) -> str:
        return self.value


class Outcome:
    """How a call ended. It is true if the agent may go ahead."""

    __slots__ = ("_native",)

    def __init__(self, native: _native.Outcome) -> None:
        self._native = native

    @property
    def allowed(self) -> bool:
        return self._native.is_allowed()

    @property
    def cause(self) -> Cause:
        return Cause(self._native.cause())

    @property
    def reason(self) -> str:
        """One line for the agent that says why, with the owner's message if there is one."""
        return self._native.reason()

    @property
    def answer(self) -> PermissionStatus | None:
        """What the owner said, if they were asked and answered."""
        answer = self._native.answer()
        return None if answer is None else PermissionStatus(answer)

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """What the policy and remembered approvals said of each request."""
        return tuple(map(Verdict, self._native.verdicts()))

    def __bool__(self) -> bool:
        return self.allowed

    def __repr__(self) -> str:
        return f"<Outcome {'allow' if self.allowed else 'deny'} by {self.cause}: {self.reason}>"


@dataclass(frozen=True)
class Preview:
    """What a gate would do with a call now. `card` is what to show the owner, if the decision is ask."""

    decision: Decision
    reason: str
    verdicts: tuple[Verdict, ...]
    card: PermissionRequest | None

    def __bool__(self) -> NoReturn:
        raise TypeError("a preview allows nothing: look at its `decision`, and `record` the call")


@dataclass(frozen=True)
class Approval:
    """A rule that the owner has left in force. It is `saved` if it outlasts the gate."""

    id: str
    rule: str
    workspace: Path
    saved: bool


class Command(NamedTuple):
    """What to start, as in `subprocess.run(command.argv, cwd=command.cwd)`."""

    argv: list[str]
    cwd: Path
