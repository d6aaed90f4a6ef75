import { translated } from "./errors.js";
import { native, type NativeContext, settings, wrap } from "./native.js";

export interface ContextOptions {
  /** The working directory. A relative one starts from the workspace, which is the default. */
  cwd?: string;
  /** The default is `default`. In a mode that the policy lacks, every request is denied. */
  mode?: string;
  /** The folder that `~` stands for. The default is `$HOME`. */
  home?: string;
  /** The agent's environment, if it is not this process's. */
  variables?: Readonly<Record<string, string | undefined>>;
  /** For the audit log. */
  agent?: string;
  /** For the audit log. */
  session?: string;
}

/** Where and in which mode requests are judged. It keeps look-ups for a second, so use one for many requests. */
export class Context {
  /** @internal */
  readonly native: NativeContext;

  constructor(workspace: string, options: ContextOptions = {}) {
    this.native = translated(() => native.Context.create(JSON.stringify(workspace)).with(settings(options)));
  }

  /** The folder that `./` stands for in a policy. */
  get workspace(): string {
    return this.toJSON().workspace;
  }

  get cwd(): string {
    return this.toJSON().cwd;
  }

  get home(): string | null {
    return this.toJSON().home;
  }

  get mode(): string {
    return this.toJSON().mode;
  }

  /** A copy with these changes. */
  with(options: ContextOptions): Context {
    const changed = translated(() => this.native.with(settings(options)));
    return wrap(Context, changed);
  }

  toJSON(): Pick<Context, "workspace" | "cwd" | "home" | "mode"> {
    return JSON.parse(this.native.json()) as Context;
  }
}

/** @internal */
export function nativeContext(context: Context | string): NativeContext {
  return (context instanceof Context ? context : new Context(context)).native;
}
