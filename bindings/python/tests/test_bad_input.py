"""Whatever is no request gives a clear error or a deny."""

import datetime
import os
from pathlib import Path

import pytest
from tollgate_policy import (
    Call,
    Cause,
    Context,
    Denial,
    Gate,
    GateError,
    PermissionOptions,
    PermissionStatus,
    Policy,
    RequestError,
)

ITSELF = []
ITSELF.append(ITSELF)


def tool(input):
    return {"tool": {"name": "t", "input": input}}


@pytest.fixture
def gate(world):
    """It allows whatever it can read."""
    return Gate(Policy(), Context(".", mode="bypass"), permission_callback=lambda _: PermissionStatus.GRANTED)


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        ({"command": "ls \ud800"}, "surrogate"),
        ({"command": "ls\0; rm a"}, "NUL"),
        ({"argv": ["ls", "a\0"]}, "NUL"),
        ({"read": Path(os.fsdecode(b"\xff"))}, "surrogate"),
        ({"read": "a\0b"}, "NUL"),
        ({"command": b"ls"}, "bytes"),
        ({"command": 1}, "must be a string"),
        ({"command": "ls", "read": "a"}, "exactly one"),
        ({"command": "ls", "cdw": "/"}, "cdw"),
        ({}, "exactly one"),
        ("ls", "object"),
        (None, "object"),
        (tool({"\udc80": 1}), "surrogate"),
        (tool({1: 1}), "key"),
        (tool({"a": 2**64}), "64 bits"),
        (tool({"a": float("nan")}), "finite"),
        (tool({"a": {1}}), "set"),
        (tool(ITSELF), "deeply"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_what_is_no_request(gate, request_, why):
    with pytest.raises(RequestError, match=why):
        Policy().decide(request_, Context("."))
    with pytest.raises(RequestError, match=why):
        gate.check(request_)
    assert gate.preview(request_).decision == "deny"
    for outcome in (gate.request(request_), gate.record(request_, PermissionStatus.GRANTED)):
        assert not outcome and outcome.cause is Cause.ERROR and why in outcome.reason


@pytest.mark.parametrize(
    ("operation", "details", "why"),
    [
        ("format_disk", {"command": "ls"}, "there is no operation `format_disk`"),
        ("\ud800", {}, "surrogate"),
        (None, {}, "str"),
        ("run_terminal_command", {}, "`command` is missing"),
        ("run_terminal_command", None, "mapping"),
        ("run_terminal_command", {"command": "ls \udc80"}, "surrogate"),
        ("run_terminal_command", {"command": "ls", "cwd": "a\0"}, "NUL"),
        ("read_file", {"target_file": "a", "path": "b"}, "one path"),
        ("tool", {"name": "t", "input": {"a": object()}}, "object"),
    ],
    ids=ascii,
)
def test_what_is_no_operation_is_denied_and_told(gate, caplog, operation, details, why):
    assert gate.request_permission(operation, details) is False
    assert why in caplog.text


def test_a_call_without_requests_is_denied(gate):
    assert not gate.request(Call())


def test_details_need_not_be_json(world):
    details = {"target_file": "yes", "when": datetime.date(2020, 1, 2), "diff": "\udc80\0", "more": "\x1b[2J"}
    assert world.gate().request_permission("edit_file", details)
    (request,) = world.asked
    assert request.details == details
    assert "2020" in str(request) and all(line.isprintable() for line in str(request).splitlines())


def test_no_detail_passes_for_the_request(world):
    world.gate().request(Call({"command": "touch a"}, details={"command": "ls"}))
    assert world.asked[0].details == {"command": "touch a"}


@pytest.mark.parametrize("folder", ["a\udc80", "a\0"], ids=ascii)
def test_in_a_folder_that_is_not_text_all_is_denied(gate, folder):
    assert Policy().decide({"command": "ls"}, Context(folder)).decision == "deny"
    assert not gate.request(Call({"command": "ls"}, cwd=folder))


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: Policy("deny run \ud800"), UnicodeEncodeError),
        (lambda: Context("\ud800"), UnicodeEncodeError),
        (lambda: Call({"command": "ls"}, id="\ud800"), UnicodeEncodeError),
        (lambda: Policy(files="a.policy"), TypeError),
        (lambda: PermissionOptions(command_denylist="sudo").gate(), TypeError),
        (lambda: PermissionOptions(command_denylist=["a | b"]).gate(), GateError),
        (lambda: PermissionOptions(yolo_mode="false").gate(), TypeError),
        (lambda: Gate(Policy(), permission_callback="ask"), TypeError),
        (lambda: Gate(Policy(), timeout=-1), ValueError),
        (lambda: Gate(Policy(), timeout=float("nan")), ValueError),
        (lambda: Gate(Policy(), memory="inside.ron"), GateError),
        (lambda: Gate(Policy(), Context(".", mode="none")), GateError),
    ],
)
def test_a_bad_setting_is_an_error(make, error):
    with pytest.raises(error):
        make()


def test_a_message_that_is_not_text_still_denies(world):
    assert not world.gate(lambda _: Denial("\ud800")).request({"edit": "a"})
