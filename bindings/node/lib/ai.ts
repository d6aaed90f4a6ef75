// The Vercel AI SDK's adapter.
//
// A paused run is resumed from its messages alone, perhaps in another process. The SDK then puts each call that the
// owner approved to `toolApproval` again, but not those that they refused, which `onStart` logs.
import type { ModelMessage, ToolApprovalResponse, ToolApprovalStatus } from "ai" with {
  "resolution-mode": "import",
};

import { messageOf } from "./errors.js";
import type { AbortOptions, Gate } from "./gate.js";
import type { Outcome } from "./outcome.js";
import type { CallOptions, Request } from "./request.js";

interface ToolCall {
  readonly toolCallId: string;
  readonly toolName: string;
  readonly input: unknown;
}

export interface ApprovalOptions extends AbortOptions, Omit<CallOptions, "call"> {
  /** `false` has the gate's approver ask the owner while the run waits. By default the run pauses. */
  pause?: boolean;
}

/** Settings for `generateText`, `streamText` and `ToolLoopAgent`. */
export interface Approvals {
  toolApproval: (event: { toolCall: ToolCall; messages: ModelMessage[] }) => Promise<ToolApprovalStatus>;
  /** If you have an `onStart` of your own, call this one from it. */
  onStart: (event: { messages: ModelMessage[] }) => void;
}

/** Puts every tool call to the gate, as a `tool` request. The policy's tool specs say what each tool does. */
export function approvals(gate: Gate, { pause = true, signal, ...shared }: ApprovalOptions = {}): Approvals {
  const optionsFor = (call: ToolCall): CallOptions => ({ ...shared, call: call.toolCallId });

  async function settle(call: ToolCall, messages: ModelMessage[]): Promise<ToolApprovalStatus> {
    const [request, options] = [requestFor(call), optionsFor(call)];
    if (!pause) return statusOf(await gate.requestAsync(request, { ...options, signal }));
    if (answers(messages).some((answer) => answer.approved && answer.call.toolCallId === call.toolCallId)) {
      const outcome = gate.record(request, "once", options);
      // This lets the call run only if the SDK, too, has found the owner's yes.
      return outcome.allowed ? "user-approval" : statusOf(outcome);
    }
    const preview = gate.preview(request, options);
    if (preview.decision === "ask") return { type: "user-approval", reason: preview.reason };
    return statusOf(gate.record(request, null, options));
  }

  return {
    toolApproval: ({ toolCall, messages }) =>
      settle(toolCall, messages).catch((error: unknown) => denied(messageOf(error))),
    onStart: ({ messages }) => {
      for (const { call, approved, reason } of answers(messages)) {
        if (!approved) gate.record(requestFor(call), { no: reason ?? "" }, optionsFor(call));
      }
    },
  };
}

function requestFor(call: ToolCall): Request {
  return { tool: { name: call.toolName, input: call.input } };
}

function statusOf(outcome: Outcome): ToolApprovalStatus {
  return outcome.allowed ? "approved" : denied(outcome.reason);
}

function denied(reason: string): ToolApprovalStatus {
  return { type: "denied", reason: `tollgate: ${reason}` };
}

/** The owner's answers with which a run resumes: those in its last message, for calls that have not ended. */
function answers(messages: ModelMessage[]): (ToolApprovalResponse & { call: ToolCall })[] {
  const last = messages.at(-1);
  if (last?.role !== "tool") return [];
  const calls = new Map<string, ToolCall>();
  const askedCalls = new Map<string, ToolCall | undefined>();
  for (const { role, content } of messages) {
    if (role !== "assistant" || typeof content === "string") continue;
    for (const part of content) {
      if (part.type === "tool-call") calls.set(part.toolCallId, part);
      if (part.type === "tool-approval-request" && !part.isAutomatic) {
        askedCalls.set(part.approvalId, calls.get(part.toolCallId));
      }
    }
  }
  // A chat's messages bring this result along with the owner's no.
  const results = last.content.filter((part) => part.type === "tool-result");
  const ended = results
    .filter(({ output }) => output.type !== "execution-denied")
    .map((result) => result.toolCallId);
  return last.content.flatMap((part) => {
    if (part.type !== "tool-approval-response") return [];
    const call = askedCalls.get(part.approvalId);
    return call && !ended.includes(call.toolCallId) ? [{ ...part, call }] : [];
  });
}
