import { type Answer, type Approver, type Card, type CardItem, isThenable } from "./card.js";
import type { Context } from "./context.js";
import { translated } from "./errors.js";
import { Gate, type GateOptions } from "./gate.js";
import { native, type NativePermissionOptions, settings, wrap } from "./native.js";
import { Policy } from "./policy.js";
import type { Details, Operation } from "./request.js";

/** What the owner says. */
export const PermissionStatus = {
  DENIED: "no",
  GRANTED: "once",
  /** Yes, and the rules in the card's `always` hold for as long as the gate lives. */
  SESSION: "session",
  /** Yes, and those rules are saved for this workspace. */
  ALWAYS: "always",
} as const;
export type PermissionStatus = (typeof PermissionStatus)[keyof typeof PermissionStatus];

/** From the one that grants least. */
const STATUSES = Object.values(PermissionStatus);

/** One request that the owner is asked about. */
export interface PermissionRequest {
  readonly operation: Operation;
  /** The operation's arguments, such as `command` or `target_file`, and the host's other details. */
  readonly details: Details;
  readonly card: Card;
  /** Aborts when the card has ended, so that a dialog can close. */
  readonly signal: AbortSignal;
}

/** If it throws, rejects or gives no `PermissionStatus`, the request is denied. */
export type PermissionCallback = (
  request: PermissionRequest,
) => PermissionStatus | PromiseLike<PermissionStatus>;

export interface PermissionSettings {
  /** Off, the default: reads pass, and the rest is asked. On: it is granted, subject to the other options. */
  yoloMode?: boolean;
  /** The notice that is given once, when yolo mode starts. */
  yoloPrompt?: string;
  /** The commands granted in yolo mode. Empty grants all. */
  commandAllowlist?: readonly string[];
  /** The commands denied in every mode. An entry matches by meaning: `rm -rf` also denies `ls && rm -f -r x`. */
  commandDenylist?: readonly string[];
  /** On, the default: deleting is asked even in yolo mode. */
  deleteFileProtection?: boolean;
  /** The default is a prompt on the controlling terminal. */
  permissionCallback?: PermissionCallback;
}

/** Settings that compile to a policy, on top of the starter policy. */
export class PermissionOptions {
  /** @internal */
  readonly native: NativePermissionOptions;
  readonly #callback: PermissionCallback | undefined;

  constructor(options: PermissionSettings = {}) {
    this.native = translated(() => native.PermissionOptions.create(settings(options, "permissionCallback")));
    this.#callback = options.permissionCallback;
  }

  /** A gate for a workspace or a context. An `approver` among the options takes the place of the callback. */
  gate(context: Context | string, options: GateOptions = {}): Gate {
    const approver = options.approver ?? (this.#callback && approverFor(this.#callback));
    return new Gate(this, context, { ...options, approver });
  }

  /** The policy, as `Gate.setPolicy` takes it. */
  policy(): Policy {
    const policy = translated(() => this.native.policy());
    return wrap(Policy, policy);
  }

  /** The same as text, without the starter policy. */
  policyText(): string {
    return translated(() => this.native.policyText());
  }
}

/** The callback sees one request at a time, so the card's answer is the least that it grants those that are asked. */
function approverFor(callback: PermissionCallback): Approver {
  return (card, { signal }) => {
    const askAll = ([item, ...rest]: CardItem[], least: PermissionStatus): Answer | PromiseLike<Answer> => {
      if (signal.aborted) return "no";
      if (!item || least === PermissionStatus.DENIED) return least;
      const goOn = (status: PermissionStatus): Answer | PromiseLike<Answer> => {
        if (!STATUSES.includes(status)) throw new Error("the callback gave no PermissionStatus");
        return askAll(rest, STATUSES.indexOf(status) < STATUSES.indexOf(least) ? status : least);
      };
      const details = { ...card.details, ...item.arguments };
      const status = callback({ operation: item.operation, details, card, signal });
      return isThenable(status) ? status.then(goOn) : goOn(status);
    };
    const asked = card.items.filter((item) => item.verdict.decision === "ask");
    return askAll(asked, PermissionStatus.ALWAYS);
  };
}
