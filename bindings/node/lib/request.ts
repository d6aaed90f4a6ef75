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
