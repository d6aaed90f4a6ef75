"""Configuring Codex for the scripted model, and a small client of its app server."""

import json
import os
import subprocess
from collections.abc import Callable
from typing import Any

import world
from world import HOME, PROJECT

from model import Json, Model, Step

CONFIG = """
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[mcp_servers.notes]
command = "python3"
args = ["/opt/e2e/mcp_server.py"]
required = true
"""


def configure(steps: list[Step], top: str = "") -> Model:
    model = Model(steps)
    world.write(HOME / ".codex/config.toml", top + CONFIG.format(url=model.url))
    os.environ["MOCK_API_KEY"] = "dummy"
    return model


class Client:
    """Gives every approval request that reaches it the same answer, and keeps them in `asked`."""

    def __init__(self, answer: str, *wrapper: str) -> None:
        self.answer = answer
        self.asked: list[Json] = []
        argv = [*wrapper, "codex", "app-server"]
        self.server = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.call("initialize", {"clientInfo": {"name": "e2e", "version": "1"}})
        self.send({"method": "initialized"})

    def send(self, message: Json) -> None:
        print(json.dumps(message), file=self.server.stdin, flush=True)

    def read_until(self, is_last: Callable[[Json], bool]) -> Json:
        for line in self.server.stdout or ():
            message = json.loads(line)
            if "id" in message and "method" in message:
                print("The client was asked:", line)
                self.asked.append(message)
                is_mcp = message["method"] == "mcpServer/elicitation/request"
                self.send(
                    {
                        "id": message["id"],
                        "result": {"action": self.answer, "content": {}}
                        if is_mcp
                        else {"decision": self.answer},
                    }
                )
            elif is_last(message):
                return message
        raise EOFError("the server ended")

    def call(self, method: str, params: Json) -> Any:
        self.send({"id": method, "method": method, "params": params})
        reply = self.read_until(lambda message: message.get("id") == method)
        assert "result" in reply, reply
        return reply["result"]

    def trust_hooks(self) -> None:
        """What the user does with /hooks."""
        hooks = self.call("hooks/list", {"cwds": [str(PROJECT)]})["data"][0]["hooks"]
        hashes = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": hashes}
        self.call("config/batchWrite", {"reloadUserConfig": True, "edits": [edit]})

    def turn(self, policy: str = "on-request", sandbox: str | None = "read-only") -> None:
        thread = self.call(
            "thread/start", {"cwd": str(PROJECT), "approvalPolicy": policy, "sandbox": sandbox}
        )["thread"]
        self.call("turn/start", {"threadId": thread["id"], "input": [{"type": "text", "text": "go"}]})
        self.read_until(lambda message: message.get("method") == "turn/completed")
        self.server.communicate()
        assert self.server.returncode == 0
