"""A gate in front of the OpenAI Agents SDK's function tools. It needs the extra `openai-agents`."""

import copy
import inspect
import json
from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    RunState,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)

from ._call import Call, tool_call
from ._card import Answer, Denial, PermissionStatus
from ._gate import Gate
from ._outcome import Outcome, Preview
from ._verdict import Decision

__all__ = ["ToolGuard"]

_YES = (PermissionStatus.GRANTED, PermissionStatus.SESSION, PermissionStatus.ALWAYS)


class ToolGuard:
    """Has a gate judge each call of the tools that it is applied to.

    A call that is asked pauses the run, until `answer` has settled it. With `pause=False` the gate asks the
    owner itself, and the run waits.
    """

    def __init__(self, gate: Gate, *, pause: bool = True) -> None:
        gate._refuse_confinement("ToolGuard")
        self._gate = gate
        self._pause = pause
        # The run's state holds only yes or no. These answers last longer, and are recorded when their call runs.
        self._lasting: dict[tuple[str | None, str | None], Answer] = {}

    def __call__(self, tool: FunctionTool) -> FunctionTool:
        """A copy of the tool that the gate stands in front of. Its own approvals and guardrails still hold."""
        if not isinstance(tool, FunctionTool):
            raise TypeError(f"only a function tool can be guarded, not a {type(tool).__name__}")
        name, own = tool.qualified_name, tool.needs_approval

        async def needs_approval(context: RunContextWrapper[Any], input: dict[str, Any], id: str) -> bool:
            if self._gate.preview(_call(name, input, id)).decision is Decision.ASK:
                return True
            needed = own(context, input, id) if callable(own) else own
            return bool(await needed if inspect.isawaitable(needed) else needed)

        async def guardrail(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
            outcome = await self._settle(name, data)
            if outcome.allowed:
                return ToolGuardrailFunctionOutput.allow()
            return ToolGuardrailFunctionOutput.reject_content(f"Denied: {outcome.reason}")

        guarded = copy.copy(tool)
        if self._pause:
            guarded.needs_approval = needs_approval
        guardrails = tool.tool_input_guardrails or []
        guarded.tool_input_guardrails = [*guardrails, ToolInputGuardrail(guardrail, name="tollgate")]
        return guarded

    def preview(self, item: ToolApprovalItem) -> Preview:
        """What the gate says of a paused call, with the card to show the owner."""
        return self._gate.preview(_paused_call(item))

    def answer(self, state: RunState[Any, Any], item: ToolApprovalItem, answer: Answer) -> None:
        """Puts the owner's answer into the state from which the run resumes. Any process can do that."""
        if answer in _YES:
            if answer is not PermissionStatus.GRANTED:
                self._lasting[item.call_id, item.arguments] = answer
            state.approve(item)
        elif answer is PermissionStatus.DENIED or isinstance(answer, Denial):
            # No guardrail runs for a rejected call, so it is logged here.
            outcome = self._gate.record(_paused_call(item), answer)
            state.reject(item, rejection_message=f"Denied: {outcome.reason}")
        elif answer is not PermissionStatus.DEFERRED:
            raise TypeError(f"an answer is a PermissionStatus or a Denial, not {type(answer).__name__}")

    async def _settle(self, name: str, data: ToolInputGuardrailData) -> Outcome:
        context = data.context
        id, arguments = context.tool_call_id, context.tool_arguments
        call = _call(name, _parsed(arguments), id)
        if not self._pause:
            return await self._gate.request_async(call)
        item = ToolApprovalItem(data.agent, context.tool_call or {}, tool_namespace=context.tool_namespace)
        is_approved = context.get_approval_status(
            context.tool_name, id, tool_namespace=context.tool_namespace, current_invocation=item
        )
        answer = self._lasting.pop((id, arguments), PermissionStatus.GRANTED)
        return self._gate.record(call, answer if is_approved else None)


def _call(name: str, input: object, id: str | None) -> Call:
    return tool_call(name, input, id=id, agent="openai-agents")


def _paused_call(item: ToolApprovalItem) -> Call:
    return _call(item.qualified_name or "", _parsed(item.arguments), item.call_id)


def _parsed(arguments: str | None) -> object:
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        # To a spec, every argument of such a call is unknown.
        return arguments
