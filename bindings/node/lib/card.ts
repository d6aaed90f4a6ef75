import { TollgateError } from "./errors.js";
import type { Details, Operation, Request } from "./request.js";
import type { Decision, Verdict } from "./verdict.js";

/** A question for the owner. */
export interface Card {
  /** Its number in its gate. A preview's card has 0. */
  readonly id: number;
  /** The requests that one answer decides. */
  readonly items: readonly CardItem[];
  /** The host's details, as it gave them. They are not escaped. */
  readonly details: Details;
  readonly call: string | null;
  readonly session: string | null;
  readonly agent: string | null;
  readonly cwd: string;
  /** One line that says why the owner is asked. */
  readonly reason: string;
  /** The rules that "session" and "always" would keep. If there are none, both mean once. */
  readonly always: readonly string[];
  /** All of it as the terminal prompt shows it, safe to print. */
  readonly text: string;
}

export interface CardItem {
  readonly operation: Operation;
  /** The command, path, URL or tool call, on one line that is safe to print. */
  readonly details: string;
  /** The request under the keys that `requestPermission` takes. */
  readonly arguments: Details;
  readonly request: Request;
  readonly verdict: Verdict;
}

/** What the owner says. `{ no }` has a message for the agent. */
export type Answer = "once" | "session" | "always" | "no" | { no: string };

/**
 * Asks the owner. If it throws, rejects or gives no `Answer`, the request is denied. `signal` aborts when the card
 * has ended, so that a dialog can close.
 */
export type Approver = (card: Card, options: { signal: AbortSignal }) => Answer | PromiseLike<Answer>;

/** What a gate would do with a call now. It allows nothing: only an `Outcome` does. */
export interface Preview {
  readonly decision: Decision;
  readonly reason: string;
  readonly verdicts: readonly Verdict[];
  /** What to show the owner, if the decision is ask. */
  readonly card: Card | null;
}

/** A rule that the owner's "session" or "always" has left in force. */
export interface Approval {
  readonly id: string;
  readonly rule: string;
  readonly workspace: string;
  /** Whether it is in the memory, and so outlasts the gate. */
  readonly saved: boolean;
}

/** @internal */
export function nameAndMessage(answer: unknown): [name: string, message?: string] {
  if (typeof answer === "string") return [answer];
  if (typeof answer === "object" && answer !== null && "no" in answer && typeof answer.no === "string") {
    return ["no", answer.no];
  }
  throw new TollgateError(
    "invalid_input",
    'an answer is "once", "session", "always", "no" or { no: message }',
  );
}

/** @internal */
export function isThenable<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  return typeof (value as Partial<PromiseLike<T>> | undefined)?.then === "function";
}
