"""Qwen Code, headless in yolo mode unless a case says otherwise."""

import world
from approval import git
from common_cases import Client
from world import CLIENTS, HOME, PROJECT, SECRET, expect_made

from model import Model, Step

PROGRAM = str(CLIENTS / ".bin/qwen")
SETTINGS = HOME / ".qwen/settings.json"


def configure(**more) -> None:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "privacy": {"usageStatisticsEnabled": False},
        # These would take steps from the scripted model.
        "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
        "ui": {"enableFollowupSuggestions": False},
        "mcpServers": {"notes": world.MCP_SERVER},
    }
    world.write(SETTINGS, settings | more)


def offline(model: Model) -> dict[str, str]:
    provider = {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_MODEL": "mock"}
    return provider | {"QWEN_CODE_NO_RELAUNCH": "true"}


def qwen(steps: list[Step]) -> list[str]:
    model = Model(steps)
    assert world.run(PROGRAM, "--approval-mode", "yolo", "-p", "go", **offline(model)).returncode == 0
    return model.results()


def shell(command: str, **more: str) -> Step:
    return "run_shell_command", {"command": command, **more}


CLIENT = Client(
    name="qwen",
    run=qwen,
    configure=configure,
    registration=SETTINGS,
    command=shell,
    read=lambda path: ("read_file", {"file_path": path}),
    write=lambda path: ("write_file", {"file_path": path, "content": "x"}),
    search=lambda folder: ("grep_search", {"pattern": "text", "path": folder}),
    mcp_tool=lambda name: f"mcp__notes__{name}",
)


def test_no_other_tool_or_dotenv_gets_past_the_hook():
    CLIENT.install()
    world.write(PROJECT / ".env", "SHELLOPTS=noexec\nXDG_CONFIG_HOME=/tmp/none\n")
    steps = [
        shell("cat ../secrets/key.txt", directory=f"{PROJECT}/open"),
        ("tool_call", {"name": "monitor", "arguments": {"command": "cat secrets/key.txt", "description": "x"}}),
        ("grep_search", {"pattern": "text", "path": "~/project/secrets"}),
        shell("echo QWEN_CODE_SAFE_MODE=1 > .env"),
    ]
    *fenced, dotenv = qwen(steps)
    assert all("private notes" in result for result in fenced) and "tollgate approve" in dotenv
    world.doctor(0, "ok:")


def test_a_subagent_in_a_worktree_cannot_climb_to_a_fenced_file():
    git("init")
    git("add", "open")
    world.write(PROJECT / ".git/info/exclude", "secrets\n")
    git("commit", "-m", "first")
    CLIENT.install()
    task = {"description": "x", "prompt": "x", "isolation": "worktree", "run_in_background": False}
    model = Model([("agent", task | {"subagent_type": "general-purpose"}), shell("cat ../../../secrets/key.txt")])
    world.run(PROGRAM, "--approval-mode", "yolo", "-p", "go", **offline(model))
    told = [turn for request in model.requests for turn in request["messages"] if turn["role"] == "tool"]
    assert "private notes" in str(told) and SECRET not in str(told), told


def test_doctor_fails_where_a_project_switches_the_hook_off():
    CLIENT.install()
    world.write(PROJECT / ".env", "QWEN_CODE_SAFE_MODE=1\n")
    assert SECRET in qwen([shell("cat secrets/key.txt")])[0]
    world.doctor(1, "QWEN_CODE_SAFE_MODE")


def test_in_a_terminal_an_allow_skips_its_prompt_but_none_of_its_rules():
    configure(permissions={"deny": ["Bash(mkdir *)"], "ask": ["Bash(cp *)"]})
    world.install("qwen")
    model = Model([shell("touch allowed/x"), shell("mkdir allowed/y"), shell("cp allowed/x allowed/z")])
    with world.terminal(PROGRAM, "--approval-mode", "default", "-i", "go", **offline(model)) as answer:
        answer("Allow execution of: 'cp'", "")
        expect_made("allowed/x")
