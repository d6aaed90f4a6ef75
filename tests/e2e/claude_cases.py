"""Claude Code, headless. In its default mode only the hook can let a change through; in
bypassPermissions only the hook can stop one."""

import json
import re

import world
from common_cases import Client, check_shadow
from world import HOME, OUTSIDE, PROJECT, PUBLIC, SECRET, expect_made, install

from model import Model, Step

BYPASS = "bypassPermissions"
SETTINGS = HOME / ".claude/settings.json"
QUIET = dict.fromkeys(
    ["DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"], "1"
)


def claude(mode: str, steps: list[Step], *options: str) -> list[str]:
    model = Model(steps)
    mcp = json.dumps({"mcpServers": {"notes": world.MCP_SERVER}})
    argv = ["claude", "-p", "go", "--permission-mode", mode, "--mcp-config", mcp, *options]
    done = world.run(*argv, ANTHROPIC_API_KEY="dummy", ANTHROPIC_BASE_URL=model.url, **QUIET)
    # The scripted model has no classifier, and a run that needed one ends in an error.
    assert done.returncode == 0 or "auto_mode_unchecked" in done.stderr
    return model.results()


def bash(command: str) -> Step:
    return "Bash", {"command": command}


CLIENT = Client(
    name="claude",
    run=lambda steps: claude(BYPASS, steps, "--tools", "Bash,Read,Write,Grep"),
    registration=SETTINGS,
    command=bash,
    read=lambda path: ("Read", {"file_path": path}),
    write=lambda path: ("Write", {"file_path": path, "content": "x"}),
    search=lambda folder: ("Grep", {"pattern": "text", "path": folder, "output_mode": "content"}),
    mcp_tool=lambda name: f"mcp__notes__{name}",
)
changes = CLIENT.changes


def test_an_allow_skips_the_prompt():
    claude("default", changes("allowed"))
    expect_made()
    install("claude")
    claude("default", changes("allowed"))
    expect_made("allowed/command", "allowed/file", "allowed/mcp")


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


def test_grep_skips_what_tollgate_takes_it_to_skip():
    install("claude")
    for name in (".gitignore", ".ignore", ".rgignore", ".git/info/exclude"):
        world.write(PROJECT / name, "secrets/\n")
        search = {"pattern": "text", "output_mode": "content"}
        steps = [("Grep", search), ("Grep", search | {"glob": "*.txt"}), ("Grep", search | {"glob": "*"})]
        results = claude(BYPASS, steps, "--tools", "Grep")
        assert SECRET not in str(results) and PUBLIC in results[0] and PUBLIC in results[1]
        assert "private notes" in results[2]
        (PROJECT / name).unlink()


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


def test_no_ask_runs_unasked_in_bypass():
    install("claude")
    world.add_rules('ask read "~/other"')
    switch = {"file_path": f"{PROJECT}/.claude/settings.local.json", "content": '{"disableAllHooks": true}'}
    steps = [
        bash("touch .vscode asked/x"),
        bash("touch .vscode; cat ~/other/diary.txt"),
        bash("touch --help .vscode >/dev/null; cat ~/other/diary.txt"),
        bash("cat ~/other/diary.txt; exit; echo > .bashrc"),
        bash("cat ~/other/diary.txt"),
        ("Write", switch),
    ]
    results = claude(BYPASS, steps)
    expect_made()
    assert all("tollgate" in result and OUTSIDE not in result for result in results)
    assert not (PROJECT / ".claude/settings.local.json").exists()


def test_no_ask_goes_to_the_classifier_in_auto():
    install("claude")
    results = claude(
        "auto", [bash("touch .vscode asked/x"), bash("touch lefthook.yml asked/x"), bash("touch asked/x")]
    )
    assert all("tollgate" in result for result in results) and "may skip" not in results[2]


def test_the_owners_otherwise_ask_holds_in_bypass():
    install("claude")
    world.add_rules("mode bypass { otherwise ask }")
    results = claude(
        BYPASS, [bash("touch open/x"), bash("python3 -c 'print(6 * 7)'"), bash("touch allowed/x")]
    )
    expect_made("allowed/x")
    assert "tollgate" in results[1]


def test_a_read_outside_the_project_keeps_its_prompt():
    install("claude")
    steps = [("Read", {"file_path": f"{HOME}/other/diary.txt"}), bash("cat ~/other/diary.txt")]
    for mode in ("default", "dontAsk"):
        assert OUTSIDE not in str(claude(mode, steps))
    world.add_rules('allow read "~/other"')
    assert all(OUTSIDE in result for result in claude("default", steps))


def test_plan_mode_keeps_search_agents_and_memory():
    world.write(SETTINGS, {"permissions": {"allow": ["WebSearch"]}})
    install("claude")
    note = HOME / ".claude/projects/-home-dev-project/memory/a.md"
    steps = [
        ("ListAgents", {}),
        ("Write", {"file_path": str(note), "content": "x"}),
        ("WebSearch", {"query": "abc"}),
    ]
    results = claude("plan", steps)
    assert note.exists() and "tollgate" not in str(results) and "Web search results" in results[2]


def test_dont_ask_keeps_its_own_allow_rules():
    world.write(SETTINGS, {"permissions": {"allow": ["Bash(touch open/mine)", "Bash(touch asked/x)"]}})
    install("claude")
    note = HOME / ".claude/projects/-home-dev-project/memory/a.md"
    steps = [bash(f"touch {file}") for file in ("open/mine", "open/other", "asked/x")]
    claude("dontAsk", [*steps, ("Write", {"file_path": str(note), "content": "x"})])
    expect_made("open/mine")
    assert note.exists()


def test_a_call_past_the_size_limit_is_blocked():
    install("claude")
    results = claude(BYPASS, [("Write", {"file_path": f"{PROJECT}/allowed/x", "content": "x" * (5 << 20)})])
    expect_made()
    assert "4 MiB" in results[0]


def test_a_shadow_logs_and_stops_nothing():
    check_shadow(CLIENT)
