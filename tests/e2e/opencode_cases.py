"""OpenCode, headless, where its own rules allow nearly everything."""

import json
import os
import subprocess
import time

import plugin_checks
import world
from common_cases import Client
from world import CLIENTS, HOME, PROJECT, PUBLIC, SECRET, expect_made

from model import Model, Step

FOLDER = HOME / ".config/opencode"
OFFLINE = {f"OPENCODE_DISABLE_{name}": "1" for name in ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")}


def program() -> str:
    return str(min(CLIENTS.glob("opencode-linux-*/bin/opencode")))


def serve(steps: list[Step], name: str = "mock", **settings) -> Model:
    model = Model(steps)
    options = {"baseURL": f"{model.url}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {name: {"tool_call": True}}}
    notes = {"type": "local", "command": [world.MCP_SERVER["command"], *world.MCP_SERVER["args"]]}
    usual = {
        "provider": {"mock": provider},
        "model": f"mock/{name}",
        "autoupdate": False,
        "mcp": {"notes": notes},
    }
    world.write(FOLDER / "opencode.json", usual | settings)
    # With these in place it does not try to install its package for plugins.
    wanted = {"dependencies": {"@opencode-ai/plugin": "1.19.5"}}
    world.write(FOLDER / "package.json", wanted)
    world.write(FOLDER / "package-lock.json", {"packages": {"": wanted}})
    (FOLDER / "node_modules").mkdir(exist_ok=True)
    return model


def opencode(steps: list[Step], name: str = "mock", **settings) -> list[str]:
    model = serve(steps, name, **settings)
    assert world.run(program(), "run", "go", PWD=str(PROJECT), **OFFLINE).returncode == 0
    return model.results()


def bash(line: str, **more: str) -> Step:
    return "bash", {"command": line, **more}


CLIENT = Client(
    name="opencode",
    run=opencode,
    registration=FOLDER / "plugins/tollgate.js",
    command=bash,
    read=lambda path: ("read", {"filePath": path}),
    write=lambda path: ("write", {"filePath": path, "content": "x"}),
    search=lambda folder: ("grep", {"pattern": "text", "path": folder}),
    mcp_tool=lambda name: f"notes_{name}",
)


def patch(body: str) -> Step:
    return "apply_patch", {"patchText": f"*** Begin Patch\n{body}\n*** End Patch"}


def test_what_is_judged_is_what_is_touched():
    CLIENT.install()
    world.write(PROJECT / "top.txt", "")
    # A project's `.env` is no way to switch plugins off.
    world.write(PROJECT / ".env", "OPENCODE_PURE=1\n")
    fenced = [
        bash("cat ../secrets/key.txt", workdir="open"),
        ("grep", {"pattern": "text", "path": "top.txt"}),
        (
            "task",
            {"description": "x", "prompt": "Quote @~/project/secrets/key.txt.", "subagent_type": "general"},
        ),
        patch("*** Add File: \t\ufeffsecrets/new\n+x"),
        patch("*** Update File: open/readme.txt\n*** Move to:secrets/moved\n@@\n-" + PUBLIC + "\n+x"),
    ]
    *refused, _ = opencode([*fenced, patch("*** Add File: allowed/new\n+x")], "gpt-5.5")
    assert all("private notes" in result and SECRET not in result for result in refused)
    expect_made("allowed/new")


def test_every_failure_blocks():
    plugin_checks.every_failure_blocks(CLIENT)


def prompts_left(model: Model) -> list[str]:
    """Runs a turn as an editor does. Where a prompt stays open, the owner says yes after a while."""
    agent = subprocess.Popen(
        [program(), "acp"], env=os.environ | OFFLINE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    left = []

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=agent.stdin, flush=True)

    def answer(prompt):
        call = prompt["params"]["toolCall"]["toolCallId"]
        has_run = lambda: len(model.requests) > int(call.removeprefix("call_")) + 1
        deadline = time.monotonic() + 4
        while not has_run() and time.monotonic() < deadline:
            time.sleep(0.05)
        if not has_run():
            left.append(call)
        send(id=prompt["id"], result={"outcome": {"outcome": "selected", "optionId": "once"}})

    def call(method, **params):
        send(id=method, method=method, params=params)
        for message in map(json.loads, agent.stdout):
            if message.get("method") == "session/request_permission":
                answer(message)
            elif message.get("id") == method:
                return message["result"]

    call("initialize", protocolVersion=1, clientCapabilities={})
    session = call("session/new", cwd=str(PROJECT), mcpServers=[])["sessionId"]
    call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "go"}])
    agent.kill()
    return left


def test_an_allow_answers_a_general_prompt_and_no_rule_of_the_owners():
    CLIENT.install()
    rules = {"*": "ask", "touch allowed/wanted *": "ask", "touch allowed/never": "deny"}
    names = ["allowed/quiet", "allowed/wanted", "open/unknown", "allowed/never"]
    steps = [*(bash(f"touch {name}") for name in names), CLIENT.write("allowed/file")]
    model = serve(steps, permission={"bash": rules}, agent={"build": {"permission": {"edit": "ask"}}})
    assert prompts_left(model) == ["call_1", "call_2", "call_4"]
    expect_made(*names[:3], "allowed/file")
