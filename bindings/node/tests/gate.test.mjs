import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Policy } from "tollgate-policy";

import { never, world } from "./world.mjs";

const MAKE = { command: "make all" };
const summary = ({ allowed, cause, answer }) => [allowed, cause, answer];

test("the policy settles what it can, and the owner the rest", () => {
  const { gate, lines } = world();
  const cards = [];
  const asking = gate({ approver: (card) => (cards.push(card), { no: "use just" }) });
  assert.deepEqual(summary(asking.request({ command: "ls" })), [true, "policy", null]);
  assert.deepEqual(summary(asking.request({ read: "secrets/key.txt" })), [false, "policy", null]);
  const outcome = asking.request({ edit: "a" }, { call: "c1", details: { diff: "-hi\n+\x1b[2J" } });
  assert.deepEqual(
    [...summary(outcome), outcome.decision, outcome.call],
    [false, "owner", "no", "deny", "c1"],
  );
  assert.match(outcome.reason, /use just/);
  assert.equal(cards.length, 1);
  assert.deepEqual([cards[0].call, cards[0].details.diff], ["c1", "-hi\n+\x1b[2J"]);
  assert.ok(cards[0].text.includes("-hi") && !cards[0].text.includes("\x1b"));
  assert.equal(asking.check(MAKE).decision, "ask");
  assert.deepEqual(
    lines().map((line) => line.outcome),
    ["allow", "deny", "deny", null],
  );
});

test("an approver that fails denies", async () => {
  const { gate } = world();
  const throwing = (value) => () => {
    throw value;
  };
  const approvers = [new Error("broken"), undefined, Object.create(null), Symbol("s")].map(throwing);
  for (const approver of [
    ...approvers,
    () => true,
    () => undefined,
    () => "yes",
    () => ({ no: 1 }),
    "once",
  ]) {
    assert.deepEqual(summary(gate({ approver }).request(MAKE)), [false, "approver_failed", null]);
    const rejecting = gate({ approver: async () => approver() });
    assert.deepEqual(summary(await rejecting.requestAsync(MAKE)), [false, "approver_failed", null]);
    assert.match(rejecting.request(MAKE).reason, /`Async`/);
  }
  assert.match(gate({ approver: approvers[0] }).request(MAKE).reason, /broken/);
  assert.match((await gate().requestAsync(MAKE)).reason, /no terminal/);
});

test("a waiting card holds up nothing, and can be answered by its id", async () => {
  const waiting = world().gate({ approver: never });
  const [first, second] = [waiting.requestAsync(MAKE), waiting.requestAsync({ edit: "a" })];
  await sleep(10);
  assert.ok((await waiting.requestAsync({ command: "ls" })).allowed);
  assert.deepEqual(
    waiting.waiting().map((card) => card.id),
    [1, 2],
  );
  assert.throws(() => waiting.answer(2 ** 32 + 2, "once"), { code: "not_waiting" });
  waiting.answer(2, "once");
  assert.deepEqual(summary(await second), [true, "owner", "once"]);
  waiting.cancel(1);
  assert.deepEqual(summary(await first), [false, "cancelled", null]);
  assert.throws(() => waiting.answer(1, "once"), { code: "not_waiting" });
});

test("a signal withdraws the card, and tells the approver", async () => {
  const { gate, lines } = world();
  const signals = [];
  const waiting = gate({ approver: (_card, { signal }) => (signals.push(signal), sleep(50, "always")) });
  const controller = new AbortController();
  const outcome = waiting.requestAsync(MAKE, { signal: controller.signal });
  controller.abort();
  assert.deepEqual(summary(await outcome), [false, "cancelled", null]);
  assert.equal((await waiting.requestAsync(MAKE, { signal: controller.signal })).cause, "cancelled");
  await sleep(100);
  assert.deepEqual(
    signals.map((signal) => signal.aborted),
    [true],
  );
  assert.deepEqual([waiting.approvals(), getEventListeners(controller.signal, "abort")], [[], []]);
  assert.deepEqual(
    lines().map((line) => line.answer),
    ["cancelled", "cancelled"],
  );
});

test("an answer after the timeout is too late", async () => {
  const approver = (_card, { signal }) => sleep(60_000, "once", { signal });
  assert.equal((await world().gate({ approver, timeoutMs: 30 }).requestAsync(MAKE)).cause, "timeout");
  const slow = () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100), "once");
  assert.equal(world().gate({ approver: slow, timeoutMs: 30 }).request(MAKE).cause, "timeout");
});

test("session settles the waiting cards that it covers", async () => {
  const waiting = world().gate({ approver: (card) => (card.id === 1 ? sleep(10, "session") : never()) });
  const outcomes = await Promise.all([MAKE, MAKE, MAKE].map((request) => waiting.requestAsync(request)));
  assert.deepEqual(
    outcomes.map((outcome) => outcome.cause),
    ["owner", "covered", "covered"],
  );
});

test("always outlasts the gate until it is revoked", async () => {
  const { root, gate } = world();
  const memory = join(root, "approvals.ron");
  assert.ok((await gate({ memory, approver: () => "always" }).requestAsync(MAKE)).allowed);
  const later = gate({ memory, approver: () => "no" });
  assert.ok(later.request(MAKE).allowed);
  const [{ id, saved }] = later.approvals();
  assert.ok(saved);
  later.revoke(id);
  assert.equal(later.request(MAKE).allowed, false);
  assert.throws(() => later.revoke(id), { code: "unknown_approval" });

  const notices = [];
  writeFileSync(memory, "damaged");
  assert.equal(gate({ memory, onNotice: (notice) => notices.push(notice) }).check(MAKE).decision, "ask");
  assert.match(notices.join(), /grants nothing/);
});

test("a yes does not outlive the mode or policy that asked", async () => {
  const changes = [
    (gate) => gate.setMode("plan"),
    (gate) => gate.setPolicy(new Policy({ text: "deny run make" })),
  ];
  for (const change of changes) {
    const gate = world().gate({ approver: () => (change(gate), "once") });
    assert.deepEqual(summary(await gate.requestAsync(MAKE)), [false, "policy", "once"]);
  }
  assert.throws(() => world().gate().setMode("none"), { code: "unknown_mode" });
});

test("a host that asks the owner itself records the answer", () => {
  const { gate, lines } = world();
  assert.match(gate().preview(MAKE).card.text, /make all/);
  assert.deepEqual(summary(gate().record(MAKE, "once", { call: "c1" })), [true, "owner", "once"]);
  assert.deepEqual(summary(gate().record(MAKE, null, { call: "c2" })), [false, "unanswered", null]);
  assert.equal(gate().record({ read: "secrets/key.txt" }, "once", { call: "c3" }).allowed, false);
  assert.deepEqual(
    lines().map((line) => line.call),
    ["c1", "c2", "c3"],
  );
});

test("a log that cannot be written denies", () => {
  assert.deepEqual(summary(world().gate({ audit: "/none/log" }).request({ command: "ls" })), [
    false,
    "error",
    null,
  ]);
});
