import { Asking } from "./asking.js";
import {
  type Answer,
  type Approval,
  type Approver,
  type Card,
  nameAndMessage,
  type Preview,
} from "./card.js";
import { type Command, executable } from "./confinement.js";
import { Context, nativeContext } from "./context.js";
import { messageOf, TollgateError, translated } from "./errors.js";
import { native, type NativeGate, type NativePending, settings, wrap } from "./native.js";
import type { PermissionOptions } from "./options.js";
import { Outcome } from "./outcome.js";
import { Policy } from "./policy.js";
import {
  type CallOptions,
  type Details,
  type Operation,
  type Request,
  spell,
  type Spelling,
} from "./request.js";
import { LazyVerdict, type Verdict } from "./verdict.js";

export interface GateOptions {
  /** Asks the owner. The default is a prompt on the controlling terminal, without which a question denies. */
  approver?: Approver;
  /** Denies a request whose card has had no answer for this long. The default is to wait for ever. */
  timeoutMs?: number;
  /** Where "always" is kept: a file outside the workspace, or `true` for the command line's. */
  memory?: string | boolean;
  /** The audit log. While it cannot be written, every request is denied. */
  audit?: string;
  /** Declares that you run every command as `Gate.command` gives it. */
  confine?: boolean;
  /** Gets what the owner should know, such as that the memory is damaged. The default is `console.error`. */
  onNotice?: (notice: string) => void;
}

export interface AbortOptions {
  /** Withdraws the card, which denies the request with the cause `cancelled`. */
  signal?: AbortSignal;
}

/** Decides an agent's requests, and asks its owner about those that the policy leaves open. */
export class Gate {
  readonly #confines: boolean;
  readonly #native: NativeGate;
  readonly #asking: Asking;
  readonly #onNotice: (notice: string) => void;

  /** `context` may be just the workspace. */
  constructor(policy: Policy, context: Context | string, options?: GateOptions);
  /** @internal */
  constructor(permissions: PermissionOptions, context: Context | string, options: GateOptions);
  constructor(rules: Policy | PermissionOptions, context: Context | string, options: GateOptions = {}) {
    const { approver, confine = false, onNotice = printNotice } = options;
    if (typeof confine !== "boolean") throw new TollgateError("invalid_input", "`confine` must be a boolean");
    const binary = confine ? executable : undefined;
    this.#confines = confine;
    this.#onNotice = onNotice;
    this.#asking = new Asking(approver, options.timeoutMs !== undefined);
    this.#native = translated(() => {
      const rest = settings(options, "approver", "confine", "onNotice");
      return native.Gate.create(rules.native, nativeContext(context), rest, Boolean(approver), binary);
    });
    this.#passOnNotices();
  }

  /** The policy in force, which also guards the gate's own files. */
  get policy(): Policy {
    return wrap(Policy, this.#native.policy());
  }

  /** Where requests are judged, with the current mode. */
  get context(): Context {
    return wrap(Context, this.#native.context());
  }

  /** Puts another policy in force. Approvals stay, and a waiting request that it denies is denied. */
  setPolicy(policy: Policy): void {
    this.#use((gate) => {
      gate.setPolicy(policy.native);
    });
  }

  /** Changes the mode. A waiting request that the new mode denies is denied, whatever its answer. */
  setMode(mode: string): void {
    this.#use((gate) => {
      gate.setMode(mode);
    });
  }

  /** Judges by the policy and remembered approvals, and logs the verdict. It never asks. */
  check(request: Request, options?: CallOptions): Verdict {
    return new LazyVerdict(this.#use((gate) => gate.check(JSON.stringify(spell(request, options)))));
  }

  /**
   * Judges, asks the owner if need be, and blocks until there is an outcome. Several requests stand or fall together,
   * on one card. An approver that gives a promise denies.
   */
  request(requests: Request | readonly Request[], options?: CallOptions): Outcome {
    return this.#settle(this.#submit(spell(requests, options)));
  }

  /** The same without blocking while the owner thinks. */
  async requestAsync(
    requests: Request | readonly Request[],
    options: CallOptions & AbortOptions = {},
  ): Promise<Outcome> {
    const { signal, ...rest } = options;
    return this.submitAsync(spell(requests, rest), signal);
  }

  /**
   * `request` for an operation and its details. Keys that the operation does not read pass through to the card. What
   * cannot be read is denied, with a notice.
   */
  requestPermission(operation: Operation, details: Details): boolean {
    const pending = this.#submitOperation(operation, details);
    return pending !== undefined && this.#settle(pending).allowed;
  }

  /** The same without blocking while the owner thinks. */
  async requestPermissionAsync(
    operation: Operation,
    details: Details,
    options: AbortOptions = {},
  ): Promise<boolean> {
    const pending = this.#submitOperation(operation, details);
    return pending !== undefined && (await this.#settleAsync(pending, options.signal)).allowed;
  }

  /** For a host that asks the owner itself: judges, but asks nobody and logs nothing. */
  preview(requests: Request | readonly Request[], options?: CallOptions): Preview {
    return JSON.parse(this.#use((gate) => gate.preview(JSON.stringify(spell(requests, options))))) as Preview;
  }

  /**
   * Settles and logs a call with the answer that the host got itself, or with `null` if it asked nobody. The call is
   * judged afresh, so go ahead only if the outcome allows.
   */
  record(requests: Request | readonly Request[], answer: Answer | null, options?: CallOptions): Outcome {
    const [name, message] = answer === null ? [] : nameAndMessage(answer);
    const outcome = this.#use((gate) => gate.record(JSON.stringify(spell(requests, options)), name, message));
    this.#asking.poll();
    return new Outcome(outcome);
  }

  /** The cards that have no answer yet, the oldest first. */
  waiting(): Card[] {
    return JSON.parse(this.#native.waiting()) as Card[];
  }

  /** Answers a waiting card in the approver's place. Only the first answer counts. */
  answer(card: number, answer: Answer): void {
    this.#use((gate) => {
      gate.answer(JSON.stringify(card), ...nameAndMessage(answer));
    });
    this.#asking.poll();
  }

  /** Withdraws a waiting card, which denies its request. */
  cancel(card: number): void {
    this.#use((gate) => {
      gate.cancel(JSON.stringify(card));
    });
    this.#asking.poll();
  }

  /** What the owner has approved in the workspace, for good or for the session. */
  approvals(): Approval[] {
    return JSON.parse(this.#use((gate) => gate.approvals())) as Approval[];
  }

  /** Takes an approval back, from the session and the memory alike. */
  revoke(id: string): void {
    this.#use((gate) => {
      gate.revoke(id);
    });
  }

  /**
   * What runs a command that the outcome allows, confined if its verdict says so. It holds the plan for the disk as it
   * is now, so spawn it at once, and once.
   */
  command(request: Request, outcome: Outcome): Command {
    return JSON.parse(this.#use((gate) => gate.command(JSON.stringify(request), outcome.native))) as Command;
  }

  /**
   * For callers that never use `command`, so that what was allowed confined would run unconfined.
   * @internal
   */
  refuseIfConfining(caller: string): void {
    if (this.#confines) {
      throw new TollgateError("invalid_input", `${caller} cannot confine a command: use request and command`);
    }
  }

  /** @internal */
  submitAsync(call: Spelling, signal?: AbortSignal): Promise<Outcome> {
    return this.#settleAsync(this.#submit(call), signal);
  }

  #submit(call: Spelling): NativePending {
    return this.#use((gate) => gate.submit(JSON.stringify(call)));
  }

  #submitOperation(name: string, details: Details): NativePending | undefined {
    if (name === "run_terminal_command") this.refuseIfConfining("requestPermission");
    try {
      return this.#submit({ operation: { name, details } });
    } catch (error) {
      this.#tell(`a request was denied, since it cannot be read: ${messageOf(error)}`);
      return undefined;
    }
  }

  #settle(pending: NativePending): Outcome {
    const outcome = this.#use(() => this.#asking.wait(pending));
    this.#asking.poll();
    return new Outcome(outcome);
  }

  async #settleAsync(pending: NativePending, signal?: AbortSignal): Promise<Outcome> {
    const outcome = await this.#asking.waitAsync(pending, signal);
    this.#passOnNotices();
    return new Outcome(outcome);
  }

  #use<T>(work: (gate: NativeGate) => T): T {
    try {
      return translated(() => work(this.#native));
    } finally {
      this.#passOnNotices();
    }
  }

  #passOnNotices(): void {
    for (let notice = this.#native.nextNotice(); notice !== null; notice = this.#native.nextNotice()) {
      this.#tell(notice);
    }
  }

  #tell(notice: string): void {
    try {
      this.#onNotice(notice);
    } catch {
      // A notice decides nothing, and the request may be logged already.
    }
  }
}

function printNotice(notice: string): void {
  console.error("tollgate: %s", notice);
}
