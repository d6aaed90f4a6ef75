"""A gate in front of a Pydantic AI agent's tools. It needs the extra `pydantic-ai`."""

from dataclasses import dataclass
from typing import Any

from pydantic_ai import RunContext, ToolDefinition
from pydantic_ai.capabilities import AbstractCapability, ValidatedToolArgs, WrapToolExecuteHandler
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ToolCallPart
from pydantic_core import to_jsonable_python

from ._call import tool_call
from ._gate import Gate

__all__ = ["GateCapability"]


@dataclass
class GateCapability(AbstractCapability[Any]):
    """Runs a tool only if the gate allows the call, and otherwise tells the model why not.

    List it last, so that it judges the arguments as other capabilities have left them.
    """

    gate: Gate

    def __post_init__(self) -> None:
        self.gate._refuse_confinement("GateCapability")

    @classmethod
    def get_serialization_name(cls) -> None:
        """No agent spec can describe a gate."""

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        outcome = await self.gate.request_async(
            tool_call(call.tool_name, _input(args, tool_def), id=call.tool_call_id, agent="pydantic-ai")
        )
        if not outcome.allowed:
            raise ToolFailed(f"Denied: {outcome.reason}")
        return await handler(args)


def _input(args: ValidatedToolArgs, tool: ToolDefinition) -> object:
    """What the tool will get, with its defaults and validators applied, under the names that the model sees."""
    values = to_jsonable_python(args)
    # The model sees the fields of a tool's only parameter, if that is an object, as the arguments.
    if len(values) == 1 and values.keys().isdisjoint(tool.parameters_json_schema.get("properties", values)):
        (only,) = values.values()
        if isinstance(only, dict):
            return only
    return values
