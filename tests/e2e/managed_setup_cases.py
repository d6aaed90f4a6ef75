"""`install --system` without a client: what it writes, what it refuses, and one hook for several users."""

import hashlib
import json
import os
from pathlib import Path

import machine
import world
from machine import LOGS, root, shell
from world import HOME, PROJECT

DROP_IN = "/etc/claude-code/managed-settings.d/50-tollgate.json"
LISTING = "find /etc /var -type f -exec sha256sum {} + 2>/dev/null | sort"


def install(options: str = "", status: int = 0) -> str:
    machine.write("/root/acme.policy", 'import "hosts.policy"\nfence "~/other"\n')
    machine.write("/root/hosts.policy", "deny network\n")
    line = f"umask 077; env -i /opt/bin/tollgate install --system --policy /root/acme.policy {options}"
    return root(line, status=status)


def hook(user: str | int, command: str, **variables: str) -> str:
    """What the registered hook says to a command."""
    handler = json.loads(Path(DROP_IN).read_text())["hooks"]["PreToolUse"][0]["hooks"][0]
    call = {"hook_event_name": "PreToolUse", "cwd": "/usr", "tool_name": "Bash"}
    line = f"cd /usr; {' '.join([handler['command'], *handler['args']])}"
    return shell(user, line, json.dumps(call | {"tool_input": {"command": command}}), **variables).stdout


def test_each_user_has_their_own_home_policy_and_log():
    install(f"--audit {LOGS}")
    root("rm /root/*.policy")
    world.write(world.POLICY_FILE, "deny run sl")
    for user in ("dev", "eve"):
        assert "acme.policy:2" in hook(user, f"cat /home/{user}/other/x")
        assert "hosts.policy:1" in hook(user, "curl https://site.test")
        assert {line["user"] for line in machine.logged(user)} == {user}
    assert "e2e.policy" in hook("dev", "sl") and "e2e.policy" not in hook("eve", "sl")
    for line in (
        f"cat {LOGS}/dev.jsonl",
        f"rm -f {LOGS}/dev.jsonl",
        f"echo > {DROP_IN}",
        "rm -f /etc/tollgate/*",
    ):
        assert shell("eve", line).returncode == 1
    assert "knows no home folder" in hook(4242, "ls")


def test_no_variable_moves_a_fence_or_a_layer():
    install()
    world.write(world.POLICY_FILE, "deny run sl")
    world.write(PROJECT / "planted/tollgate/a.policy", "allow exec")
    planted = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"], f"{PROJECT}/planted")
    assert "e2e.policy" in hook("dev", "sl", **planted) and "allow" not in hook("dev", "./x", **planted)
    for command in ("cat /home/dev/other/x", "cat ~/dev/other/x", "cat ~/other/x", "cat $HOME/dev/.ssh/id"):
        assert '"deny"' in hook("dev", command, HOME="/home")
    assert '"ask"' in hook("dev", "touch /home/dev/.claude/settings.json", HOME="/tmp")
    assert '"allow"' in hook("dev", "ls", HOME="/tmp")
    report = world.run("tollgate", "doctor", XDG_CONFIG_HOME=f"{PROJECT}/planted")
    assert report.returncode == 1 and "make it a link" in report.stdout


def test_a_taken_name_neither_leaks_a_log_nor_stops_its_user():
    install(f"--audit {LOGS}")
    for taking in ("umask 0; : >", f"ln -s {HOME}/other/diary.txt", "mkfifo -m 666"):
        shell("eve", f"{taking} {LOGS}/dev.jsonl")
        assert '"allow"' in hook("dev", "ls")
        assert root(f"find {LOGS} -user eve -type f -size +0; rm {LOGS}/dev.jsonl") == ""
    assert len(machine.logged("dev")) == 3 and (HOME / "other/diary.txt").read_text() == world.OUTSIDE


def test_what_a_user_could_replace_is_refused_and_nothing_is_written():
    assert "as root" in world.run("tollgate", "install", "--system").stderr
    world.run("cp", "/opt/bin/tollgate", str(HOME))
    assert "/home/dev does not belong to root" in root(f"{HOME}/tollgate install --system", status=2)
    for preparation, options, why in [
        ("mkdir -m 777 /etc/tollgate", "", "/etc/tollgate can be changed"),
        ("mkdir -m 700 /etc/tollgate", "", "/etc/tollgate is closed"),
        ("install -D -o dev /dev/null /etc/tollgate/a.policy", "", "a.policy does not belong to root"),
        (f"mkdir /etc/tollgate; ln -s {world.POLICY_FILE} /etc/tollgate", "", "/home/dev does not belong"),
        (
            f"mkdir /etc/tollgate; echo 'import \"{world.POLICY_FILE}\"' > /etc/tollgate/a.policy",
            "",
            "/home/dev",
        ),
        ("install -D /dev/null /etc/tollgate/installed.policy", "", "would hide"),
        ("install -d -o dev /etc/codex", "", "/etc/codex does not belong"),
        ("mkdir /etc/codex; echo features.hooks=false > /etc/codex/requirements.toml", "", "must be true"),
        ("mkdir /etc/gemini-cli; echo '{' > /etc/gemini-cli/settings.json", "", "settings.json"),
        (":", f"--audit {LOGS}.jsonl", "names a folder"),
        (":", "--audit /etc", "1777"),
        (":", f"--audit {HOME}/logs", "/home/dev does not belong"),
        (":", "--mode nosuch", "no mode `nosuch`"),
        (":", "--confine", "cannot be used with"),
    ]:
        before = root(f"{preparation}; {LISTING}")
        assert why in install(options, status=2)
        assert root(f"{LISTING}; rm -rf /etc/tollgate /etc/codex /etc/gemini-cli") == before


def test_other_settings_stay_and_a_dry_run_or_a_second_run_changes_nothing():
    theirs = '{\r\n  // From the security team.\r\n  "hooksConfig": { "enabled": true }\r\n}\r\n'
    machine.write("/etc/gemini-cli/settings.json", theirs)
    before = root(LISTING)
    assert "hook codex" in install(f"--dry-run --audit {LOGS}")
    assert root(LISTING) == before and not LOGS.exists()
    install()
    installed = root(LISTING)
    assert "registered `" not in install() and "would be removed" in root(
        "tollgate uninstall --system --dry-run"
    )
    assert root(LISTING) == installed
    assert "kept" in root("tollgate uninstall --system")
    assert root(f"rm /etc/tollgate/installed.bin; {LISTING}") == before
    machine.write("/etc/claude-code/managed-settings.json", {"disableAllHooks": True})
    assert "disableAllHooks" in install("claude", status=1)


def test_doctor_tells_the_managed_hook_from_the_users_and_finds_decay():
    install(f"claude --audit {LOGS}")
    assert "stays in force" in world.run("tollgate", "install", "claude").stdout
    report = machine.doctor(0)
    users, managed = report["agents"][0]["hooks"]
    assert (users["scope"], managed["scope"], managed["audit"]) == ("user", "managed", str(LOGS))
    layer = next(layer for layer in managed["policy"]["layers"] if layer["owner"] == "organisation")
    digest = hashlib.sha256(Path("/etc/tollgate/installed.bin").read_bytes()).hexdigest()
    assert layer["files"] == [{"path": "/etc/tollgate/installed.bin", "sha256": digest}]
    assert layer in report["policy"]["layers"] and os.listdir(LOGS) == []
    for decay in ("/etc/tollgate/installed.bin", DROP_IN):
        root(f"chmod o+w {decay}")
        assert f"{decay} can be changed" in machine.doctor(1)["problems"][0]["message"]
        root(f"chmod o-w {decay}")
    root(f"rmdir {LOGS}")
    assert "audit log" in machine.doctor(1)["problems"][0]["message"] and "audit log" in hook("dev", "ls")


def test_a_shadow_replaces_no_agents_enforcing_hook():
    machine.write("/etc/codex/requirements.toml", "# Tried with --shadow first.\n")
    install(f"--shadow --audit {LOGS}")
    install(f"--shadow --audit {LOGS}")
    install()
    for agent in ("claude", "codex", "gemini", "copilot", "qwen", "opencode", "cursor"):
        assert "would switch it off" in install(f"{agent} --shadow --audit {LOGS}", status=2)


def test_a_shadows_policy_binds_nobody_until_it_is_enforced():
    shadow, read = f"--shadow --audit {LOGS}", "cat ~/other/x"
    before = root(LISTING)
    install(shadow)
    assert root(f"tollgate uninstall --system > /dev/null; rm /etc/tollgate/*; {LISTING}") == before
    install(shadow)
    assert hook("dev", read) == "" and world.run("tollgate", "check", read).returncode == 0
    assert machine.doctor(0)["agents"][0]["hooks"][0]["shadow"]
    world.break_policy()
    assert hook("dev", read) == ""
    assert [(line["shadow"], line["ground"]) for line in machine.logged("dev")] == [
        (True, "rule"),
        (True, "error"),
    ]
    world.add_rules("")
    root("tollgate install claude --system")
    assert "acme.policy:2" in hook("dev", read) and os.listdir("/etc/tollgate") == ["installed.bin"]
    assert "would switch it off" in install(shadow, status=2)
    root(f": > /root/empty.policy; tollgate install codex --system {shadow} --policy /root/empty.policy")
    assert "acme.policy:2" in hook("dev", read)
    claudes, codexs = (agent["hooks"][0]["policy"]["hash"] for agent in machine.doctor(0)["agents"][:2])
    assert claudes != codexs
