import { inspect } from "node:util";

import type { NativeVerdict } from "./native.js";

export type Decision = "allow" | "ask" | "deny";

/** What kind of thing decided. */
export type Ground = "rule" | "maybe" | "read_only" | "opaque" | "otherwise" | "remembered" | "error";

/** A range of a text's bytes in UTF-8. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A fence or rule, and where it stands. */
export interface Rule {
  readonly file: string;
  readonly line: number;
  readonly text: string;
  readonly because: string | null;
}

/** The decision on one thing that a request does. */
export interface Ruling {
  /** Such as `read`, `write` or `network`; `run` for a call as a whole. */
  readonly effect: string;
  /** The path, host, variable, tool or program, with `…` for what is not known. */
  readonly target: string | null;
  /** The part of the command, path or URL that causes it. */
  readonly span: Span;
  readonly decision: Decision;
  readonly ground: Ground;
  readonly rule: Rule | null;
}

/** The answer to a request: the strictest of the rulings on its effects. */
export interface Verdict {
  readonly decision: Decision;
  /** One line that says why, safe to print. */
  readonly reason: string;
  readonly mode: string;
  /** Whether an allow holds only for the command as `Gate.command` gives it. */
  readonly confined: boolean;
  /** `null` if the request has no effect. */
  readonly ground: Ground | null;
  readonly rule: Rule | null;
  readonly effects: readonly Ruling[];
}

/**
 * Most callers read only the decision, so the rest crosses from Rust when it is first wanted.
 * @internal
 */
export class LazyVerdict implements Verdict {
  readonly decision: Decision;
  readonly #native: NativeVerdict;
  #whole?: Verdict;

  constructor(verdict: NativeVerdict) {
    this.decision = verdict.decision();
    this.#native = verdict;
  }

  get reason(): string {
    return this.toJSON().reason;
  }

  get mode(): string {
    return this.toJSON().mode;
  }

  get confined(): boolean {
    return this.toJSON().confined;
  }

  get ground(): Ground | null {
    return this.toJSON().ground;
  }

  get rule(): Rule | null {
    return this.toJSON().rule;
  }

  get effects(): readonly Ruling[] {
    return this.toJSON().effects;
  }

  toJSON(): Verdict {
    return (this.#whole ??= JSON.parse(this.#native.json()) as Verdict);
  }

  [inspect.custom](): Verdict {
    return this.toJSON();
  }
}
