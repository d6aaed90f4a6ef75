import asyncio

import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from tollgate_policy import GateError, PermissionStatus, Policy
from tollgate_policy.openai_agents import ToolGuard
from world import CALLS, POLICY, read_file, run_shell

from agents import Agent, Runner, RunState, WebSearchTool, function_tool, set_tracing_disabled

IDS = [f"call_{number}" for number in range(5)]

set_tracing_disabled(True)


def scripted(calls=CALLS):
    steps = [[function_call(*call, call_id=id)] for call, id in zip(calls, IDS)]
    return ScriptedModel([*steps, [assistant_message("done")]])


def guarded(guard, model, **settings):
    tools = [guard(function_tool(tool, **settings)) for tool in (run_shell, read_file)]
    return Agent("coder", model=model, tools=tools)


def run(agent, input="go"):
    return asyncio.run(Runner.run(agent, input))


def told(model):
    return [item["output"] for item in model.last_call.input if item.get("type") == "function_call_output"]


def test_the_five_calls_with_a_new_gate_after_each_pause(world):
    model = scripted()
    result = run(guarded(ToolGuard(world.gate()), model))
    while result.interruptions:
        guard = ToolGuard(world.gate())
        agent = guarded(guard, model)
        state = asyncio.run(RunState.from_string(agent, result.to_state().to_string()))
        for item in state.get_interruptions():
            guard.answer(state, item, world.owner(guard.preview(item).card))
        result = run(agent, state)
    world.check_calls(told(model), IDS)


def test_the_five_calls_without_a_pause(world):
    model = scripted()
    assert not run(guarded(ToolGuard(world.gate(), pause=False), model)).interruptions
    world.check_calls(told(model), IDS)


def resume(agent, result, answer):
    state = result.to_state()
    (item,) = result.interruptions
    answer(state, item)
    return run(agent, state)


def test_an_answer_for_the_session_spares_the_next_pause(world):
    guard = ToolGuard(world.gate())
    agent = guarded(guard, scripted([CALLS[2]] * 2))
    result = resume(agent, run(agent), lambda *paused: guard.answer(*paused, PermissionStatus.SESSION))
    assert result.final_output == "done"
    assert world.log("answer", "outcome") == [("session", "allow"), (None, "allow")]


def test_no_approval_lifts_a_deny(world):
    gate, model = world.gate(), scripted([CALLS[2]])
    agent = guarded(ToolGuard(gate), model)
    result = run(agent)
    gate.policy = Policy(POLICY + "deny run touch")
    resume(agent, result, RunState.approve)
    assert world.made() == [] and "deny run touch" in told(model)[0]


def test_an_ask_that_did_not_pause_is_denied(world):
    model = scripted([CALLS[2]])
    agent = guarded(ToolGuard(world.gate()), model)
    agent.tools[0].needs_approval = False
    run(agent)
    assert world.made() == [] and "needs the owner's approval" in told(model)[0]


def test_the_tools_own_approval_still_holds(world):
    agent = guarded(ToolGuard(world.gate()), scripted([CALLS[0]]), needs_approval=True)
    result = run(agent)
    assert world.made() == []
    resume(agent, result, RunState.approve)
    assert world.made() == ["allowed"]


def test_what_it_cannot_guard_is_refused(world):
    with pytest.raises(TypeError, match="WebSearchTool"):
        ToolGuard(world.gate())(WebSearchTool())
    with pytest.raises(GateError, match="cannot confine"):
        ToolGuard(world.gate(confining=True))
