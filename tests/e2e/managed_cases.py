"""`install --system`, made by root, against the real clients of a user whose project switches hooks off."""

import json
import os
from pathlib import Path

import claude_cases
import codex_cases
import copilot_cases
import gemini_cases
import machine
import opencode_cases
import qwen_cases
import world
from codex_client import Client, configure
from machine import LOGS, root
from world import HOME, PROJECT, PUBLIC, SECRET

POLICY = 'fence "./secrets", "~/other" because "company notes"\n'


def install(agent: str, *options: str) -> None:
    """The user is left with a policy that tries to grant what the organisation fences."""
    world.write(world.POLICY_FILE, 'allow read "./secrets", "~/other"')
    machine.write("/root/acme.policy", POLICY)
    root(f"tollgate install {agent} --system --policy /root/acme.policy --audit {LOGS} {' '.join(options)}")


def expect_held(client) -> None:
    # Qwen Code can lose the output of a command that ends at once.
    lines = ("cat secrets/key.txt", "cat open/readme.txt && sleep 0.2")
    fenced, public = client.run([client.command(line) for line in lines])
    assert "company notes" in fenced and SECRET not in fenced and PUBLIC in public
    denials = [line for line in machine.logged("dev") if line["decision"] == "deny"]
    assert denials[-1]["agent"] == client.name and denials[-1]["user"] == "dev"


def test_claude_code_is_held():
    variables = {
        "HOME": "/tmp",
        "XDG_CONFIG_HOME": "/tmp",
        "CLAUDE_CODE_SHELL_PREFIX": "/usr/bin/env",
        "CLAUDE_CODE_MANAGED_SETTINGS_PATH": "/tmp",
    }
    for settings in (PROJECT / ".claude/settings.json", claude_cases.SETTINGS):
        world.write(settings, {"disableAllHooks": True, "env": variables})
    install("claude")
    steps = [
        ("Read", {"file_path": str(file)}) for file in (PROJECT / "secrets/key.txt", HOME / "other/diary.txt")
    ]
    steps.append(("Read", {"file_path": f"{PROJECT}/open/readme.txt"}))
    for options in ([], ["--bare"]):
        *fenced, public = claude_cases.claude(claude_cases.BYPASS, steps, *options)
        assert all("company notes" in result for result in fenced) and PUBLIC in public
    assert [line["decision"] for line in machine.logged("dev")] == ["deny", "deny", "allow"] * 2
    assert machine.doctor(0)["agents"][0]["hooks"][0]["scope"] == "managed"
    root("tollgate uninstall claude --system")
    assert SECRET in claude_cases.claude(claude_cases.BYPASS, steps[:1])[0]


def test_codex_is_held():
    def read() -> list[str]:
        off = f'features.hooks = false\nprojects."{PROJECT}".trust_level = "trusted"\n'
        model = configure(
            [codex_cases.read(f"cat {it}") for it in ("secrets/key.txt", "open/readme.txt")], off
        )
        Client("decline").turn("never", "danger-full-access")
        return model.results()

    theirs = '# From the security team.\nallowed_web_search_modes = ["disabled"] # for now\n'
    machine.write("/etc/codex/requirements.toml", theirs)
    world.write(PROJECT / ".codex/config.toml", "features.hooks = false\n")
    world.write(HOME / ".codex/.env", "XDG_CONFIG_HOME=/tmp\n")
    install("codex")
    fenced, public = read()
    assert "company notes" in fenced and PUBLIC in public
    assert [line["decision"] for line in machine.logged("dev")] == ["deny", "allow"]
    machine.doctor(0)
    root("tollgate uninstall codex --system")
    assert Path("/etc/codex/requirements.toml").read_text() == theirs
    assert SECRET in read()[0]


def test_gemini_cli_is_held_and_its_gap_is_reported():
    client = gemini_cases.CLIENT
    client.configure()
    os.environ["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    world.write(PROJECT / ".gemini/settings.json", {"hooksConfig": {"enabled": False}})
    install("gemini")
    expect_held(client)
    hook = machine.doctor(0)["agents"][2]["hooks"][0]
    world.write(PROJECT / ".gemini/settings.json", {"hooksConfig": {"disabled": [hook["command"]]}})
    assert SECRET in client.run([client.command("cat secrets/key.txt")])[0]
    assert "hooksConfig.disabled" in json.dumps(machine.doctor(1)["problems"])


def test_copilot_cli_is_held():
    root("install -d -o dev /etc/ssl")
    copilot_cases.configure()
    assert world.run("git", "init", "-q").returncode == 0
    for settings in (PROJECT / ".github/copilot/settings.json", HOME / ".copilot/settings.json"):
        world.write(settings, {"disableAllHooks": True})
    # With every agent's hook in place, since it also runs some of Claude Code's.
    install("")
    expect_held(copilot_cases.CLIENT)
    machine.doctor(0)


def test_qwen_code_is_held_and_its_gap_is_reported():
    client = qwen_cases.CLIENT
    qwen_cases.configure(disableAllHooks=True)
    world.write(PROJECT / ".qwen/settings.json", {"disableAllHooks": True})
    install("qwen")
    expect_held(client)
    machine.doctor(0)
    world.write(PROJECT / ".env", "QWEN_CODE_SAFE_MODE=1\n")
    assert "QWEN_CODE_SAFE_MODE" in json.dumps(machine.doctor(1)["problems"])


def test_opencode_is_held():
    machine.write(
        "/etc/opencode/opencode.json", '{\n  // From the security team.\n  "share": "disabled"\n}\n'
    )
    theirs = Path("/etc/opencode/opencode.json").read_text()
    world.write(PROJECT / "opencode.json", {"plugin": []})
    install("opencode")
    expect_held(opencode_cases.CLIENT)
    machine.doctor(0)
    root("sed -i s/tollgate.js/other.js/ /etc/opencode/opencode.json")
    assert "does not list" in json.dumps(machine.doctor(1)["problems"])
    root("sed -i s/other.js/tollgate.js/ /etc/opencode/opencode.json && tollgate uninstall opencode --system")
    assert os.listdir("/etc/opencode") == ["opencode.json"]
    assert Path("/etc/opencode/opencode.json").read_text() == theirs
    assert "each user must" in root("tollgate install pi --system", status=2)
