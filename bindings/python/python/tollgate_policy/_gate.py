"""The gate: fences and rules, then remembered approvals, then the owner."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from . import _native
from ._asking import Question, Turns, logger, withdraw
from ._binary import binary_path
from ._call import Call, Request, StrPath
from ._card import Answer, PermissionCallback, PermissionRequest, native_answer, read_card
from ._errors import GateError
from ._outcome import Approval, Command, Outcome, Preview
from ._policy import Context, Policy
from ._verdict import Decision, Verdict

if TYPE_CHECKING:
    from ._options import PermissionOptions


class Gate:
    """Decides an agent's requests, and asks its owner about those that the policy leaves open.

    It can be shared between threads and tasks. Notices go to the logger `tollgate_policy`.

    Args:
        context: A context, or the workspace's path.
        permission_callback: Asks the owner, and may be async. By default the terminal prompt does.
        timeout: The seconds after which a card without an answer is denied.
        memory: Where `ALWAYS` is saved: a file outside the workspace, or True for the command line's.
        audit: A file that gets a line of JSON for each request.
        confining: Declares that you start every command as `command` gives it.
    """

    def __init__(
        self,
        policy: Policy | PermissionOptions,
        context: Context | StrPath = ".",
        *,
        permission_callback: PermissionCallback | None = None,
        timeout: float | None = None,
        memory: StrPath | bool = False,
        audit: StrPath | None = None,
        confining: bool = False,
    ) -> None:
        if permission_callback is None and not isinstance(policy, Policy):
            permission_callback = policy.permission_callback
        if permission_callback is not None and not callable(permission_callback):
            raise TypeError("permission_callback must be callable")
        if not isinstance(context, Context):
            context = Context(context)
        settings: _native.Settings = {
            "has_callback": permission_callback is not None,
            "timeout": timeout,
            "memory": memory,
            "audit": audit,
            "confining": binary_path() if confining else None,
        }
        self._native = _native.Gate(policy._native, context._native, settings)
        self._callback = permission_callback
        self._has_timeout = timeout is not None
        self._confining = confining
        self._turns = Turns()

    def request(self, call: Call | Request) -> Outcome:
        """Judges, asks the owner if need be, and logs. What cannot be read is denied."""
        call = _as_call(call)
        submitted = self._native.submit(call._native)
        if not isinstance(submitted, tuple):
            return Outcome(submitted)
        card, pending = submitted
        try:
            return Outcome(self._question(call, card, pending).wait(has_timeout=self._has_timeout))
        finally:
            withdraw(self._native, card.id())

    async def request_async(self, call: Call | Request) -> Outcome:
        """`request` for asyncio. Cancelling the task withdraws the card."""
        call = _as_call(call)
        submitted = self._native.submit(call._native)
        if not isinstance(submitted, tuple):
            return Outcome(submitted)
        card, pending = submitted
        try:
            return Outcome(await self._question(call, card, pending).wait_async())
        finally:
            withdraw(self._native, card.id())

    def _question(self, call: Call, card: _native.Card, pending: _native.Pending) -> Question:
        return Question(self._native, read_card(card, call._details), pending, self._callback, self._turns)

    def request_permission(self, operation: str, details: Mapping[str, object]) -> bool:
        """Whether an operation may go ahead. Keys of `details` beyond its arguments pass through to the card."""
        return _is_allowed(self.request(self._operation(operation, details)))

    async def request_permission_async(self, operation: str, details: Mapping[str, object]) -> bool:
        """`request_permission` for asyncio."""
        return _is_allowed(await self.request_async(self._operation(operation, details)))

    def _operation(self, operation: str, details: Mapping[str, object]) -> Call:
        if self._confining and operation == "run_terminal_command":
            self._refuse_confinement("request_permission")
        return Call.from_operation(operation, details)

    def _refuse_confinement(self, caller: str) -> None:
        """For callers that never use `command`, so that what was allowed confined would run unconfined."""
        if self._confining:
            raise GateError(
                f"{caller} cannot confine a command: use `request` and `command`", "invalid_input"
            )

    def check(self, request: Request) -> Verdict:
        """Judges by the policy and approvals, and logs. It never asks, and raises `RequestError` for no request."""
        return Verdict(self._native.check(request))

    def preview(self, call: Call | Request) -> Preview:
        """Judges, but asks nobody and logs nothing. It is for a host that asks the owner itself."""
        call = _as_call(call)
        preview = self._native.preview(call._native)
        card = preview.card()
        return Preview(
            Decision(preview.decision()),
            preview.reason(),
            tuple(map(Verdict, preview.verdicts())),
            None if card is None else read_card(card, call._details),
        )

    def record(self, call: Call | Request, answer: Answer | None = None) -> Outcome:
        """Settles and logs a call with the answer that the host got itself. No answer lifts a deny."""
        named = None if answer is None else native_answer(answer)
        return Outcome(self._native.record(_as_call(call)._native, named))

    def command(self, outcome: Outcome, index: int = 0) -> Command:
        """What runs the outcome's command, or the one at `index` of several, confined if its verdict says so.

        It holds the plan for the disk as it is now, so start it at once, and once.

        Raises:
            ConfineError: The request was not allowed, is no command, or cannot be planned.
        """
        return Command(*self._native.command(outcome._native, index))

    def waiting(self) -> list[PermissionRequest]:
        """The cards that have no answer yet, the oldest first."""
        return [read_card(card) for card in self._native.waiting()]

    def answer(self, id: int, answer: Answer) -> None:
        """Answers a waiting card. Raises `GateError` if it has ended."""
        self._native.answer(id, native_answer(answer))

    def cancel(self, id: int) -> None:
        """Withdraws a waiting card, which denies its call. Raises `GateError` if it has ended."""
        self._native.cancel(id)

    def approvals(self) -> list[Approval]:
        """What the owner has approved in this workspace, for good or for the session."""
        listed = json.loads(self._native.approvals())
        return [Approval(it["id"], it["rule"], Path(it["workspace"]), it["saved"]) for it in listed]

    def revoke(self, id: str) -> None:
        """Takes an approval back."""
        self._native.revoke(id)

    @property
    def context(self) -> Context:
        return Context._wrap(self._native.context())

    @property
    def mode(self) -> str:
        """The mode. A waiting call that a new one denies is denied, whatever its answer."""
        return self._native.context().mode()

    @mode.setter
    def mode(self, mode: str) -> None:
        self._native.set_mode(mode)

    @property
    def policy(self) -> Policy:
        """The policy in force. Set it to reload; approvals stay."""
        return Policy._wrap(self._native.policy())

    @policy.setter
    def policy(self, policy: Policy) -> None:
        self._native.set_policy(policy._native)


def _as_call(call: Call | Request) -> Call:
    return call if isinstance(call, Call) else Call._wrap(_native.Call((call,), None), None)


def _is_allowed(outcome: Outcome) -> bool:
    if outcome._native.is_allowed():
        return True
    # A bare False would hide a misspelt operation.
    if outcome._native.is_error():
        logger.warning("denied: %s", outcome.reason)
    return False
