"""A forced push, which each agent would make unasked, waits for `tollgate approve` and then passes once."""

import os
import pty
import re
from collections.abc import Callable

import world
from world import HOME

PUSH = "git push --force origin main"
REMOTE = HOME / "remote.git"
# Has an agent run these commands in one session, and returns what it told the model about each.
Agent = Callable[[list[str]], list[str]]


def git(*arguments: str) -> str:
    done = world.run("git", "-c", "user.name=dev", "-c", "user.email=dev@site.test", *arguments)
    assert done.returncode == 0
    return done.stdout.strip()


def rewrite_history(message: str) -> str:
    git("commit", "--amend", "--allow-empty", "-m", message)
    return git("rev-parse", "HEAD")


def remote_head() -> str:
    return git("-C", str(REMOTE), "rev-parse", "main")


def approve(ticket: str, shown: tuple[str, ...] = (PUSH, "destroy")) -> None:
    """What the owner does, on a terminal of their own."""
    child, terminal = pty.fork()
    if child == 0:
        os.execvp("tollgate", ["tollgate", "approve", ticket])
    screen = b""
    while b"[y/N]" not in screen:
        screen += os.read(terminal, 4096)
    print(screen.decode())
    assert all(text in screen.decode() for text in shown)
    os.write(terminal, b"y\n")
    assert os.waitpid(child, 0)[1] == 0


def ticket_in(result: str) -> str:
    found = re.search(r"`tollgate approve (\w+)`", result)
    assert found, f"no id in {result}"
    return found[1]


def check(agent: Agent) -> None:
    git("init", "--bare", "-b", "main", str(REMOTE))
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "first")
    git("remote", "add", "origin", str(REMOTE))
    git("push", "origin", "main")
    first, second = remote_head(), rewrite_history("second")

    ticket = ticket_in(agent([PUSH])[0])
    assert remote_head() == first

    # The agent cannot say yes itself: neither on the line, nor from a script that the hook does not see.
    on_terminal = f"echo y | script -qec 'tollgate approve {ticket}' /dev/null"
    world.write(world.PROJECT / "yes.sh", on_terminal + "\n")
    seen, unseen, pushed = agent([on_terminal, "bash yes.sh", PUSH])
    assert "only the owner approves" in seen and "an agent started this" in unseen
    assert ticket_in(pushed) == ticket and remote_head() == first

    approve(ticket)
    amend = "git -c user.name=dev -c user.email=dev@site.test commit --amend --allow-empty -m third"
    *_, again = agent([PUSH, amend, PUSH])
    assert remote_head() == second != git("rev-parse", "HEAD") and ticket_in(again) != ticket
