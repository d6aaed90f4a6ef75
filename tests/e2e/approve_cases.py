"""`tollgate approve` under Codex, whose calls have two events."""

import codex_cases
import codex_client
import world
from approval import PUSH, check


def test_codex():
    codex_client.configure([])
    world.install("codex")

    def codex(commands: list[str]) -> list[str]:
        model = codex_client.configure(list(map(codex_cases.read, commands)))
        codex_cases.hooked("decline").turn("never", "danger-full-access")
        return model.results()

    check(codex)


def test_codex_when_it_also_prompts():
    """The approval answers both of the call's events, so the client is not asked."""
    codex_client.configure([])
    world.install("codex")

    def codex(commands: list[str]) -> list[str]:
        model = codex_client.configure(list(map(codex_cases.escalated, commands)))
        client = codex_cases.hooked("accept")
        client.turn()
        assert not any(PUSH in question["params"]["command"] for question in client.asked)
        return model.results()

    check(codex)
