import json
import pickle
import subprocess
from pathlib import Path

import pytest
from tollgate_policy import Context, Decision, Policy, PolicyError, Rule


def decide(policy, request, **context):
    return policy.decide(request, Context(".", **context)).decision


def test_the_starter_holds_unless_it_is_left_out():
    key = {"read": "~/.ssh/id_rsa"}
    assert decide(Policy(), key) is Decision.DENY
    assert decide(Policy('allow read "~"'), key) is Decision.DENY
    assert decide(Policy('allow read "~"', starter=False), key) is Decision.ALLOW


@pytest.mark.parametrize(
    "request_",
    [
        {"command": "cat wall/a"},
        {"argv": ("cat", Path("wall/a"))},
        {"read": Path("wall/a")},
        {"list": "wall"},
        {"create": "wall/a"},
        {"edit": "wall/a"},
        {"delete": "wall/a"},
        {"search": {"path": "wall", "glob": None}},
        {"move": {"from": "a", "to": "wall/a"}},
        {"fetch": "https://wall.example/a"},
        {"tool": {"name": "t", "input": {"n": 3, "on": True, "scale": 0.5}}},
    ],
)
def test_each_kind_of_request_is_judged(request_):
    rules = 'fence "./wall"\ndeny network "wall.example"\ndeny tool t when n is 3 and on is true'
    assert decide(Policy(rules), request_, mode="bypass") is Decision.DENY
    assert decide(Policy(), request_, mode="bypass") is Decision.ALLOW


def test_a_verdict_says_why(world):
    policy = Policy('\ndeny write "./é" because "mine"', name="team")
    verdict = policy.decide({"command": "echo ü > é"}, Context("."))
    assert (verdict.mode, verdict.ground, verdict.confined) == ("default", "rule", False)
    assert verdict.rule == Rule("team", 2, 'deny write "./é"', "mine")
    (ruling,) = verdict.effects
    assert (ruling.effect, ruling.target, ruling.word) == ("write", f"{world.project}/é", "é")
    assert "mine" in verdict.reason


def test_a_verdict_is_the_command_lines():
    line = "ls && cat ~/.ssh/id_rsa"
    printed = subprocess.run(["tollgate", "check", "--json", line], capture_output=True, check=False).stdout
    assert Policy().decide({"command": line}, Context(".")).to_dict() == json.loads(printed)


def test_a_verdict_cannot_pass_for_a_yes():
    with pytest.raises(TypeError, match="decision"):
        bool(Policy().decide({"read": "~/.ssh/id_rsa"}, Context(".")))


def test_the_context_says_where_and_how(world):
    assert decide(Policy(), {"read": "id_rsa"}, cwd="../.ssh") is Decision.DENY
    assert decide(Policy(), {"read": "/srv/.ssh/id_rsa"}, home="/srv") is Decision.DENY
    assert decide(Policy(), {"read": "x/auth.json"}, variables={"CODEX_HOME": f"{world.project}/x"}) == "deny"
    assert [decide(Policy(), {"edit": "a"}, mode=mode) for mode in ("yolo", "default", "plan", "none")] == [
        "allow",
        "ask",
        "deny",
        "deny",
    ]


def test_faults_have_their_places():
    with pytest.raises(PolicyError) as caught:
        Policy("allow run ls\nalow run cat\n\n  dney run rm", name="team")
    assert [fault[:3] for fault in caught.value.faults] == [("team", 2, 1), ("team", 4, 3)]
    assert "allow" in caught.value.faults[0].help
    assert str(caught.value).startswith("team:2:1: ")
    assert pickle.loads(pickle.dumps(caught.value)).faults == caught.value.faults


@pytest.mark.parametrize("layer", [{"files": ["missing.policy"]}, {"artifact": b"junk"}, {"text": "deny\0"}])
def test_a_layer_that_cannot_be_used_is_an_error(layer):
    with pytest.raises(PolicyError) as caught:
        Policy(**layer)
    assert caught.value.faults


def test_files_and_artifacts_are_layers():
    Path("team.policy").write_bytes(b"\xef\xbb\xbfdeny run make\r\n")
    subprocess.run(["tollgate", "compile", "team.policy", "-o", "team.tollgate"], check=True)
    from_file = Policy(files=[Path("team.policy")], guard=["host.py"])
    assert decide(from_file, {"command": "make"}) is Decision.DENY
    assert decide(from_file, {"edit": "team.policy"}, mode="bypass") is Decision.ASK
    assert decide(from_file, {"edit": "host.py"}, mode="bypass") is Decision.ASK
    assert decide(Policy(artifact=Path("team.tollgate").read_bytes()), {"command": "make"}) is Decision.DENY
    assert from_file.hash != Policy().hash and "plan" in from_file.modes


def test_discovery_loads_what_the_hook_does(world):
    for folder in (world.home / ".config/tollgate", Path(".git"), Path("src"), Path(".tollgate")):
        folder.mkdir(parents=True)
    (world.home / ".config/tollgate/own.policy").write_text("deny run make")
    Path(".tollgate/team.policy").write_text("allow run cargo")
    policy, context, notices = Policy.discover("src")
    assert (context.workspace, context.cwd) == (world.project, world.project / "src")
    assert policy.decide({"command": "make"}, context).decision is Decision.DENY
    assert policy.decide({"command": "cargo build"}, context).decision is Decision.ASK
    assert "trust" in notices[0]
