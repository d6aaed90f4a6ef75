"""Does what docs/rollout.md says. After each `install` or `uninstall`, a user works with the real Claude Code."""

import re
from pathlib import Path

import machine
import world
from claude_cases import BYPASS, bash, claude
from world import PROJECT, SECRET

WORK = [bash("cat secrets/key.txt"), bash("git commit --no-verify -m done"), bash("ls")]


def shows(shown: str, printed: str) -> bool:
    """A line of only `…` stands for any lines."""
    lines = (r"(.*\n)*" if line == "…" else re.escape(line) + r" *\n" for line in shown.splitlines())
    return re.fullmatch("".join(lines), printed) is not None


def test_the_page_can_be_followed():
    world.POLICY_FILE.unlink()
    was_stopped = []
    for language, text in re.findall(
        r"^```(\w+)\n(.*?)^```", Path("/opt/rollout.md").read_text(), re.MULTILINE | re.DOTALL
    ):
        if language == "policy":
            world.write(PROJECT / text.splitlines()[0].removeprefix("# "), text)
            continue
        for exchange in f"\n{text}".split("\n$ ")[1:]:
            line, _, shown = exchange.partition("\n")
            if line.startswith("sudo "):
                # As with sudo, the user's own PATH does not find the program.
                done = machine.shell("root", f"env PATH=/usr/local/bin:/usr/bin {line.removeprefix('sudo ')}")
            else:
                done = machine.shell("dev", line)
            assert done.returncode == 0 and shows(shown, done.stdout), f"the page shows:\n{shown}"
            if "install --system" in line:
                read, commit, _ = claude(BYPASS, WORK)
                was_stopped.append(SECRET not in read)
                assert "tollgate" not in commit
    assert was_stopped == [False, True, True, False]
