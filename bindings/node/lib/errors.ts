import { inspect } from "node:util";

import type { Span } from "./verdict.js";

export type ErrorCode =
  | "invalid_input"
  | "unknown_mode"
  | "not_waiting"
  | "unknown_approval"
  | "policy"
  | "file"
  | "confinement"
  | "other";

/** Whatever this package throws. */
export class TollgateError extends Error {
  override name = "TollgateError";

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** One thing that is wrong with a policy. One of a file as a whole has no line, column or span. */
export interface PolicyFault {
  /** The file, or `policy` for a text. */
  readonly file: string;
  /** Counted from 1. */
  readonly line: number | null;
  /** In code points, counted from 1. */
  readonly column: number | null;
  readonly span: Span | null;
  readonly message: string;
  /** How to mend it. */
  readonly help: string | null;
}

/** A policy cannot be compiled or loaded. */
export class PolicyError extends TollgateError {
  override name = "PolicyError";

  constructor(
    message: string,
    readonly faults: readonly PolicyFault[],
  ) {
    super("policy", message);
  }
}

/** @internal */
export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : error;
  return typeof message === "string" ? message : inspect(message);
}

/**
 * Runs code that hands the user's values to the native module, and gives its errors their types.
 * @internal
 */
export function translated<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof TollgateError) throw error;
    const text = messageOf(error);
    // Any other is about an argument: it is of the wrong type, or has no JSON form.
    if (!text.startsWith('{"code":')) throw new TollgateError("invalid_input", text);
    const { code, message, faults } = JSON.parse(text) as PolicyError;
    throw code === "policy" ? new PolicyError(message, faults) : new TollgateError(code, message);
  }
}
