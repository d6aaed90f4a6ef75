"""What a policy says of a request."""

from __future__ import annotations

import json
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, Literal, NoReturn

from . import _native

Ground = Literal["rule", "maybe", "read_only", "opaque", "otherwise", "remembered", "error"]


class Decision(str, Enum):
    """Allow, ask or deny. Each equals its name in lower case."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"

    def __str__(self) -> str:
        return self.value


# A look-up here is several times faster than calling the enum.
_DECISIONS = {decision.value: decision for decision in Decision}


@dataclass(frozen=True)
class Rule:
    """A fence or rule, and where it stands."""

    file: str
    line: int
    text: str
    because: str | None


@dataclass(frozen=True)
class Ruling:
    """The decision on one effect of a request, which the text `word` causes."""

    effect: str
    target: str | None
    word: str
    decision: Decision
    ground: Ground
    rule: Rule | None


class Verdict:
    """The strictest of the rulings on a request. Its details are worked out when they are first read."""

    def __init__(self, native: _native.Verdict) -> None:
        self._native = native

    @property
    def decision(self) -> Decision:
        return _DECISIONS[self._native.decision()]

    @property
    def reason(self) -> str:
        """One line that says why, safe to print."""
        return self._native.reason()

    @property
    def confined(self) -> bool:
        """Whether the command must run confined. If so, an allow holds only for that."""
        return self._native.is_confined()

    @property
    def mode(self) -> str:
        return str(self._json["mode"])

    @property
    def ground(self) -> Ground | None:
        """What kind of thing decided; None if the request has no effect."""
        ground: Ground | None = self._json["ground"]
        return ground

    @property
    def rule(self) -> Rule | None:
        """The fence or rule that decided."""
        return _rule(self._json)

    @cached_property
    def effects(self) -> tuple[Ruling, ...]:
        return tuple(
            Ruling(it["effect"], it["target"], word, Decision(it["decision"]), it["ground"], _rule(it))
            for it, word in zip(self._json["effects"], self._native.words(), strict=True)
        )

    def to_dict(self) -> dict[str, Any]:
        """The JSON that `tollgate check --json` prints."""
        return dict(json.loads(self._native.json()))

    @cached_property
    def _json(self) -> dict[str, Any]:
        return self.to_dict()

    def __bool__(self) -> NoReturn:
        # Any object is true by default, so `if policy.decide(…)` would allow everything.
        raise TypeError("a verdict is neither true nor false: look at its `decision`")

    def __repr__(self) -> str:
        return f"<Verdict {self.decision}: {self.reason}>"


def _rule(ruling: dict[str, Any]) -> Rule | None:
    rule = ruling["rule"]
    return None if rule is None else Rule(rule["file"], rule["line"], rule["text"], rule["because"])
