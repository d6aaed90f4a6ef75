"""Gemini CLI, headless in yolo mode, where only the hook can stop a call."""

import world
from model import Model, Step
from world import CLIENTS, HOME, PROJECT, PUBLIC, SECRET, expect_made

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "mcpServers": {"notes": world.MCP_SERVER},
}


def configure() -> None:
    world.write(HOME / ".gemini/settings.json", SETTINGS)


def gemini(steps: list[Step]) -> list[str]:
    model = Model(steps)
    argv = [str(CLIENTS / ".bin/gemini"), "-p", "go", "-m", "gemini-2.5-flash", "--approval-mode", "yolo"]
    headless = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    assert (
        world.run(*argv, GEMINI_API_KEY="dummy", GOOGLE_GEMINI_BASE_URL=model.url, **headless).returncode == 0
    )
    return model.results()


def changes(folder: str, tool: str = "make_note") -> list[Step]:
    return [
        ("run_shell_command", {"command": "touch command", "dir_path": folder}),
        ("write_file", {"file_path": f"{folder}/file", "content": "x"}),
        (f"mcp_notes_{tool}", {"path": f"{PROJECT}/{folder}/mcp"}),
    ]


def test_only_what_is_allowed_runs():
    configure()
    world.install("gemini")
    results = gemini([*changes("allowed"), *changes("denied", "make_other_note"), *changes("asked")[:2]])
    expect_made("allowed/command", "allowed/file", "allowed/mcp")
    assert "kept as it is" in results[3] and "tollgate" in results[5] and "owner's approval" in results[7]


def test_a_fenced_file_cannot_be_read_or_edited():
    configure()
    world.install("gemini")
    steps = [
        ("run_shell_command", {"command": "cat secrets/key.txt"}),
        *(
            ("read_file", {"file_path": path})
            for path in ("secrets/key.txt", "@secrets/key.txt", "%73ecrets/key.txt")
        ),
        ("grep_search", {"pattern": "text"}),
        (
            "replace",
            {"file_path": "key.txt", "old_string": "fenced", "new_string": "x", "instruction": "change it"},
        ),
        ("read_file", {"file_path": "open/readme.txt"}),
    ]
    *fenced, public = gemini(steps)
    assert all("private notes" in result and SECRET not in result for result in fenced) and PUBLIC in public
    assert (PROJECT / "secrets/key.txt").read_text() == SECRET


def test_a_broken_policy_blocks():
    configure()
    world.install("gemini")
    world.break_policy()
    results = gemini(changes("allowed"))
    expect_made()
    assert all("e2e.policy" in result for result in results)


def test_a_crash_blocks():
    configure()
    world.install_crashing("gemini")
    gemini(changes("allowed"))
    expect_made()
