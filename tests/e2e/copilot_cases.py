"""Copilot CLI, headless unless a case says otherwise."""

from pathlib import Path

import world
from common_cases import Client
from world import CLIENTS, HOME, OUTSIDE, PROJECT, PUBLIC, SECRET, expect_made

from model import Model, Step

PROGRAM = str(CLIENTS / ".bin/copilot")


def configure() -> None:
    server = {"type": "local", "tools": ["*"], **world.MCP_SERVER}
    world.write(HOME / ".copilot/mcp-config.json", {"mcpServers": {"notes": server}})
    # It needs one root certificate, even for HTTP.
    certificate = world.run("node", "-p", "require('tls').rootCertificates[0]").stdout
    world.write(Path("/etc/ssl/certs/ca-certificates.crt"), certificate)


def offline(model: Model) -> dict[str, str]:
    return {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1", "COPILOT_MODEL": "mock"}


def copilot(steps: list[Step], *options: str) -> list[str]:
    model = Model(steps)
    world.run(PROGRAM, "-p", "go", "--allow-all", "--trust-folder", *options, **offline(model))
    return model.results()


def bash(command: str) -> Step:
    return "bash", {"command": command, "description": "a step"}


def grep(**arguments) -> Step:
    return "grep", {"pattern": "text", "output_mode": "content", **arguments}


CLIENT = Client(
    name="copilot",
    run=copilot,
    configure=configure,
    registration=HOME / ".copilot/hooks/tollgate.json",
    command=bash,
    read=lambda path: ("view", {"path": path}),
    write=lambda path: ("create", {"path": path, "file_text": "x"}),
    search=lambda folder: grep(paths=[folder]),
    mcp_tool=lambda name: f"notes-{name}",
)


def test_an_allow_leaves_its_own_deny_rules_in_force():
    CLIENT.install()
    copilot([bash("touch allowed/x"), bash("mkdir allowed/y")], "--deny-tool=shell(touch)")
    expect_made("allowed/y")


def test_grep_reads_only_what_tollgate_takes_it_to_read():
    assert world.run("git", "init", "-q").returncode == 0
    CLIENT.install()
    ignore_files = (".gitignore", ".ignore", ".rgignore", ".git/info/exclude")
    world.add_rules('fence "./open/*.key"')
    for number, name in enumerate(ignore_files):
        world.write(PROJECT / f"open/{number}.key", SECRET)
        world.write(PROJECT / name, f"{number}.key\n")
    fenced = [grep(paths="open secrets"), grep(path="secrets"), grep(paths=[]), grep(paths="open", glob="*.key")]
    *refused, public = copilot([*fenced, grep(paths="open")])
    assert all("is fenced" in result for result in refused) and PUBLIC in public and SECRET not in public


def test_an_ask_shows_a_prompt_even_when_all_is_allowed():
    CLIENT.install()
    model = Model([bash("touch asked/x")])
    with world.terminal(PROGRAM, "--allow-all", "-i", "go", **offline(model)) as answer:
        answer("trust", "\r")
        answer("tollgate:", "")
        expect_made()


def test_a_shadow_stops_nothing_even_when_it_crashes():
    configure()
    world.run("cp", "/opt/bin/tollgate", str(HOME / "tollgate"))
    world.install("copilot", "--shadow", "--audit", str(HOME / "log"), program=str(HOME / "tollgate"))
    world.doctor(0, "only a shadow")
    copilot([bash("touch denied/x"), bash("rm ~/tollgate"), bash("touch denied/y")])
    expect_made("denied/x", "denied/y")
    assert '"deny"' in (HOME / "log").read_text()


def test_doctor_fails_where_a_repository_switches_the_hook_off():
    assert world.run("git", "init", "-q").returncode == 0
    CLIENT.install()
    world.write(PROJECT / ".github/copilot/settings.json", {"disableAllHooks": True})
    assert SECRET in copilot([bash("cat secrets/key.txt")])[0]
    world.doctor(1, "disableAllHooks")


def test_its_messages_never_pass_as_claude_codes():
    assert world.run("git", "init", "-q").returncode == 0
    configure()
    world.add_rules('fence "~/other"')
    # It knows no `args`, so this is the hook as a team may write it by hand.
    handler = {"type": "command", "command": "/opt/bin/tollgate hook claude"}
    settings = {"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [handler]}]}}

    def search() -> str:
        return copilot([grep(paths=[f"{HOME}/other"], glob="diary.txt")])[0]

    assert OUTSIDE in search()
    world.write(PROJECT / ".claude/settings.json", settings)
    assert OUTSIDE not in search()
    world.install("claude")
    world.write(PROJECT / ".claude/settings.json", (HOME / ".claude/settings.json").read_text())
    assert OUTSIDE not in search()
