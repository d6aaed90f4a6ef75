/**
 * Something that an agent wants to do, in the form that `tollgate serve` takes. A path may be relative to the
 * working directory, or start with `~/`.
 */
export type Request =
  | { command: string }
  | { argv: readonly string[] }
  | { read: string }
  | { list: string }
  | { create: string }
  | { edit: string }
  | { delete: string }
  | { search: { path: string; glob?: string | null } }
  | { grep: { path: string; glob?: string | null } }
  | { move: { from: string; to: string } }
  | { fetch: string }
  | { tool: { name: string; input: unknown } };

/** The kinds of request, by the names that cards and `requestPermission` use. */
export type Operation =
  | "run_terminal_command"
  | "read_file"
  | "create_file"
  | "edit_file"
  | "move_file"
  | "delete_file"
  | "fetch"
  | "tool";

/** Named values that have a JSON form. */
export type Details = Readonly<Record<string, unknown>>;

/** What goes with the requests of one tool call. */
export interface CallOptions {
  /** For the owner to see, such as an edit's diff. They decide nothing, and are never stored. */
  details?: Details;
  /** The host's id for the call, which the card and the audit log bear. */
  call?: string;
  session?: string;
  agent?: string;
  /** In place of the gate's. A relative one starts from the workspace. */
  cwd?: string;
  /** In place of the gate's. */
  mode?: string;
}

/**
 * A call as the native module's `Spelling` reads it.
 * @internal
 */
export type Spelling =
  | { call: CallOptions & { requests: unknown[] } }
  | { operation: { name: string; details: Details } }
  | { claudeCode: { tool: string; input: unknown; cwd: string; caller: CallOptions } };

/** @internal */
export function spell(requests: Request | readonly Request[], options?: CallOptions): Spelling {
  return { call: { ...options, requests: Array.isArray(requests) ? requests : [requests] } };
}
