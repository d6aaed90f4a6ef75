"""What an agent wants to do."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from typing import TypeAlias

from . import _native

StrPath: TypeAlias = str | PathLike[str]

Request: TypeAlias = Mapping[str, object]
"""A request in the form that `tollgate serve` takes, such as `{"command": "ls"}` or `{"read": "a.txt"}`."""


class Call:
    """The requests of one tool call, which stand or fall together.

    A gate denies a call that cannot be read, so making one raises nothing for a model's bad input.

    Args:
        details: What the owner should see, such as an edit's diff. It decides nothing.
        id: The host's id for the call. The card and the audit log bear it, with `session` and `agent`.
        cwd: The working directory, in place of the gate's.
        mode: The mode, in place of the gate's.
    """

    __slots__ = ("_details", "_native")

    def __init__(
        self,
        *requests: Request,
        details: Mapping[str, object] | None = None,
        id: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        cwd: StrPath | None = None,
        mode: str | None = None,
    ) -> None:
        self._native = _native.Call(requests, details).placed(id, session, agent, cwd, mode)
        self._details = details

    @classmethod
    def from_operation(cls, operation: str, details: Mapping[str, object], *, id: str | None = None) -> Call:
        """The call that `Gate.request_permission` makes, for a host that wants its whole `Outcome`."""
        call = _native.Call.from_operation(operation, details)
        return cls._wrap(call if id is None else call.placed(id, None, None, None, None), details)

    @classmethod
    def from_claude_code(
        cls, tool: str, input: object, cwd: StrPath, *, id: str | None = None, session: str | None = None
    ) -> Call:
        """A call of one of Claude Code's tools, made in the absolute folder `cwd`."""
        call = _native.Call.from_claude_code(tool, input, cwd)
        return cls._wrap(call.placed(id, session, "claude", None, None), None)

    @classmethod
    def _wrap(cls, native: _native.Call, details: Mapping[str, object] | None) -> Call:
        call = cls.__new__(cls)
        call._native = native
        call._details = details
        return call


def tool_call(name: str, input: object, *, id: str | None, agent: str) -> Call:
    """A call of a host's own tool, which the policy's specs give a meaning."""
    return Call({"tool": {"name": name, "input": input}}, id=id, agent=agent)
