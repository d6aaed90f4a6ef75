import { inspect } from "node:util";

import type { NativeOutcome } from "./native.js";
import type { Verdict } from "./verdict.js";

/** What settled a request. `covered` is the owner's "session" or "always" on another card. */
export type Cause =
  "policy" | "owner" | "covered" | "timeout" | "cancelled" | "approver_failed" | "unanswered" | "error";

/** An outcome as `tollgate serve` sends it. */
export type OutcomeJson = Pick<Outcome, "decision" | "cause" | "reason" | "answer" | "call" | "verdicts">;

/** How a request ended: allowed or denied, never left open. */
export class Outcome {
  /** Whether the agent may go ahead. */
  readonly allowed: boolean;
  /** @internal */
  readonly native: NativeOutcome;
  #whole?: OutcomeJson;

  /** @internal */
  constructor(outcome: NativeOutcome) {
    this.allowed = outcome.isAllowed();
    this.native = outcome;
  }

  get decision(): "allow" | "deny" {
    return this.allowed ? "allow" : "deny";
  }

  get cause(): Cause {
    return this.toJSON().cause;
  }

  /** One line for the agent that says why, with the owner's message if there is one. */
  get reason(): string {
    return this.toJSON().reason;
  }

  /** What the owner said, if they were asked and answered. */
  get answer(): "once" | "session" | "always" | "no" | null {
    return this.toJSON().answer;
  }

  /** The host's id for the call. */
  get call(): string | null {
    return this.toJSON().call;
  }

  /** What the policy and remembered approvals said of each request. */
  get verdicts(): readonly Verdict[] {
    return this.toJSON().verdicts;
  }

  toJSON(): OutcomeJson {
    return (this.#whole ??= JSON.parse(this.native.json()) as OutcomeJson);
  }

  /** @internal */
  [inspect.custom](): OutcomeJson {
    return this.toJSON();
  }
}
