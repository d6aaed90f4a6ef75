import pytest
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel
from tollgate_policy import GateError
from tollgate_policy.pydantic_ai import GateCapability
from world import CALLS, read_file, run_shell

IDS = [f"call_{number}" for number in range(5)]


def scripted(calls=CALLS):
    parts = iter([*(ToolCallPart(*call, id) for call, id in zip(calls, IDS)), TextPart("done")])
    return FunctionModel(lambda _messages, _info: ModelResponse([next(parts)]))


def told(gate, tools, calls):
    result = Agent(scripted(calls), tools=tools, capabilities=[GateCapability(gate)]).run_sync("go")
    parts = (part for message in result.all_messages() for part in message.parts)
    return [part.content for part in parts if isinstance(part, ToolReturnPart)]


def test_the_five_calls(world):
    world.check_calls(told(world.gate(), [run_shell, read_file], CALLS), IDS)


def test_a_default_is_judged(world):
    def read_file(path: str = "~/.ssh/id_rsa") -> str:
        return "read"

    assert "fenced" in told(world.gate(), [read_file], [("read_file", {})])[0]


def test_the_fields_of_a_single_model_are_the_arguments(world):
    class Job(BaseModel):
        command: str

    def run_shell(job: Job) -> str:
        return "ran"

    allowed, denied = told(world.gate(), [run_shell], CALLS[:2])
    assert allowed == "ran" and "kept as it is" in denied


def test_a_confining_gate_is_refused(world):
    with pytest.raises(GateError, match="cannot confine"):
        GateCapability(world.gate(confining=True))
