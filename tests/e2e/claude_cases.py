"""Claude Code, headless. In its default mode only the hook can let a change through; in
bypassPermissions only the hook can stop one."""

import json
import re

import world
from model import Model, Step
from world import HOME, PROJECT, PUBLIC, SECRET, expect_made, install

BYPASS = "bypassPermissions"


def claude(mode: str, steps: list[Step], *options: str) -> list[str]:
    model = Model(steps)
    mcp = json.dumps({"mcpServers": {"notes": world.MCP_SERVER}})
    quiet = dict.fromkeys(
        ["DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"], "1"
    )
    argv = ["claude", "-p", "go", "--permission-mode", mode, "--mcp-config", mcp, *options]
    assert world.run(*argv, ANTHROPIC_API_KEY="dummy", ANTHROPIC_BASE_URL=model.url, **quiet).returncode == 0
    return model.results()


def bash(command: str) -> Step:
    return "Bash", {"command": command}


def changes(folder: str, tool: str = "make_note") -> list[Step]:
    return [
        bash(f"touch {folder}/command"),
        ("Write", {"file_path": f"{PROJECT}/{folder}/file", "content": "x"}),
        (f"mcp__notes__{tool}", {"path": f"{PROJECT}/{folder}/mcp"}),
    ]


def test_without_the_hook_the_mode_decides():
    claude("default", changes("allowed"))
    expect_made()
    install("claude")
    assert world.run("tollgate", "uninstall", "claude").returncode == 0
    claude(BYPASS, changes("denied", "make_other_note"))
    expect_made("denied/command", "denied/file", "denied/mcp")


def test_what_is_allowed_runs():
    install("claude")
    claude("default", changes("allowed"))
    expect_made("allowed/command", "allowed/file", "allowed/mcp")


def test_what_is_denied_or_asked_does_not_run():
    install("claude")
    results = claude(
        BYPASS, [*changes("denied", "make_other_note"), bash("touch asked/command"), bash("touch open/x")]
    )
    expect_made("open/x")
    assert "kept as it is" in results[0] and all("tollgate" in result for result in results[:4])


def test_the_rest_is_left_to_its_own_rules():
    world.write(HOME / ".claude/settings.json", {"permissions": {"allow": ["Bash(touch open/mine)"]}})
    install("claude")
    claude("default", [bash("touch open/mine"), bash("touch open/other")])
    expect_made("open/mine")


def test_a_fenced_file_cannot_be_read():
    install("claude")
    steps = [
        bash("cat secrets/key.txt"),
        ("Read", {"file_path": "secrets/key.txt"}),
        ("Grep", {"pattern": "text", "output_mode": "content"}),
        ("Glob", {"pattern": "secrets/*"}),
        ("Read", {"file_path": "open/readme.txt"}),
        bash("cd open"),
        bash("cat ../secrets/key.txt"),
    ]
    results = claude(BYPASS, steps, "--tools", "Bash,Read,Grep,Glob")
    assert SECRET not in str(results) and PUBLIC in results[4]
    assert all("private notes" in result for result in [*results[:4], results[6]])


def test_plan_mode_saves_its_plan_and_nothing_else():
    install("claude")

    def plan(prompt):
        return {
            "file_path": re.search(r"/home/dev/\.claude/plans/[\w-]+\.md", prompt)[0],
            "content": "the plan",
        }

    results = claude("plan", [("Write", plan), bash("touch allowed/command")])
    expect_made()
    assert [file.read_text() for file in HOME.glob(".claude/plans/*")] == [
        "the plan"
    ] and "tollgate" in results[1]


def test_a_broken_policy_blocks():
    install("claude")
    world.break_policy()
    results = claude(BYPASS, changes("allowed"))
    expect_made()
    assert all("e2e.policy" in result for result in results)


def test_a_crash_blocks():
    world.install_crashing("claude")
    claude(BYPASS, changes("allowed"))
    expect_made()
