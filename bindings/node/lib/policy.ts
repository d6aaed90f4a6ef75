import type { Plan } from "./confinement.js";
import { Context, nativeContext } from "./context.js";
import { translated } from "./errors.js";
import { native, type NativePolicy, settings, wrap } from "./native.js";
import type { Request } from "./request.js";
import { LazyVerdict, type Verdict } from "./verdict.js";

/** The layers on top of the built-in specs and modes, in their order. None can loosen an earlier one. */
export interface PolicyOptions {
  /** `false` leaves out the starter policy, which fences the usual credentials. */
  starter?: boolean;
  /** What `tollgate compile` wrote. */
  artifact?: Uint8Array;
  /** Policy files and artifacts, which the policy also guards. */
  files?: readonly string[];
  /** Policy text, which cannot import. */
  text?: string;
  /** Files and folders that are never changed unasked, such as the host's own code. */
  guard?: readonly string[];
}

export interface DiscoveryOptions {
  /** The default is the enclosing repository, else the working directory. */
  workspace?: string;
  /** In place of the user's and the projects' layers. */
  files?: readonly string[];
  /** `false` leaves out the starter policy. */
  starter?: boolean;
}

export interface Discovered {
  readonly policy: Policy;
  readonly context: Context;
  /** What the owner should know: what was left out for lack of trust, and why. */
  readonly notices: readonly string[];
}

/** A compiled policy. It never changes. */
export class Policy {
  /** @internal */
  readonly native: NativePolicy;

  /** @throws {PolicyError} If a layer cannot be read or does not compile. */
  constructor(options: PolicyOptions = {}) {
    this.native = translated(() => native.Policy.build(settings(options, "artifact"), options.artifact));
  }

  /** Loads what tollgate's hook would for an agent in `cwd`: the organisation's, user's and project's layers. */
  static discover(cwd: string, options: DiscoveryOptions = {}): Discovered {
    const found = translated(() => native.Policy.discover(JSON.stringify(cwd), settings(options)));
    const [policy, context, notices] = found;
    return { policy: wrap(Policy, policy), context: wrap(Context, context), notices };
  }

  get modes(): string[] {
    return this.native.modes();
  }

  /** What the audit log knows it by. It covers the built-in rules too. */
  get hash(): string {
    return this.native.hash();
  }

  /** Judges a request in a context or a workspace, with no memory, log or question. */
  decide(request: Request, context: Context | string): Verdict {
    return new LazyVerdict(
      translated(() => this.native.decide(JSON.stringify(request), nativeContext(context))),
    );
  }

  /** What a confined command, of which nothing is known, could touch. */
  plan(context: Context | string): Plan {
    return JSON.parse(translated(() => this.native.plan(nativeContext(context)))) as Plan;
  }
}
