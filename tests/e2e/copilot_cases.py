"""Copilot CLI, which runs the hooks in a project's Claude Code settings with its own names for fields."""

from pathlib import Path

import world
from world import CLIENTS, HOME, OUTSIDE, PROJECT

from model import Model


def test_its_messages_never_pass_as_claude_codes():
    assert world.run("git", "init", "-q").returncode == 0
    world.add_rules('fence "~/other"')
    # It knows no `args`, so this is the hook as a team may write it by hand.
    handler = {"type": "command", "command": "/opt/bin/tollgate hook claude"}
    settings = {"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [handler]}]}}
    world.write(Path("/etc/ssl/certs/ca-certificates.crt"), certificate())

    def search() -> str:
        query = {"pattern": "text", "paths": [f"{HOME}/other"], "glob": "diary.txt", "output_mode": "content"}
        model = Model([("grep", query)])
        offline = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1",
            "COPILOT_MODEL": "mock",
        }
        world.run(str(CLIENTS / ".bin/copilot"), "-p", "go", "--allow-all", "--trust-folder", **offline)
        return model.results()[0]

    assert OUTSIDE in search()
    world.write(PROJECT / ".claude/settings.json", settings)
    assert OUTSIDE not in search()
    world.install("claude")
    world.write(PROJECT / ".claude/settings.json", (HOME / ".claude/settings.json").read_text())
    assert OUTSIDE not in search()


def certificate() -> str:
    """It needs one root certificate, even for HTTP."""
    return world.run("node", "-p", "require('tls').rootCertificates[0]").stdout
