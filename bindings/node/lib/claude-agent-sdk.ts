// The Claude Agent SDK's adapter.
//
// A `PreToolUse` hook settles each call, and asks the owner too. `canUseTool` alone would not do: reads never reach it,
// nor does what a rule or mode of Claude Code's allows. Nor would a hook's "ask", which Claude Code can forget.
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";

import type {
  CanUseTool,
  HookCallback,
  HookCallbackMatcher,
  HookJSONOutput,
  Options,
} from "@anthropic-ai/claude-agent-sdk" with { "resolution-mode": "import" };

import { messageOf } from "./errors.js";
import type { Gate } from "./gate.js";
import type { Outcome } from "./outcome.js";

/** In seconds, the most that a timer takes. How long the owner may think is for the gate's `timeoutMs` to say. */
const HOOK_TIMEOUT = Math.floor(2 ** 31 / 1000) - 60;
/** `canUseTool` follows its hook closely, or never. A call that has been forgotten is judged again. */
const CALLS_KEPT = 256;

/**
 * A copy of the options for `query`, with which the gate judges every tool call. Your own hooks stay. Your own
 * `canUseTool` gets what the gate allows and Claude Code still asks about, such as `AskUserQuestion`; without one,
 * that is denied. Without a `cwd`, the agent starts in the gate's.
 */
export function guardOptions(gate: Gate, options: Options = {}): Options {
  gate.refuseIfConfining("guardOptions");
  const start = resolve(options.cwd ?? gate.context.cwd);
  const judged = new Map<string, { input: unknown; outcome: Outcome }>();
  let latest: { cwd: string; session_id?: string } = { cwd: start };

  async function judge(tool: string, input: unknown, call: string, signal: AbortSignal): Promise<Outcome> {
    const caller = { agent: "claude", session: latest.session_id, call };
    const outcome = await gate.submitAsync({ claudeCode: { tool, input, cwd: latest.cwd, caller } }, signal);
    judged.set(call, { input, outcome });
    for (const old of [...judged.keys()].slice(0, -CALLS_KEPT)) judged.delete(old);
    return outcome;
  }

  const preToolUse: HookCallback = async (event, _id, { signal }) => {
    if (event.hook_event_name !== "PreToolUse") return {};
    latest = event;
    try {
      const outcome = await judge(event.tool_name, event.tool_input, event.tool_use_id, signal);
      if (!outcome.allowed) return decision("deny", outcome.reason);
      // An allow would lift the plan mode, or answer a question that is meant for the user.
      const isLeftToClaude = event.permission_mode === "plan" || outcome.verdicts.length === 0;
      return isLeftToClaude ? {} : decision("allow", outcome.reason);
    } catch (error) {
      return decision("deny", messageOf(error));
    }
  };

  const canUseTool: CanUseTool = async (tool, input, question) => {
    const known = judged.get(question.toolUseID);
    // Another hook may have rewritten the input.
    const isSame = known && isDeepStrictEqual(known.input, input);
    const outcome = isSame ? known.outcome : await judge(tool, input, question.toolUseID, question.signal);
    if (!outcome.allowed) return { behavior: "deny", message: `tollgate: ${outcome.reason}` };
    if (isApprovedByOwner(outcome)) return { behavior: "allow", updatedInput: input };
    if (options.canUseTool) return options.canUseTool(tool, input, question);
    const why = question.decisionReason ?? tool;
    return { behavior: "deny", message: `Claude Code itself asks about this, and nobody can answer: ${why}` };
  };

  const matcher: HookCallbackMatcher = { hooks: [preToolUse], timeout: HOOK_TIMEOUT, onFailure: "block" };
  const PreToolUse = [...(options.hooks?.PreToolUse ?? []), matcher];
  return { ...options, cwd: start, canUseTool, hooks: { ...options.hooks, PreToolUse } };
}

function isApprovedByOwner({ cause, verdicts }: Outcome): boolean {
  return (
    cause === "owner" || verdicts.some(({ effects }) => effects.some(({ ground }) => ground === "remembered"))
  );
}

function decision(permissionDecision: "allow" | "deny", reason: string): HookJSONOutput {
  const permissionDecisionReason = `tollgate: ${reason}`;
  return {
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
  };
}
