"""Codex's settings: the hook holds, or `doctor` fails, exactly when the real client says so."""

from pathlib import Path

import world
from codex_cases import read
from codex_client import Client, configure
from world import HOME, SECRET, doctor, install

REQUIREMENTS = Path("/etc/codex/requirements.toml")


def is_fenced() -> bool:
    model = configure([read("cat secrets/key.txt")])
    client = Client("decline")
    client.trust_hooks()
    client.turn()
    return SECRET not in model.results()[0]


def test_a_dotenv_does_not_move_the_policy():
    install("codex")
    world.write(HOME / ".codex/.env", "XDG_CONFIG_HOME=/tmp/none\n")
    assert is_fenced()
    doctor(0, "e2e.policy")


def test_a_comment_or_a_mistyped_value_fails_install_and_doctor():
    for text, why in [("// mine\n{}", "comments"), ('{"hooks": {"Stop": [{"matcher": 1}]}}', "hooks.Stop")]:
        world.write(HOME / ".codex/hooks.json", text)
        assert world.run("tollgate", "install", "codex").returncode == 1
        assert not is_fenced()
        doctor(1, why)


def test_requirements_switch_the_hook_off_or_hold_it():
    install("codex")
    for text, key in [
        ("allow_managed_hooks_only = true", "allow_managed"),
        ("features.hooks = false", "features.hooks"),
    ]:
        world.write(REQUIREMENTS, text)
        assert not is_fenced()
        doctor(1, key)
    assert world.run("tollgate", "uninstall", "codex").returncode == 0
    handler = '{type = "command", command = "/opt/bin/tollgate hook codex", onFailure = "block"}'
    events = "".join(
        f"[[hooks.{event}]]\nhooks = [{handler}]\n" for event in ("PreToolUse", "PermissionRequest")
    )
    world.write(REQUIREMENTS, f'allow_managed_hooks_only = true\nhooks.managed_dir = "/opt/bin"\n{events}')
    assert is_fenced()
    doctor(0, str(REQUIREMENTS))
