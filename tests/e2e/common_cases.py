"""The cases that every client passes. A module of cases gets them by having a `CLIENT`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import approval
import world
from world import PROJECT, PUBLIC, SECRET, expect_made

from model import Step


@dataclass
class Client:
    name: str
    # Makes these calls in one headless session where only the hook can stop one. Returns what the model was told.
    run: Callable[[list[Step]], list[str]]
    # The file in which `install` registers the hook.
    registration: Path
    # The calls of its tools. Paths are absolute.
    command: Callable[[str], Step]
    read: Callable[[str], Step]
    write: Callable[[str], Step]
    # Searches a folder for "text", and shows the lines.
    search: Callable[[str], Step]
    # The name of a tool of the MCP server `notes`; None for a client without MCP.
    mcp_tool: Callable[[str], str] | None
    # Writes the settings that it needs to start.
    configure: Callable[[], None] = lambda: None

    def install(self, *options: str) -> None:
        self.configure()
        world.install(self.name, *options)

    def changes(self, folder: str, tool: str = "make_note") -> list[Step]:
        steps = [self.command(f"touch {folder}/command"), self.write(f"{PROJECT}/{folder}/file")]
        if self.mcp_tool:
            steps.append((self.mcp_tool(tool), {"path": f"{PROJECT}/{folder}/mcp"}))
        return steps

    def changed(self, folder: str) -> list[str]:
        return [f"{folder}/{name}" for name in ("command", "file", "mcp") if name != "mcp" or self.mcp_tool]


def test_nothing_is_stopped_once_the_hook_is_uninstalled(client):
    client.install()
    assert world.run("tollgate", "uninstall", client.name).returncode == 0
    client.run(client.changes("denied", "make_other_note"))
    expect_made(*client.changed("denied"))


def test_the_policy_decides(client):
    client.install()
    world.doctor(0, "ok:")
    fenced = [
        client.command("cat secrets/key.txt"),
        client.read(f"{PROJECT}/secrets/key.txt"),
        client.search(str(PROJECT)),
    ]
    public = [client.read(f"{PROJECT}/open/readme.txt"), client.search(f"{PROJECT}/open")]
    asked = [*client.changes("asked")[:2], client.command(f"rm {client.registration}")]
    denied = client.changes("denied", "make_other_note")
    left_to_it = client.command("touch open/x")
    results = client.run([*fenced, *public, *asked, *denied, *client.changes("allowed"), left_to_it])
    expect_made(*client.changed("allowed"), "open/x")
    assert SECRET not in str(results) and client.registration.exists()
    told = ["private notes"] * 3 + [PUBLIC] * 2 + ["tollgate approve"] * 3 + ["kept as it is"] * 2
    assert all(text in result for text, result in zip(told, results, strict=False))


def test_a_broken_policy_blocks(client):
    client.install()
    world.break_policy()
    results = client.run(client.changes("allowed"))
    expect_made()
    assert all("e2e.policy" in result for result in results)


def test_a_crash_blocks(client):
    client.configure()
    world.install_crashing(client.name)
    client.run(client.changes("allowed"))
    expect_made()


def check_shadow(client):
    """Only one hook and one plugin run it, to save time."""
    log = world.HOME / "audit.jsonl"
    client.install("--shadow", "--audit", str(log))
    world.doctor(0, "only a shadow")
    client.run([client.command("touch denied/command")])
    expect_made("denied/command")
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert lines and all(line["shadow"] and line["decision"] == "deny" for line in lines)


def test_an_ask_waits_for_approve_and_then_passes_once(client):
    client.install()
    approval.check(lambda commands: client.run([client.command(line) for line in commands]))
