"""Putting a card before the host's callback, and waiting for the card to end.

A card can also end by its timeout, by `Gate.answer` or `Gate.cancel`, or because another answer covers it. So a
thread waits for the native outcome, and the caller waits for that thread, where Ctrl-C and cancellation reach it.
"""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import logging
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from . import _native
from ._card import Answer, PermissionCallback, PermissionRequest, PermissionStatus, native_answer
from ._errors import GateError

T = TypeVar("T")

logger = logging.getLogger("tollgate_policy")

_has_turn = contextvars.ContextVar("has_turn", default=False)


def in_thread(work: Callable[[], T]) -> Future[T]:
    """Runs `work` on a daemon thread. An executor's thread would keep the process alive for an open question."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001 - the future hands it on
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[run], name="tollgate", daemon=True).start()
    return future


class Turns:
    """Gives a plain callback one card at a time, since it may well be prompting on one terminal.

    A turn also ends with its card, so a callback that hangs holds up no other.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._holder: Future[Any] | None = None

    @contextmanager
    def take(self, ended: Future[Any]) -> Iterator[None]:
        # A request from within the callback would wait for the callback.
        if _has_turn.get():
            yield
            return
        ended.add_done_callback(self._release)
        token = _has_turn.set(True)
        try:
            with self._changed:
                self._changed.wait_for(lambda: self._holder is None or ended.done())
                if not ended.done():
                    self._holder = ended
            yield
        finally:
            _has_turn.reset(token)
            self._release(ended)

    def _release(self, ended: Future[Any]) -> None:
        with self._changed:
            if self._holder is ended:
                self._holder = None
            self._changed.notify_all()


class Question:
    """One waiting card. Whoever stops waiting for it must call `withdraw`."""

    def __init__(
        self,
        gate: _native.Gate,
        request: PermissionRequest,
        pending: _native.Pending,
        callback: PermissionCallback | None,
        turns: Turns,
    ) -> None:
        self._gate = gate
        self._request = request
        self._callback = callback
        self._turns = turns
        self._ended = in_thread(pending.wait)

    def wait(self, *, has_timeout: bool) -> _native.Outcome:
        # On this thread a plain callback can use the caller's window or database, but nothing can cut it short.
        if has_timeout or _is_async(self._callback):
            in_thread(lambda: asyncio.run(self.wait_async()))
        elif (reply := self._ask_in_turn()) is not None:
            in_thread(lambda: asyncio.run(self.wait_async(reply)))
        return self._ended.result()

    async def wait_async(self, reply: Awaitable[Answer] | None = None) -> _native.Outcome:
        asking = asyncio.create_task(self._ask_async(reply))
        try:
            return await asyncio.wrap_future(self._ended)
        finally:
            asking.cancel()

    def _ask_in_turn(self) -> Awaitable[Answer] | None:
        """Asks a plain callback. If that gives an awaitable, the caller must await it."""
        if self._callback is None:
            return None
        with self._turns.take(self._ended), self._denying_on_error():
            if self._request.is_waiting:
                reply = self._callback(self._request)
                if inspect.isawaitable(reply):
                    return reply
                self._answer(reply)
        return None

    async def _ask_async(self, reply: Awaitable[Answer] | Answer | None) -> None:
        with self._denying_on_error():
            if reply is None and self._callback is not None:
                if _is_async(self._callback):
                    reply = self._callback(self._request)
                else:
                    reply = await asyncio.wrap_future(in_thread(self._ask_in_turn))
            if inspect.isawaitable(reply):
                self._answer(await reply)

    def _answer(self, answer: object) -> None:
        if answer is not PermissionStatus.DEFERRED:
            # The card may have ended in another way.
            with suppress(GateError):
                self._gate.answer(self._request.id, native_answer(answer))

    @contextmanager
    def _denying_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            logger.exception("the permission callback failed, so the request is denied")
            why = traceback.format_exception_only(error)[-1].strip()
            with suppress(GateError):
                self._gate.fail(self._request.id, why.encode(errors="backslashreplace").decode())
        except BaseException:
            withdraw(self._gate, self._request.id)
            raise


def withdraw(gate: _native.Gate, card: int) -> None:
    """Cancels a card, unless it has ended."""
    with suppress(GateError):
        gate.cancel(card)


def _is_async(callback: object) -> bool:
    return inspect.iscoroutinefunction(callback) or inspect.iscoroutinefunction(type(callback).__call__)
