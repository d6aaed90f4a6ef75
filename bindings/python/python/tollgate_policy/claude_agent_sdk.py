"""A gate in front of the Claude Agent SDK's tools. It needs the extra `claude-agent-sdk`.

A `PreToolUse` hook settles each call, since `can_use_tool` never sees a read, nor anything in some permission
modes. `can_use_tool` then gets only the questions that Claude Code has of its own.
"""

import dataclasses
import os
from typing import Any, NamedTuple

from claude_agent_sdk import (
    CanUseTool,
    ClaudeAgentOptions,
    HookContext,
    HookInput,
    HookJSONOutput,
    HookMatcher,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)

from ._call import Call, StrPath
from ._gate import Gate
from ._outcome import Cause, Outcome

__all__ = ["with_gate"]

# The hook waits for the owner. When it times out, the call is blocked.
_HOOK_SECONDS = 7 * 24 * 60 * 60
# Claude Code asks straight after the hook or not at all. A call that has been forgotten is judged again.
_CALLS_KEPT = 256


def with_gate(gate: Gate, options: ClaudeAgentOptions | None = None) -> ClaudeAgentOptions:
    """A copy of the options with which the gate judges every tool call.

    Their own hooks stay, and their own `can_use_tool` gets the questions that are left once the gate has allowed
    a call, such as `AskUserQuestion`. Without a `cwd`, the agent starts in the gate's.
    """
    gate._refuse_confinement("with_gate")
    options = options or ClaudeAgentOptions()
    cwd = options.cwd or gate.context.cwd
    guard = _Guard(gate, options.can_use_tool, cwd)
    hooks = dict(options.hooks or {})
    matcher = HookMatcher(hooks=[guard.pre_tool_use], timeout=_HOOK_SECONDS, on_failure="block")
    hooks["PreToolUse"] = [*hooks.get("PreToolUse", []), matcher]
    return dataclasses.replace(options, cwd=cwd, hooks=hooks, can_use_tool=guard.can_use_tool)


class _Judged(NamedTuple):
    tool: str
    input: dict[str, Any]
    outcome: Outcome


class _Guard:
    def __init__(self, gate: Gate, ask_host: CanUseTool | None, cwd: StrPath) -> None:
        self._gate = gate
        self._ask_host = ask_host
        self._cwd = os.path.abspath(cwd)
        self._judged: dict[str | None, _Judged] = {}

    async def pre_tool_use(self, event: HookInput, _id: str | None, _context: HookContext) -> HookJSONOutput:
        if event["hook_event_name"] != "PreToolUse":
            raise ValueError("the hook is for PreToolUse")
        tool, input, id = event["tool_name"], event["tool_input"], event["tool_use_id"]
        self._cwd = event["cwd"]
        call = Call.from_claude_code(tool, input, self._cwd, id=id, session=event["session_id"])
        outcome = await self._gate.request_async(call)
        self._judged[id] = _Judged(tool, input, outcome)
        if len(self._judged) > _CALLS_KEPT:
            del self._judged[next(iter(self._judged))]
        # An allow would also lift Claude Code's own plan mode, or answer for a tool that only steers.
        if outcome.allowed and (not outcome.verdicts or event.get("permission_mode") == "plan"):
            return {}
        return {
            "hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "allow" if outcome.allowed else "deny",
                "permissionDecisionReason": outcome.reason,
            }
        }

    async def can_use_tool(
        self, tool: str, input: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        judged = self._judged.pop(context.tool_use_id, None)
        if judged is not None and (judged.tool, judged.input) == (tool, input):
            outcome = judged.outcome
        else:
            call = Call.from_claude_code(tool, input, self._cwd, id=context.tool_use_id)
            outcome = await self._gate.request_async(call)
        if not outcome.allowed:
            return PermissionResultDeny(message=outcome.reason)
        if _is_approved_by_owner(outcome):
            return PermissionResultAllow()
        if self._ask_host is not None:
            return await self._ask_host(tool, input, context)
        why = context.decision_reason or tool
        return PermissionResultDeny(
            message=f"Claude Code itself asks about this, and nobody can answer: {why}"
        )


def _is_approved_by_owner(outcome: Outcome) -> bool:
    grounds = (ruling.ground for verdict in outcome.verdicts for ruling in verdict.effects)
    return outcome.cause is Cause.OWNER or "remembered" in grounds
