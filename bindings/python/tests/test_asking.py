"""Each kind of callback with each way of waiting, and each way in which a card can end."""

import asyncio
import contextvars
import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from tollgate_policy import Cause, Gate, GateError, PermissionStatus, Policy

EDIT = {"edit": "a"}
GRANTED = PermissionStatus.GRANTED


def plain(ask):
    return ask


def coroutine(ask):
    async def callback(request):
        await asyncio.sleep(0)
        return ask(request)

    return callback


def returning_awaitable(ask):
    return lambda request: coroutine(ask)(request)


def blocking(gate):
    return gate.request(EDIT)


def awaiting(gate):
    return asyncio.run(gate.request_async(EDIT))


def blocking_within_a_loop(gate):
    async def main():
        return gate.request(EDIT)

    return asyncio.run(main())


callbacks = pytest.mark.parametrize("kind", [plain, coroutine, returning_awaitable])
waits = pytest.mark.parametrize("wait", [blocking, awaiting, blocking_within_a_loop])


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@callbacks
@waits
@pytest.mark.parametrize("timeout", [None, 60])
def test_the_answer_decides(world, kind, wait, timeout):
    answer = contextvars.ContextVar("answer")
    gate = world.gate(kind(lambda _: answer.get()), timeout=timeout)
    answer.set(GRANTED)
    assert wait(gate).allowed
    answer.set(PermissionStatus.DENIED)
    assert not wait(gate).allowed
    assert world.log("answer") == [("once",), ("no",)]


@callbacks
@waits
@pytest.mark.parametrize("reply", [None, True, "once", OSError("no screen \ud800")], ids=ascii)
def test_an_exception_or_another_value_denies(world, caplog, kind, wait, reply):
    def ask(_):
        if isinstance(reply, Exception):
            raise reply
        return reply

    outcome = wait(world.gate(kind(ask)))
    assert not outcome and outcome.cause is Cause.APPROVER_FAILED
    assert ("OSError: no screen" if isinstance(reply, Exception) else "PermissionStatus") in outcome.reason
    assert "callback failed" in caplog.text


@waits
def test_a_callback_that_is_cancelled_denies(world, wait):
    async def ask(_):
        raise asyncio.CancelledError

    assert wait(world.gate(ask)).cause is Cause.CANCELLED


def test_a_plain_callback_runs_on_the_callers_thread(world):
    threads = []
    assert world.gate(lambda _: threads.append(threading.current_thread()) or GRANTED).request(EDIT)
    assert threads == [threading.current_thread()]


@waits
def test_a_callback_can_make_a_request(world, wait):
    def ask(request):
        return GRANTED if request.operation == "create_file" or gate.request({"create": "b"}) else None

    gate = world.gate(ask)
    assert wait(gate).allowed


@waits
def test_a_callback_that_hangs_times_out_and_holds_up_no_other(world, wait):
    release, calls = threading.Event(), []

    def ask(request):
        calls.append(request)
        release.wait()
        return GRANTED

    gate = world.gate(ask, timeout=0.5)
    assert [wait(gate).cause, wait(gate).cause] == [Cause.TIMEOUT] * 2
    until(lambda: len(calls) == 2)
    release.set()
    assert world.log("answer", "outcome") == [("timeout", "deny")] * 2


@waits
def test_other_threads_run_and_answer_while_one_waits(world, wait):
    gate = world.gate(lambda _: PermissionStatus.DEFERRED)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(wait, gate)
        until(gate.waiting)
        second = pool.submit(wait, gate)
        until(lambda: len(gate.waiting()) == 2)
        assert gate.request({"command": "ls"})
        gate.answer(2, GRANTED)
        assert second.result().allowed and not first.done()
        gate.cancel(1)
        assert first.result().cause is Cause.CANCELLED
    with pytest.raises(GateError) as caught:
        gate.answer(1, GRANTED)
    assert caught.value.kind == "not_waiting"


@pytest.mark.parametrize("wait", [blocking, awaiting])
def test_one_answer_for_the_session_settles_identical_calls(world, wait):
    def ask(request):
        world.asked.append(request)
        until(lambda: len(gate.waiting()) == 3)
        return PermissionStatus.SESSION

    gate = world.gate(ask)
    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(wait, [gate] * 3))
    assert all(outcomes) and len(world.asked) == 1
    assert sorted(outcome.cause for outcome in outcomes) == ["covered", "covered", "owner"]


def test_a_plain_callback_does_not_block_the_loop(world):
    ticked = threading.Event()
    gate = world.gate(lambda _: GRANTED if ticked.wait(30) else None)

    async def main():
        asyncio.get_running_loop().call_later(0.05, ticked.set)
        return await gate.request_permission_async("edit_file", {"target_file": "a"})

    assert asyncio.run(main()) is True


def test_cancelling_the_task_withdraws_the_card_and_stops_the_callback(world):
    async def main():
        started, stopped = asyncio.Event(), asyncio.Event()

        async def ask(_):
            started.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

        gate = world.gate(ask)
        task = asyncio.create_task(gate.request_async(EDIT))
        await started.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert not gate.waiting()
        await asyncio.wait_for(stopped.wait(), 30)

    asyncio.run(main())
    assert world.log("answer", "outcome") == [("cancelled", "deny")]


HOST = """
import asyncio, signal, time
from tollgate_policy import *

signal.signal(signal.SIGINT, signal.default_int_handler)

def plain(_):
    print("asking", flush=True)
    time.sleep(600)

def deferring(_):
    print("asking", flush=True)
    return PermissionStatus.DEFERRED

async def coroutine(_):
    print("asking", flush=True)
    await asyncio.sleep(600)

gate = Gate(Policy(), permission_callback={callback}, audit="../audit.jsonl")
print({wait})
"""
WAITS = ["gate.request({'edit': 'a'})", "asyncio.run(gate.request_async({'edit': 'a'}))"]


@pytest.mark.parametrize("callback", ["plain", "deferring", "coroutine"])
@pytest.mark.parametrize("wait", WAITS)
def test_ctrl_c_ends_the_wait_and_the_process(world, callback, wait):
    argv = [sys.executable, "-c", HOST.format(callback=callback, wait=wait)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as host:
        assert host.stdout.readline() == "asking\n"
        time.sleep(0.1)
        host.send_signal(signal.SIGINT)
        assert host.communicate(timeout=30)[1].endswith("KeyboardInterrupt\n")
    assert host.returncode == -signal.SIGINT
    assert world.log("answer", "outcome") == [("cancelled", "deny")]


@pytest.mark.parametrize(("keys", "answer"), [(b"y\n", "once"), (b"\x03", "cancelled")])
@pytest.mark.parametrize("wait", WAITS)
def test_without_a_callback_the_terminal_asks(world, wait, keys, answer):
    ours, theirs = pty.openpty()
    argv = ["setsid", "--ctty", "--wait", sys.executable, "-c", HOST.format(callback=None, wait=wait)]
    with subprocess.Popen(argv, stdin=theirs) as host:
        shown = b""
        while b"Allow?" not in shown:
            shown += os.read(ours, 4096)
        time.sleep(0.1)
        os.write(ours, keys)
        host.wait(30)
    os.close(ours)
    os.close(theirs)
    assert world.log("answer") == [(answer,)]


def test_without_a_terminal_it_denies():
    assert Gate(Policy()).request(EDIT).cause is Cause.APPROVER_FAILED
