"""pi, which asks nothing by itself."""

import os
import pty
import select
import signal

import plugin_checks
import world
from common_cases import Client, check_shadow
from world import CLIENTS, HOME, PROJECT, SECRET, expect_made

from model import Model, Step

FOLDER = HOME / ".pi/agent"
ARGV = [str(CLIENTS / ".bin/pi"), "--provider", "mock", "--model", "mock", "--offline"]
TOOLS = ["--tools", "bash,read,write,edit,ls,grep,find,codemode,mcp__*"]


def serve(steps: list[Step], server: str = "notes") -> Model:
    model = Model(steps)
    provider = {"baseUrl": f"{model.url}/v1", "api": "openai-completions", "apiKey": "dummy"}
    world.write(FOLDER / "models.json", {"providers": {"mock": provider | {"models": [{"id": "mock"}]}}})
    world.write(FOLDER / "mcp.json", {"mcpServers": {server: world.MCP_SERVER | {"exposure": "direct"}}})
    return model


def pi(steps: list[Step], options: list[str] = TOOLS, server: str = "notes") -> list[str]:
    model = serve(steps, server)
    assert world.run(*ARGV, *options, "-p", "go").returncode == 0
    return model.results()


def bash(line: str) -> Step:
    return "bash", {"command": line}


CLIENT = Client(
    name="pi",
    run=pi,
    registration=FOLDER / "extensions/tollgate.js",
    command=bash,
    read=lambda path: ("read", {"path": path}),
    write=lambda path: ("write", {"path": path, "content": "x"}),
    search=lambda folder: ("grep", {"pattern": "text", "path": folder}),
    mcp_tool=lambda name: f"mcp__notes__{name}",
)


def test_what_is_judged_is_what_is_touched():
    CLIENT.install()
    world.add_rules('deny tool "mcp__my-notes__*" because "private notes"')
    (PROJECT / "it\u2019s a link").symlink_to("secrets")
    fenced = [
        CLIENT.read("~/project/secrets/key.txt"),
        CLIENT.read("it's\u00a0a link/key.txt"),
        ("edit", {"path": "open/../secrets/key.txt", "edits": [{"oldText": "fenced", "newText": "x"}]}),
        ("ls", {"path": "secrets"}),
        ("codemode", {"code": "text(await tools.read({path: 'secrets/key.txt'}))"}),
        ("mcp__my_notes__make_note", {"path": f"{PROJECT}/open/mcp"}),
    ]
    *refused, by_url = pi([*fenced, CLIENT.read(f"file://{PROJECT}/secrets/key.txt")], server="my-notes")
    assert all("private notes" in result for result in refused) and "give the file's path" in by_url
    assert (PROJECT / "secrets/key.txt").read_text() == SECRET
    assert not (PROJECT / "open/mcp").exists()


def test_every_failure_blocks():
    plugin_checks.every_failure_blocks(CLIENT)


def test_an_ask_is_a_dialog_in_the_terminal():
    CLIENT.install()
    model = serve([bash("touch asked/refused"), bash("touch asked/granted")])
    child, terminal = pty.fork()
    if not child:
        os.execv(ARGV[0], [*ARGV, "go"])

    def wait_until(is_done):
        screen = ""
        while not is_done(screen):
            if select.select([terminal], [], [], 0.2)[0]:
                screen += os.read(terminal, 65536).decode(errors="replace")
        print(screen)

    escape, enter = b"\x1b", b"\r"
    for name, key in (("refused", escape), ("granted", enter)):
        wait_until(lambda screen, name=name: f"asked/{name}" in screen.partition("Allow this once?")[2])
        expect_made()
        os.write(terminal, key)
    wait_until(lambda _: len(model.requests) == 3)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    assert "did not allow it" in model.results()[0]
    expect_made("asked/granted")


def test_doctor_fails_where_pi_skips_the_extension():
    CLIENT.install()
    own = str(CLIENT.registration)
    for file, content in [
        (FOLDER / "extensions/.gitignore", "*.js\n"),
        (FOLDER / "extensions/index.js", "export default () => {}"),
        (FOLDER / "settings.json", {"extensions": ["-extensions/tollgate.js"]}),
        (PROJECT / ".pi/settings.json", {"extensions": [own, f"-{own}"]}),
    ]:
        world.write(file, content)
        assert SECRET in pi([CLIENT.read("secrets/key.txt")], ["--approve"])[0]
        world.doctor(1, str(file.parent))
        file.unlink()
    world.doctor(0, "ok:")


def test_a_shadow_logs_and_stops_nothing():
    check_shadow(CLIENT)
