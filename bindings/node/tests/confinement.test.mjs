import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { executable, probeConfinement } from "tollgate-policy";
import { guardOptions } from "tollgate-policy/claude-agent-sdk";

import { PUBLIC, run, SECRET, world } from "./world.mjs";

const { workspace, gate } = world();
const confining = gate({ mode: "confined", confine: true, approver: () => "no" });
const request = { command: "sh build.sh" };

test("unseen code is allowed, and runs without the fenced file", () => {
  probeConfinement();
  writeFileSync(join(workspace, "build.sh"), "cat open/readme.txt secrets/key.txt");
  const outcome = confining.request(request);
  assert.ok(outcome.allowed && outcome.verdicts[0].confined);
  const { file, args, cwd } = confining.command(request, outcome);
  const { stdout, stderr } = run(file, args, { cwd });
  assert.equal(stdout, PUBLIC, stderr);
  assert.ok(run("sh", ["build.sh"], { cwd }).stdout.includes(SECRET));
  assert.throws(() => confining.command({ command: "sh other.sh" }, outcome), { code: "confinement" });
});

test("nothing is allowed confined where it would run unconfined", () => {
  assert.equal(gate({ mode: "confined" }).check(request).decision, "ask");
  assert.throws(() => confining.requestPermission("run_terminal_command", request), /cannot confine/);
  assert.throws(() => guardOptions(confining), /cannot confine/);
});

test("the binary that confines is guarded, as it may lie in the workspace", () => {
  const options = { mode: "bypass" };
  assert.equal(gate(options).check({ create: executable }).decision, "allow");
  assert.equal(gate({ ...options, confine: true }).check({ create: executable }).decision, "ask");
});

test("a plan says what is hidden and what is writable", () => {
  const { hidden, writable } = confining.policy.plan(confining.context);
  assert.ok(hidden.some(({ found }) => found.includes(join(workspace, "secrets"))));
  assert.ok(writable.some(({ path }) => path === workspace));
});
