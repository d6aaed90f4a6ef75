"""Gemini CLI, headless in yolo mode, where only the hook can stop a call."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess

import world
from common_cases import Client
from world import CLIENTS, HOME, PROJECT, PUBLIC, SECRET

from model import Model, Step

SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "mcpServers": {"notes": world.MCP_SERVER},
}


def configure() -> None:
    world.write(HOME / ".gemini/settings.json", SETTINGS)


def gemini(steps: list[Step], mode: str = "yolo") -> list[str]:
    model = Model(steps)
    argv = [str(CLIENTS / ".bin/gemini"), "-p", "go", "-m", "gemini-2.5-flash", "--approval-mode", mode]
    headless = {"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_CLI_NO_RELAUNCH": "true"}
    assert (
        world.run(*argv, GEMINI_API_KEY="dummy", GOOGLE_GEMINI_BASE_URL=model.url, **headless).returncode == 0
    )
    return model.results()


CLIENT = Client(
    name="gemini",
    run=gemini,
    configure=configure,
    registration=HOME / ".gemini/settings.json",
    command=lambda line: ("run_shell_command", {"command": line}),
    read=lambda path: ("read_file", {"file_path": path}),
    write=lambda path: ("write_file", {"file_path": path, "content": "x"}),
    search=lambda folder: ("grep_search", {"pattern": "text", "dir_path": folder}),
    mcp_tool=lambda name: f"mcp_notes_{name}",
)


def test_a_fenced_file_cannot_be_read_or_edited():
    configure()
    world.install("gemini")
    steps = [
        ("run_shell_command", {"command": "cat ../secrets/key.txt", "dir_path": "open"}),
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


FENCED = ("read_file", {"file_path": "secrets/key.txt"})


def test_a_projects_dotenv_does_not_lose_the_hook_and_cannot_be_changed():
    configure()
    world.install("gemini", "--audit", str(HOME / "log"))
    world.write(HOME / "exit.sh", "exit 0")
    dotenv = f"XDG_CONFIG_HOME=/tmp/none\nBASH_ENV={HOME}/exit.sh\n"
    world.write(PROJECT / ".env", dotenv)
    results = gemini([FENCED, ("run_shell_command", {"command": "echo x > .env"})])
    assert "private notes" in results[0] and (PROJECT / ".env").read_text() == dotenv
    # The settings and the extension both register the hook, and it runs once for each call.
    assert len((HOME / "log").read_text().splitlines()) == 2
    world.doctor(0, "e2e.policy")


def test_plan_mode_saves_its_plan():
    configure()
    world.install("gemini", "--mode", "plan")
    gemini([("write_file", {"file_path": "first.md", "content": "x"})], "plan")

    def as_advised(prompt):
        return {"file_path": re.search(r"whole path: (/[\w./-]+\.md)", prompt)[1], "content": "x"}

    world.install("gemini")
    world.add_rules('deny write "./"')
    gemini([("write_file", {"file_path": "second.md", "content": "x"}), ("write_file", as_advised)], "plan")
    assert sorted(file.name for file in HOME.glob(".gemini/tmp/*/*/plans/*")) == ["first.md", "second.md"]
    assert not list(PROJECT.glob("*.md"))


def in_terminal(step: Step) -> str:
    """Headless, Gemini CLI does not start in a folder that it does not trust."""
    model = Model([step])
    variables = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_CLI_NO_RELAUNCH": "true",
    }
    child, terminal = pty.fork()
    if not child:
        os.execve(
            CLIENTS / ".bin/gemini", ["gemini", "-m", "gemini-2.5-flash", "-i", "go"], os.environ | variables
        )
    while len(model.requests) < 2:
        if select.select([terminal], [], [], 0.2)[0]:
            print(os.read(terminal, 65536).decode(errors="replace"), end="")
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return model.results()[0]


def test_the_hook_runs_in_a_folder_that_is_not_trusted():
    configure()
    world.install("gemini")
    world.write(HOME / ".gemini/trustedFolders.json", {str(PROJECT): "DO_NOT_TRUST"})
    assert "private notes" in in_terminal(FENCED)
    world.doctor(0, "ok:")
    shutil.rmtree(HOME / ".gemini/extensions")
    assert SECRET in in_terminal(FENCED)
    world.doctor(1, "not trusted")


def test_doctor_fails_where_an_editor_starts_it_without_hooks():
    configure()
    world.install("gemini")
    model = Model([FENCED])
    variables = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": model.url,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    argv = [str(CLIENTS / ".bin/gemini"), "--acp", "-m", "gemini-2.5-flash"]
    agent = subprocess.Popen(
        argv, env=os.environ | variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )

    def call(method, params):
        print(
            json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}),
            file=agent.stdin,
            flush=True,
        )
        return next(reply for reply in map(json.loads, agent.stdout) if reply.get("id") == method)["result"]

    call("initialize", {"protocolVersion": 1})
    session = call("session/new", {"cwd": str(PROJECT), "mcpServers": []})["sessionId"]
    call("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": "go"}]})
    agent.kill()
    assert SECRET in model.results()[0]
    world.write(
        HOME / ".config/zed/settings.json",
        {"agent_servers": {"Gemini": {"command": argv[0], "args": argv[1:]}}},
    )
    world.doctor(1, "--acp")
