"""The question that the owner is shown, and the answers to it."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, Literal, TypeAlias

from . import _native
from ._call import Request
from ._verdict import Verdict

Operation = Literal[
    "run_terminal_command",
    "read_file",
    "create_file",
    "edit_file",
    "move_file",
    "delete_file",
    "fetch",
    "tool",
]


class PermissionStatus(Enum):
    """What the owner says."""

    GRANTED = "once"
    SESSION = "session"
    """Yes, and the rules in the request's `always` hold for as long as the gate lives."""
    ALWAYS = "always"
    """Yes, and those rules are saved for this workspace."""
    DENIED = "no"
    DEFERRED = "deferred"
    """Not yet: the request waits for `Gate.answer`."""


@dataclass(frozen=True)
class Denial:
    """No, with a message for the agent."""

    message: str


Answer: TypeAlias = PermissionStatus | Denial


@dataclass(frozen=True, kw_only=True)
class PermissionRequest:
    """A card for the owner. Its `str` is the text of the terminal prompt, which is safe to print."""

    id: int
    """Its number, for `Gate.answer` and `Gate.cancel`."""
    operation: Operation
    """The kind of the first request that is asked."""
    details: Mapping[str, Any]
    """That request's arguments and the host's details. The agent wrote them, so they are not safe to print."""
    requests: tuple[Request, ...]
    """All that the answer decides."""
    verdicts: tuple[Verdict, ...]
    reason: str
    always: tuple[str, ...]
    """The rules that `SESSION` and `ALWAYS` would keep. If there are none, both mean once."""
    cwd: Path
    call_id: str | None
    _text: str = field(repr=False)
    _card: _native.Card = field(repr=False)

    @property
    def is_waiting(self) -> bool:
        """False once it is answered, covered by another answer, cancelled or timed out."""
        return self._card.is_waiting()

    def __str__(self) -> str:
        return self._text


PermissionCallback: TypeAlias = Callable[[PermissionRequest], Answer | Awaitable[Answer]]


def read_card(card: _native.Card, given: Mapping[str, object] | None = None) -> PermissionRequest:
    """`given` holds the host's own objects, of which the card has only the JSON."""
    content = json.loads(card.json())
    asked = next(item for item in content["items"] if item["verdict"]["decision"] == "ask")
    details = dict(content["details"] if given is None else given)
    # No detail may pass for what was judged.
    details.update(asked["arguments"])
    return PermissionRequest(
        id=content["id"],
        operation=asked["operation"],
        details=details,
        requests=tuple(item["request"] for item in content["items"]),
        verdicts=tuple(map(Verdict, card.verdicts())),
        reason=content["reason"],
        always=tuple(content["always"]),
        cwd=Path(content["cwd"]),
        call_id=content["call"],
        _text=content["text"],
        _card=card,
    )


def native_answer(answer: object) -> tuple[str, str]:
    """Its name and message. Nothing else is taken for a yes, however true it is."""
    if isinstance(answer, Denial):
        return "no", answer.message
    if isinstance(answer, PermissionStatus):
        return answer.value, ""
    raise TypeError(f"an answer is a PermissionStatus or a Denial, not {type(answer).__name__}")
