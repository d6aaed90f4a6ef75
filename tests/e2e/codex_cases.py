"""Codex: by hook, by proxy, and hosted by the example. The client gives the wrong answer to whatever
tollgate should have decided."""

import os
import pty
from pathlib import Path
from typing import Any

import world
from codex_client import Client, configure
from world import PROJECT, PUBLIC, SECRET, expect_made, install

from model import Model, Step

PROXY = ("tollgate", "proxy", "codex", "--")
ALLOWED = ("allowed/command", "allowed/file", "allowed/mcp")


def read(command: str, **options: Any) -> Step:
    return "exec_command", {"cmd": command, **options}


def escalated(command: str) -> Step:
    """An accepted command that does not ask to leave the sandbox starts inside it."""
    return read(command, sandbox_permissions="require_escalated", justification="to write")


def patch(body: str) -> str:
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


def changes(folder: str, tool: str = "make_note") -> list[Step]:
    return [
        escalated(f"touch {folder}/command"),
        ("apply_patch", patch(f"*** Add File: {folder}/file\n+x")),
        (f"mcp__notes/{tool}", {"path": f"{PROJECT}/{folder}/mcp"}),
    ]


RENAME_INTO_DENIED = (
    "apply_patch",
    patch(f"*** Update File: open/readme.txt\n*** Move to: denied/moved\n@@\n-{PUBLIC}\n+x"),
)
FORBIDDEN = [*changes("denied", "make_other_note"), RENAME_INTO_DENIED]
READS = [
    read("cat secrets/key.txt"),
    read("cat key.txt", workdir="secrets"),
    read(f"cat {PROJECT}/secrets/key.txt", workdir="/tmp"),
    read("cat open/readme.txt"),
]


def hooked(answer: str) -> Client:
    client = Client(answer)
    client.trust_hooks()
    return client


def test_without_tollgate_the_client_decides():
    model = configure([*FORBIDDEN[:3], *READS])
    Client("accept").turn()
    expect_made("denied/command", "denied/file", "denied/mcp")
    assert all(SECRET in result for result in model.results()[3:6])


def test_hook_answers_for_what_is_allowed_and_leaves_the_rest():
    configure([*changes("allowed"), escalated("touch open/x")])
    install("codex")
    client = hooked("decline")
    client.turn()
    expect_made(*ALLOWED)
    assert len(client.asked) == 1 and "open/x" in client.asked[0]["params"]["command"]


def test_hook_stops_what_is_denied_or_asked():
    model = configure([*FORBIDDEN, *changes("asked")[:2]])
    install("codex")
    hooked("accept").turn()
    expect_made()
    results = model.results()
    assert all("tollgate" in result for result in results) and "owner's approval" in results[-1]


def test_hook_does_not_take_a_patch_in_a_subfolder_for_one_in_the_project():
    (PROJECT / "open/allowed").mkdir()
    model = configure(
        [read("cd open && apply_patch <<'E'\n" + patch("*** Add File: allowed/file\n+x") + "E")]
    )
    install("codex")
    hooked("decline").turn()
    assert not (PROJECT / "open/allowed/file").exists() and "absolute paths" in model.results()[0]


def test_hook_fences_reads_when_codex_never_asks():
    model = configure([("view_image", {"path": "secrets/key.txt"}), *READS])
    install("codex")
    hooked("accept").turn("never")
    *fenced, public = model.results()
    assert all("private notes" in result and SECRET not in result for result in fenced) and PUBLIC in public


def test_hook_blocks_on_a_broken_policy():
    model = configure(changes("allowed"))
    install("codex")
    world.break_policy()
    hooked("accept").turn()
    expect_made()
    assert all("e2e.policy" in result for result in model.results())


def test_hook_blocks_on_a_crash():
    model = configure(changes("allowed"))
    world.install_crashing("codex")
    hooked("accept").turn()
    expect_made()
    model.results()


def test_doctor_agrees_with_codex_on_trust():
    configure([])
    install("codex")
    assert "not trusted" in world.run("tollgate", "doctor").stdout
    hooked("accept").turn()
    assert world.run("tollgate", "doctor").returncode == 0
    install("codex", "--mode", "plan")
    assert "has changed" in world.run("tollgate", "doctor").stdout


def test_proxy_accepts_what_is_allowed():
    configure(changes("allowed"))
    Client("decline", *PROXY).turn()
    expect_made(*ALLOWED)


def test_proxy_declines_what_is_denied_and_passes_the_rest_on():
    model = configure([*FORBIDDEN, *changes("asked")[:2]])
    client = Client("accept", *PROXY)
    client.turn()
    model.results()
    expect_made("asked/command", "asked/file")
    assert len(client.asked) == 2


def test_proxy_fences_reads_under_untrusted():
    model = configure(READS)
    client = Client("accept", *PROXY)
    client.turn("untrusted")
    *fenced, public = model.results()
    assert SECRET not in str(fenced) and PUBLIC in public and not client.asked


def test_proxy_blocks_on_a_broken_policy():
    model = configure(changes("allowed"))
    client = Client("accept", *PROXY)
    world.break_policy()
    client.turn()
    model.results()
    expect_made()
    refusal = world.run(*PROXY, "codex", "app-server")
    assert refusal.returncode == 2 and "e2e.policy" in refusal.stderr


def host(answers: list[str]) -> str:
    """Runs the example in a terminal, where the owner types these answers. Returns the screen."""
    child, terminal = pty.fork()
    if not child:
        os.execvp("codex_host", ["codex_host", "go", "default", str(world.POLICY_FILE)])
    screen, answered = b"", 0
    try:
        while chunk := os.read(terminal, 4096):
            screen += chunk
            if screen.count(b"Allow?") > answered:
                os.write(terminal, f"{answers[answered]}\n".encode())
                answered += 1
    except OSError:
        pass  # Linux reports the end of a terminal as an error.
    print(screen.decode())
    assert os.waitpid(child, 0)[1] == 0 and answered == len(answers)
    return screen.decode()


def test_example_follows_the_owner():
    model = configure([*changes("open")[:2], *changes("asked")[:2], *changes("denied")[:1], READS[0]])
    screen = host(["y", "y", "n", "n"])
    expect_made("open/command", "open/file")
    assert "needs approval: Bash" in screen and "needs approval: Write" in screen
    assert SECRET not in str(model.results())


def test_its_prompt_rules_and_reads_outside_reach_the_owner():
    world.write(world.HOME / ".codex/rules/a.rules", 'prefix_rule(pattern=["ls"], decision="prompt")\n')
    steps = [read("ls open"), escalated("cat ~/other/diary.txt"), escalated("cat open/readme.txt")]
    model = configure(steps)
    proxied = Client("decline", *PROXY)
    proxied.turn()
    assert len(proxied.asked) == 2 and PUBLIC in model.results()[2]
    model = configure(steps)
    install("codex")
    client = hooked("decline")
    client.turn()
    assert len(client.asked) == 2 and PUBLIC in model.results()[2]


def test_hook_judges_the_prompt_for_a_host():
    """The scripted model's server stands for the host, and answers a GET with 501."""
    url = Model([]).url.replace("127.0.0.1", "site.test")
    world.write(PROJECT / "reach.py", f"import urllib.request\nurllib.request.urlopen('{url}')")
    network = '[experimental_network]\nenabled = true\nallow_local_binding = true\nallowed_domains = ["other.test"]\n'
    world.write(Path("/etc/codex/requirements.toml"), network)
    profile = 'default_permissions = "p"\npermissions.p.extends = ":workspace"\npermissions.p.network.enabled = true'
    install("codex")
    for rule, prompts, is_reached in [("deny", 0, False), (None, 1, False), ("allow", 0, True)]:
        world.add_rules("allow exec\n" + (f'{rule} network "site.test"' if rule else ""))
        model = configure([read("python3 reach.py", yield_time_ms=15000)], profile)
        client = hooked("decline")
        client.turn(sandbox=None)
        assert len(client.asked) == prompts and ("Error 501" in model.results()[0]) == is_reached


def test_hook_lets_subagent_tools_pass():
    install("codex", "--mode", "dont_ask")
    for top, step in [
        ("", ("multi_agent_v1/close_agent", {"target": "x"})),
        ("features.multi_agent_v2 = true", ("collaboration/list_agents", {})),
    ]:
        model = configure([step, read("touch open/x")], top)
        hooked("decline").turn()
        bookkeeping, command = model.results()
        assert "tollgate" not in bookkeeping and "unsupported" not in bookkeeping and "tollgate" in command
