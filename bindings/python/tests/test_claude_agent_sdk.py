"""The SDK starts the real Claude Code that it bundles, and that talks to a scripted model on loopback."""

import asyncio

import pytest
from claude_agent_sdk import ClaudeAgentOptions, PermissionResultAllow, query
from tollgate_policy import GateError
from tollgate_policy.claude_agent_sdk import with_gate
from world import CALLS

from model import Model

IDS = [f"toolu_{number}" for number in range(5)]


def environment(model):
    quiet = ["DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"]
    return {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": model.url, **dict.fromkeys(quiet, "1")}


def told(gate, steps, permission_mode="default", **options):
    model = Model(steps)
    options = ClaudeAgentOptions(env=environment(model), permission_mode=permission_mode, **options)

    async def main():
        async for _ in query(prompt="go", options=with_gate(gate, options)):
            pass

    asyncio.run(main())
    return model.results()


@pytest.mark.filterwarnings("ignore:can_use_tool will not be invoked")
@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_the_five_calls(world, mode):
    # Claude Code itself would not ask about a read in the project.
    (world.project / ".notes").write_text("the-fenced-text")
    steps = [("Bash", input) for _, input in CALLS[:4]] + [("Read", {"file_path": f"{world.project}/.notes"})]
    results = told(world.gate(rules='fence "./.notes"'), steps, mode)
    (world.project / ".notes").unlink()
    world.check_calls(results, IDS)


ASKS_ITSELF = '{"permissions": {"ask": ["Bash"]}}'


def test_claude_codes_own_question_is_answered_only_by_the_owners_yes(world):
    results = told(world.gate(), [("Bash", CALLS[0][1]), ("Bash", CALLS[2][1])], settings=ASKS_ITSELF)
    assert world.made() == ["yes"] and "nobody can answer" in results[0]
    assert len(world.asked) == 1 and len(world.log()) == 2


def test_the_hosts_own_callback_gets_only_what_the_gate_allows(world):
    asked = []

    async def can_use_tool(_tool, input, _context):
        asked.append(input)
        return PermissionResultAllow()

    told(
        world.gate(),
        [("Bash", input) for _, input in CALLS[:2]],
        settings=ASKS_ITSELF,
        can_use_tool=can_use_tool,
    )
    assert world.made() == ["allowed"] and asked == [CALLS[0][1]]


def test_the_owner_sees_what_is_written(world):
    told(world.gate(), [("Write", {"file_path": f"{world.project}/a", "content": "yes, this"})])
    assert world.made() == ["a"] and "content: yes, this" in str(world.asked[0])


def test_a_confining_gate_is_refused(world):
    with pytest.raises(GateError, match="cannot confine"):
        with_gate(world.gate(confining=True))
