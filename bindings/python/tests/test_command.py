"""The package as it is installed, and the command that it ships."""

import json
import shutil
import subprocess
import sysconfig
from importlib import metadata, resources
from pathlib import Path

from tollgate_policy import Context, Policy, binary_path


def test_it_decides_a_request():
    assert Policy().decide({"command": "cat ~/.ssh/id_rsa"}, Context(".")).decision == "deny"


def test_the_command_is_a_native_program_among_the_scripts():
    assert binary_path() == Path(sysconfig.get_path("scripts"), "tollgate") == Path(shutil.which("tollgate"))
    assert binary_path().read_bytes().startswith(b"\x7fELF")


def test_the_command_has_the_version_of_the_package():
    printed = subprocess.check_output(["tollgate", "--version"], text=True)
    assert printed.split()[1] == metadata.version("tollgate-policy")


def test_the_command_registers_a_hook_that_works(world):
    subprocess.run(["tollgate", "install", "claude"], check=True)
    settings = json.loads((world.home / ".claude/settings.json").read_text())
    (hook,) = settings["hooks"]["PreToolUse"][0]["hooks"]
    assert hook["command"] == str(binary_path())
    event = {
        "hook_event_name": "PreToolUse",
        "cwd": str(world.project),
        "tool_name": "Bash",
        "tool_input": {"command": "cat ~/.ssh/id_rsa"},
    }
    argv = [hook["command"], *hook["args"]]
    done = subprocess.run(argv, input=json.dumps(event), capture_output=True, text=True, check=False)
    reply = json.loads(done.stdout)["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny" and "fenced" in reply["permissionDecisionReason"]


def test_it_is_typed_and_needs_no_other_package():
    files = {file.name for file in resources.files("tollgate_policy").iterdir()}
    assert {"py.typed", "_native.pyi", "_native.abi3.so"} <= files
    assert all("extra ==" in requirement for requirement in metadata.requires("tollgate-policy"))
