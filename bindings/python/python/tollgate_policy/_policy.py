"""A policy, and the context that it decides in."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import _native
from ._call import Request, StrPath
from ._verdict import Verdict


class Context:
    """Where and in which mode requests are judged. Keep one, since it remembers what it has looked up.

    Args:
        workspace: The folder that `./` stands for in a policy.
        cwd: The working directory. A relative one starts from the workspace.
        home: The folder that `~` stands for; by default `$HOME`.
        variables: The agent's environment, if it is not this process's.
        agent: A name for the audit log, as is `session`.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        workspace: StrPath,
        *,
        cwd: StrPath | None = None,
        mode: str = "default",
        home: StrPath | None = None,
        variables: Mapping[str, str] | None = None,
        agent: str | None = None,
        session: str | None = None,
    ) -> None:
        variables = None if variables is None else dict(variables)
        self._native = _native.Context(workspace, cwd, mode, home, variables, agent, session)

    @classmethod
    def _wrap(cls, native: _native.Context) -> Context:
        context = cls.__new__(cls)
        context._native = native
        return context

    @property
    def workspace(self) -> Path:
        return self._native.workspace()

    @property
    def cwd(self) -> Path:
        return self._native.cwd()

    @property
    def mode(self) -> str:
        return self._native.mode()

    def __repr__(self) -> str:
        return f"Context({str(self.workspace)!r}, cwd={str(self.cwd)!r}, mode={self.mode!r})"


class Policy:
    """A compiled policy: the built-in rules, the starter policy, then `artifact`, `files` and `text`.

    No layer can loosen an earlier one. A policy is immutable, and can be shared between threads.

    Args:
        text: Policy text, for which `name` stands in reasons and faults.
        files: Policy files and artifacts, which the policy also guards.
        artifact: What `tollgate compile` wrote.
        starter: Whether the usual credentials are fenced.
        guard: More paths that are never changed unasked.

    Raises:
        PolicyError: A layer cannot be read or does not compile.
    """

    __slots__ = ("_native",)

    def __init__(
        self,
        text: str | None = None,
        *,
        name: str = "policy",
        files: Sequence[StrPath] = (),
        artifact: bytes | None = None,
        starter: bool = True,
        guard: Sequence[StrPath] = (),
    ) -> None:
        self._native = _native.Policy(starter, artifact, files, text, name, guard)

    @classmethod
    def _wrap(cls, native: _native.Policy) -> Policy:
        policy = cls.__new__(cls)
        policy._native = native
        return policy

    @classmethod
    def discover(
        cls,
        cwd: StrPath = ".",
        *,
        workspace: StrPath | None = None,
        files: Sequence[StrPath] = (),
        starter: bool = True,
    ) -> Discovered:
        """Loads the policy that the hook loads for an agent that was started in `cwd`.

        The options are the command line's `--workspace`, `--policy` and `--no-starter`.
        """
        policy, context, notices = _native.discover(cwd, workspace, files, starter)
        return Discovered(cls._wrap(policy), Context._wrap(context), notices)

    def decide(self, request: Request, context: Context) -> Verdict:
        """Judges a request, without memory, log or questions. Raises `RequestError` if it is none."""
        return Verdict(self._native.decide(request, context._native))

    def plan(self, context: Context) -> dict[str, Any]:
        """What the kernel would hold a confined command to, as JSON. Raises `ConfineError` if there is no plan."""
        return dict(json.loads(self._native.plan(context._native)))

    @property
    def modes(self) -> list[str]:
        return self._native.modes()

    @property
    def hash(self) -> str:
        """Its digest, as the audit log has it."""
        return self._native.hash()


class Discovered(NamedTuple):
    """What `Policy.discover` found. `notices` says what was left out for lack of trust."""

    policy: Policy
    context: Context
    notices: list[str]
