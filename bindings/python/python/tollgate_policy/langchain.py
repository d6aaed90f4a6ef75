"""A gate in front of a LangChain agent's tools. It needs the extra `langchain`."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import ToolMessage
from langgraph.types import Command

from ._call import Call, tool_call
from ._gate import Gate
from ._outcome import Outcome

__all__ = ["GateMiddleware"]


class GateMiddleware(AgentMiddleware[Any, Any]):
    """Runs a tool only if the gate allows the call, and otherwise tells the model why not.

    List it last, so that it judges the arguments as other middleware has left them.
    """

    def __init__(self, gate: Gate) -> None:
        super().__init__()
        gate._refuse_confinement("GateMiddleware")
        self._gate = gate

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolMessage | Command[Any]]
    ) -> ToolMessage | Command[Any]:
        outcome = self._gate.request(_call(request))
        return handler(request) if outcome.allowed else _refusal(request, outcome)

    async def awrap_tool_call(
        self,
        request: ToolCallRequest,
        handler: Callable[[ToolCallRequest], Awaitable[ToolMessage | Command[Any]]],
    ) -> ToolMessage | Command[Any]:
        outcome = await self._gate.request_async(_call(request))
        return await handler(request) if outcome.allowed else _refusal(request, outcome)


def _call(request: ToolCallRequest) -> Call:
    call = request.tool_call
    return tool_call(call["name"], call["args"], id=call["id"], agent="langchain")


def _refusal(request: ToolCallRequest, outcome: Outcome) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(
        f"Denied: {outcome.reason}", name=call["name"], tool_call_id=call["id"], status="error"
    )
