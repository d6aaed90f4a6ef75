import subprocess

import pytest
from tollgate_policy import (
    Call,
    Cause,
    ConfineError,
    Context,
    Gate,
    GateError,
    PermissionOptions,
    PermissionStatus,
    Policy,
    probe_confinement,
)
from world import SECRET


def run(gate, command):
    return gate.request_permission("run_terminal_command", {"command": command})


def test_the_options_decide(world, caplog):
    options = PermissionOptions(
        yolo_mode=True,
        yolo_prompt="careful: 100%s",
        command_allowlist=["make", "rm"],
        command_denylist=["rm -rf"],
        permission_callback=world.owner,
    )
    gate = options.gate(".")
    assert caplog.messages == ["careful: 100%s"]
    assert run(gate, "make") and not run(gate, "ls && rm -f -r yes") and not run(gate, "cat ~/.ssh/id_rsa")
    assert not world.asked
    assert not run(gate, "cargo build") and run(gate, "rm yes")
    assert len(world.asked) == 2
    assert "command_denylist" in options.policy_text()
    assert options.policy().decide({"command": "rm -rf a"}, gate.context).decision == "deny"


def test_deleting_is_free_without_its_protection():
    gate = PermissionOptions(yolo_mode=True, delete_file_protection=False).gate(".")
    assert gate.request_permission("delete_file", {"target_file": "a"})


@pytest.mark.parametrize(
    ("operation", "details"),
    [
        ("run_terminal_command", {"command": "touch a"}),
        ("read_file", {"target_file": ".env"}),
        ("create_file", {"target_file": "a"}),
        ("edit_file", {"target_file": "a"}),
        ("delete_file", {"target_file": "a"}),
        ("move_file", {"from": "a", "to": "b"}),
        ("fetch", {"url": "https://docs.example"}),
        ("tool", {"name": "t", "input": {"a": [1]}}),
    ],
)
def test_the_card_has_the_operation_and_the_details(world, operation, details):
    assert world.gate().request_permission(operation, details | {"why": "yes"}) is True
    (request,) = world.asked
    assert (request.operation, request.details) == (operation, details | {"why": "yes"})
    assert request.cwd == world.project and "why: yes" in str(request) and not request.is_waiting


def test_several_requests_share_a_card(world):
    call = Call({"read": "a"}, {"edit": "b"}, details={"diff": "+x"}, id="c1", session="s1", cwd="src")
    outcome = world.gate().request(call)
    assert (outcome.allowed, outcome.cause, outcome.answer) == (False, Cause.OWNER, PermissionStatus.DENIED)
    assert "not today" in outcome.reason
    assert [verdict.decision for verdict in outcome.verdicts] == ["allow", "ask"]
    (request,) = world.asked
    assert (request.operation, request.details) == ("edit_file", {"target_file": "b", "diff": "+x"})
    assert request.requests == ({"read": "a"}, {"edit": "b"})
    assert world.log("call", "session", "cwd") == [("c1", "s1", f"{world.project}/src")] * 2


@pytest.mark.parametrize("memory", [True, "../approvals.ron"])
def test_always_outlasts_the_gate_until_it_is_revoked(world, memory):
    assert run(world.gate(lambda _: PermissionStatus.ALWAYS, memory=memory), "cargo test")
    gate = world.gate(memory=memory)
    assert run(gate, "cargo test --lib")
    (approval,) = gate.approvals()
    assert (approval.rule, approval.workspace, approval.saved) == (
        "allow run cargo test",
        world.project,
        True,
    )
    gate.revoke(approval.id)
    assert not run(gate, "cargo test")
    with pytest.raises(GateError) as caught:
        gate.revoke(approval.id)
    assert caught.value.kind == "unknown_approval"


def test_the_mode_and_the_policy_can_change(world):
    gate = world.gate()
    gate.mode = "yolo"
    assert gate.mode == "yolo" and gate.check({"command": "make"}).decision == "allow"
    gate.policy = Policy("deny run make")
    assert not run(gate, "make")
    with pytest.raises(GateError, match="no mode `none`") as caught:
        gate.mode = "none"
    assert caught.value.kind == "unknown_mode"


def test_an_answer_from_elsewhere_is_logged_once(world):
    call = Call({"edit": "a"}, id="c1")
    preview = world.gate().preview(call)
    assert preview.decision == "ask" and preview.card.always == ('allow edit "./a"',)
    assert world.gate().record(call, PermissionStatus.GRANTED)
    assert world.log("call", "answer", "outcome") == [("c1", "once", "allow")]
    assert world.gate().record(call).cause is Cause.UNANSWERED
    assert not world.gate().record({"edit": "denied"}, PermissionStatus.GRANTED)
    assert not world.asked


def test_a_confined_command_works_and_cannot_read_a_fence(world):
    probe_confinement()
    gate = Gate(Policy(), Context(".", mode="confined"), confining=True)
    (world.project / "build.sh").write_text("echo built > out; cat ~/.ssh/id_rsa")
    outcome = gate.request({"command": "sh build.sh"})
    assert outcome and outcome.verdicts[0].confined
    command = gate.command(outcome)
    done = subprocess.run(command.argv, cwd=command.cwd, capture_output=True, text=True, check=False)
    assert "cat: " in done.stderr and SECRET not in done.stdout
    assert (world.project / "out").read_text() == "built\n"
    assert any(f"{world.home}/.ssh" in wall["found"] for wall in gate.policy.plan(gate.context)["hidden"])


def test_what_is_not_allowed_has_no_command(world):
    gate = world.gate()
    for request in ({"command": "touch denied"}, {"read": "a"}, {}):
        with pytest.raises(ConfineError):
            gate.command(gate.request(request))


def test_a_bare_yes_is_refused_where_it_would_rest_on_confinement():
    with pytest.raises(GateError, match="cannot confine"):
        run(Gate(Policy(), Context(".", mode="confined"), confining=True), "sh build.sh")
