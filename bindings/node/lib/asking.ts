// A call's way from its card to its outcome.
//
// The native gate decides how a card ends, and never calls JavaScript. So waiting calls are polled: at once after
// JavaScript has ended a card, and on a timer where one of Rust's threads can, for the terminal or a timeout.
import { type Approver, type Card, isThenable, nameAndMessage } from "./card.js";
import { messageOf } from "./errors.js";
import type { NativeOutcome, NativePending } from "./native.js";

const POLL_EVERY_MS = 20;

export class Asking {
  /** Without one, Rust prompts on the terminal. */
  readonly #approver: Approver | undefined;
  readonly #hasTimeout: boolean;
  readonly #polls = new Set<() => void>();

  constructor(approver: Approver | undefined, hasTimeout: boolean) {
    this.#approver = approver;
    this.#hasTimeout = hasTimeout;
  }

  /** One answer can cover other cards, so every waiting call is polled. */
  poll(): void {
    for (const poll of this.#polls) poll();
  }

  wait(pending: NativePending): NativeOutcome {
    const card = waitingCard(pending);
    if (!card || !this.#approver) return pending.wait();
    const ended = new AbortController();
    try {
      const answer = this.#approver(card, { signal: ended.signal });
      if (isThenable(answer)) {
        answer.then(undefined, () => undefined);
        throw new Error(
          "the callback gave a promise, for which only the methods that end in `Async` can wait",
        );
      }
      pending.answer(...nameAndMessage(answer));
    } catch (error) {
      pending.fail(messageOf(error));
    }
    ended.abort();
    return pending.wait();
  }

  waitAsync(pending: NativePending, signal?: AbortSignal): NativeOutcome | Promise<NativeOutcome> {
    const card = waitingCard(pending);
    if (!card) return pending.wait();
    return new Promise((resolve) => {
      const ended = new AbortController();
      const poll = (): void => {
        const outcome = pending.poll();
        if (!outcome) return;
        this.#polls.delete(poll);
        clearInterval(timer);
        signal?.removeEventListener("abort", cancel);
        resolve(outcome);
        ended.abort();
      };
      const cancel = (): void => {
        pending.cancel();
        poll();
      };
      const timer = !this.#approver || this.#hasTimeout ? setInterval(poll, POLL_EVERY_MS) : undefined;
      // Only a prompt on the terminal keeps the process alive, as any reading of input does.
      if (this.#approver) timer?.unref();
      this.#polls.add(poll);
      signal?.addEventListener("abort", cancel);
      if (signal?.aborted) cancel();
      else if (this.#approver) void this.#ask(this.#approver, pending, card, ended.signal);
    });
  }

  async #ask(approver: Approver, pending: NativePending, card: Card, signal: AbortSignal): Promise<void> {
    try {
      pending.answer(...nameAndMessage(await approver(card, { signal })));
    } catch (error) {
      pending.fail(messageOf(error));
    }
    this.poll();
  }
}

function waitingCard(pending: NativePending): Card | undefined {
  const card = pending.card();
  return card === null ? undefined : (JSON.parse(card) as Card);
}
