// The native module, which `src/` defines. A `Json` is what `JSON.stringify` gives or `JSON.parse` takes.

type Json = string;

export interface NativePolicy {
  modes(): string[];
  hash(): string;
  decide(request: Json, context: NativeContext): NativeVerdict;
  plan(context: NativeContext): Json;
}

export interface NativeContext {
  with(settings: Json): NativeContext;
  json(): Json;
}

export interface NativeVerdict {
  decision(): "allow" | "ask" | "deny";
  json(): Json;
}

export interface NativePermissionOptions {
  policyText(): string;
  policy(): NativePolicy;
}

export interface NativeGate {
  nextNotice(): string | null;
  policy(): NativePolicy;
  setPolicy(policy: NativePolicy): void;
  context(): NativeContext;
  setMode(mode: string): void;
  check(call: Json): NativeVerdict;
  submit(call: Json): NativePending;
  preview(call: Json): Json;
  record(call: Json, answer?: string, message?: string): NativeOutcome;
  waiting(): Json;
  answer(card: Json, answer: string, message?: string): void;
  cancel(card: Json): void;
  approvals(): Json;
  revoke(id: string): void;
  command(request: Json, outcome: NativeOutcome): Json;
}

export interface NativePending {
  card(): Json | null;
  answer(answer: string, message?: string): void;
  cancel(): void;
  fail(why: string): void;
  poll(): NativeOutcome | null;
  wait(): NativeOutcome;
}

export interface NativeOutcome {
  isAllowed(): boolean;
  json(): Json;
}

interface Native {
  Policy: {
    build(settings: Json, artifact?: Uint8Array): NativePolicy;
    discover(cwd: Json, settings: Json): [NativePolicy, NativeContext, string[]];
  };
  Context: { create(workspace: Json): NativeContext };
  PermissionOptions: { create(settings: Json): NativePermissionOptions };
  Gate: {
    create(
      rules: NativePolicy | NativePermissionOptions,
      context: NativeContext,
      settings: Json,
      hasApprover: boolean,
      confining?: string,
    ): NativeGate;
  };
  probe(tollgate: string): void;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports -- Only `require` loads a native module.
export const native = require("./tollgate.node") as Native;

/** An object of options as JSON, without the keys that the caller reads itself. */
export function settings<T>(options: T, ...read: (keyof T)[]): Json {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TypeError("the options must be an object");
  }
  const rest = Object.entries(options).filter(([key]) => !read.includes(key as keyof T));
  // A function keeps its key, so that a misspelt callback is an error.
  return JSON.stringify(Object.fromEntries(rest), (_key, value: unknown) =>
    typeof value === "function" ? {} : value,
  );
}

/** An instance of a public class around a value that the native module made. */
export function wrap<T extends { native: unknown }>(type: { prototype: T }, value: T["native"]): T {
  return Object.assign(Object.create(type.prototype) as T, { native: value });
}
