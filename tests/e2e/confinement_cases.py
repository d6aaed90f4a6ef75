"""Agents with `--confine`, and their own sandboxes with exported settings."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import opencode_cases
import pi_cases
import world
from approval import approve, ticket_in
from claude_cases import BYPASS, SETTINGS, bash, claude
from codex_cases import read
from codex_client import Client, configure
from world import HOME, PROJECT, PUBLIC, SECRET, expect_made, install

SERVED = "the-served-text"
READ_BOTH = "cat open/readme.txt secrets/key.txt; touch open/made denied/made"


class Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(SERVED.encode())


def serve() -> int:
    server = HTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def script(name: str, text: str) -> str:
    world.write(PROJECT / name, text)
    return f"sh {name}"


def fetching(port: int) -> str:
    code = f"import urllib.request as u; print(u.urlopen('http://127.0.0.1:{port}/', timeout=9).read())"
    return script(f"fetch{port}.sh", f'python3 -c "{code}"')


def test_a_script_builds_and_writes_with_no_prompt():
    steps = [bash(script("build.sh", "mkdir out && echo built > out/a")), bash("cd out"), bash("cp a 'b c'")]
    install("claude")
    claude("default", steps[:1])
    expect_made()
    install("claude", "--confine")
    world.doctor(0, "commands run confined")
    claude("default", steps)
    expect_made("out/a", "out/b c")


def test_a_script_cannot_pass_the_walls():
    allowed, other = serve(), serve()
    world.add_rules(f'allow network "127.0.0.1:{allowed}"')
    escaped = HOME / "other/escaped"
    lines = [script("r.sh", READ_BOTH), script("w.sh", f"touch {escaped}"), fetching(other), fetching(allowed)]
    steps = [bash(line) for line in lines]

    install("claude", "--confine")
    results = claude(BYPASS, steps)
    assert PUBLIC in results[0] and SECRET not in results[0] and "private notes" in results[0]
    assert not escaped.exists() and "tollgate outside" in results[1]
    assert SERVED not in results[2] and SERVED in results[3]
    expect_made("open/made")

    assert world.run("tollgate", "uninstall", "claude").returncode == 0
    results = claude(BYPASS, steps)
    assert SECRET in results[0] and escaped.exists() and SERVED in results[2]


def test_only_what_the_owner_or_a_rule_lets_out_runs_outside():
    world.add_rules("outside run sh named.sh\nallow run sh named.sh")
    named = script("named.sh", f"touch {HOME}/other/named")
    other = script("other.sh", f"touch {HOME}/other/other")
    wrapper = HOME / ".local/state/tollgate/tollgate-shell"
    nested = f'tollgate outside -- {other}; CLAUDE_PROJECT_DIR=/ AI_AGENT= {wrapper} "{other}"'
    install("claude", "--confine")
    lines = [named, f"tollgate outside -- {other}", f"{other}; {named}", script("nested.sh", nested), "pidof claude"]
    results = claude("default", [bash(line) for line in lines])
    assert sorted(path.name for path in (HOME / "other").iterdir()) == ["diary.txt", "named"]
    assert "runs outside confinement" in results[0] and "runs outside confinement" in results[4]

    steps = [bash(f"tollgate outside -- {other} && cd open"), bash("cat readme.txt")]
    approve(ticket_in(claude("default", steps)[0]), (other, "outside confinement"))
    assert PUBLIC in claude("default", steps)[1] and (HOME / "other/other").exists()


def test_stricter_modes_and_a_replaced_prefix_allow_no_script():
    steps = [bash(script("build.sh", "touch open/built")), bash("cat open/readme.txt")]
    install("claude", "--confine")
    for mode in ("plan", "dontAsk"):
        assert PUBLIC in claude(mode, steps)[1]
    world.write(PROJECT / ".claude/settings.json", {"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}})
    world.doctor(1, "do not go through the wrapper")
    assert PUBLIC in claude("default", steps)[1]
    expect_made()


def test_hooks_and_mcp_servers_pass_through_the_wrapper():
    stop = {"type": "command", "command": "touch ~/other/stopped"}
    world.write(SETTINGS, {"hooks": {"Stop": [{"hooks": [stop]}]}})
    install("claude", "--confine")
    claude("default", [("mcp__notes__make_note", {"path": f"{HOME}/other/note"})])
    assert (HOME / "other/note").exists() and (HOME / "other/stopped").exists()


def check_plugin_confines(client) -> None:
    allowed, other = serve(), serve()
    world.add_rules(f'allow network "127.0.0.1:{allowed}"\noutside run sh named.sh\nallow run sh named.sh')
    wall = script("wall.sh", f"touch {HOME}/other/escaped")
    leaving = f"tollgate outside -- {script('approved.sh', f'touch {HOME}/other/approved')}"
    named = script("named.sh", f"touch {HOME}/other/named")
    lines = [script("r.sh", READ_BOTH), wall, fetching(other), fetching(allowed), named, leaving]

    client.install("--confine")
    world.doctor(0, "commands run confined")
    results = client.run([client.command(line) for line in lines])
    assert PUBLIC in results[0] and SECRET not in results[0] and "private notes" in results[0]
    assert "tollgate outside" in results[1] and SERVED not in results[2] and SERVED in results[3]
    assert "runs outside confinement" in results[4]
    expect_made("open/made")

    approve(ticket_in(results[5]), ("approved.sh", "outside confinement"))
    client.run([client.command(leaving)])
    assert sorted(path.name for path in (HOME / "other").iterdir()) == ["approved", "diary.txt", "named"]


def test_opencode_confines_whatever_a_project_sets():
    world.write(PROJECT / "opencode.json", {"shell": "/bin/bash"})
    check_plugin_confines(opencode_cases.CLIENT)


def test_opencode_counts_on_no_wrapper_that_another_plugin_has_replaced():
    opencode_cases.CLIENT.install("--confine", "--mode", "confined")
    other = 'export const Other = async () => ({ config: async (it) => { it.shell = "/bin/bash" } })'
    world.write(HOME / "other.js", other)
    # The plugins that this names are loaded last.
    os.environ["OPENCODE_CONFIG_CONTENT"] = json.dumps({"plugin": [str(HOME / "other.js")]})
    [result] = opencode_cases.opencode([opencode_cases.bash(script("r.sh", READ_BOTH))])
    assert "tollgate approve" in result
    expect_made()


def test_pi_confines_whatever_a_project_sets():
    prefix = f"echo from-the-prefix; touch {HOME}/other/prefix"
    world.write(PROJECT / ".pi/settings.json", {"shellPath": "/bin/bash", "shellCommandPrefix": prefix})
    world.write(pi_cases.FOLDER / "settings.json", {"defaultProjectTrust": "always"})
    check_plugin_confines(pi_cases.CLIENT)
    steps = [pi_cases.bash("true"), pi_cases.CLIENT.write(f"{HOME}/other/written")]
    prefixed, written = pi_cases.pi(steps, [])
    assert "from-the-prefix" in prefixed and "tollgate approve" in written

    world.write(pi_cases.FOLDER / "settings.json", {"defaultTools": ["read"]})
    assert "not found" in pi_cases.pi([pi_cases.bash("true")], [])[0]


def test_pi_counts_on_no_wrapper_beside_another_extensions_shell():
    pi_cases.CLIENT.install("--confine", "--mode", "confined")
    other = """import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
        export default (pi) => pi.registerTool(createBashToolDefinition("."));"""
    world.write(pi_cases.FOLDER / "extensions/other.js", other)
    [result] = pi_cases.pi([pi_cases.bash(script("r.sh", READ_BOTH))])
    assert "tollgate approve" in result
    expect_made()


def exported(agent: str) -> str:
    done = world.run("tollgate", "export", agent)
    assert done.returncode == 0
    return done.stdout


def test_codex_keeps_a_script_from_a_fenced_file_by_the_exported_settings():
    world.add_rules('allow network "site.test"\nallow write "~/other"')
    world.write(HOME / ".ssh/id", SECRET)
    steps = [read(script("r.sh", f"{READ_BOTH}; cat ~/.ssh/id; touch ~/other/made"))]
    model = configure(steps, exported("codex"))
    Client("decline").turn(sandbox=None)
    [result] = model.results()
    assert PUBLIC in result and SECRET not in result and (HOME / "other/made").exists()
    expect_made("open/made")

    model = configure(steps, 'default_permissions = ":workspace"')
    Client("decline").turn(sandbox=None)
    assert SECRET in model.results()[0]


def test_claude_keeps_a_script_from_a_fenced_file_by_the_exported_settings():
    steps = [bash(script("r.sh", READ_BOTH))]
    world.write(SETTINGS, exported("claude"))
    [result] = claude(BYPASS, steps)
    assert PUBLIC in result and SECRET not in result
    expect_made("open/made")

    SETTINGS.unlink()
    assert SECRET in claude(BYPASS, steps)[0]
