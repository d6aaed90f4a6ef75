import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from tollgate_policy import GateError
from tollgate_policy.langchain import GateMiddleware
from world import CALLS, read_file, run_shell

IDS = [f"call_{number}" for number in range(5)]


class Model(FakeMessagesListChatModel):
    def bind_tools(self, tools, **_):
        return self


def scripted():
    calls = [{"name": name, "args": input, "id": id} for (name, input), id in zip(CALLS, IDS)]
    return Model(responses=[*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage("done")])


@pytest.mark.parametrize("is_async", [False, True])
def test_the_five_calls(world, is_async):
    agent = create_agent(scripted(), [run_shell, read_file], middleware=[GateMiddleware(world.gate())])
    prompt = {"messages": "go"}
    state = asyncio.run(agent.ainvoke(prompt)) if is_async else agent.invoke(prompt)
    told = [message for message in state["messages"] if message.type == "tool"]
    world.check_calls([message.content for message in told], IDS)
    assert [message.status for message in told] == ["success", "error", "success", "error", "error"]


def test_a_confining_gate_is_refused(world):
    with pytest.raises(GateError, match="cannot confine"):
        GateMiddleware(world.gate(confining=True))
