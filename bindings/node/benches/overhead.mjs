// How much longer a decision takes from JavaScript than from Rust.
//
// usage: node overhead.mjs BASELINE PACKAGE
//
// BASELINE is the example `baseline` of `bindings/python`, and PACKAGE the package's folder, built with the same
// profile. The two take turns on each command of `benches/data/commands.jsonl`, and each figure is the mean over the
// commands of the least time.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmdirSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

const DATA = join(import.meta.dirname, "../../../benches/data");
const ROUNDS = 5;
const TRIES = 20;
const MOST_MICROSECONDS_MORE = 20;

const [baseline, folder] = process.argv.slice(2);
assert.ok(baseline && folder, "usage: node overhead.mjs BASELINE PACKAGE");
const { Context, Gate, Policy } = createRequire(import.meta.url)(resolve(folder));

const lines = readFileSync(join(DATA, "commands.jsonl"), "utf8").trim().split("\n");
const commands = lines.map((line) => JSON.parse(line).command);
const [workspace, file] = [mkdtempSync(join(tmpdir(), "tollgate-")), join(DATA, "team.policy")];
const [policy, context] = [new Policy({ files: [file] }), new Context(workspace, { mode: "dont_ask" })];
const gate = new Gate(policy, context);
const rust = spawn(baseline, [workspace, file, ...commands], { stdio: ["pipe", "pipe", "inherit"] });
const replies = createInterface(rust.stdout)[Symbol.asyncIterator]();

/** Each with the name of its like in Rust. */
const calls = {
  decide: ["decide", (command) => policy.decide({ command }, context).decision === "allow"],
  request: ["request", (command) => gate.request({ command }).allowed],
  requestAsync: ["request", async (command) => (await gate.requestAsync({ command })).allowed],
  requestPermission: [
    "request_permission",
    (command) => gate.requestPermission("run_terminal_command", { command }),
  ],
};

async function leastMicroseconds(call, command) {
  let least = Infinity;
  for (let tries = 0; tries < TRIES; tries++) {
    const start = performance.now();
    await call(command);
    least = Math.min(least, (performance.now() - start) * 1000);
  }
  return least;
}

for (const [name, [rustName, call]] of Object.entries(calls)) {
  let [base, own] = [0, 0];
  for (const [index, command] of commands.entries()) {
    const [fromRust, fromHere] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      rust.stdin.write(`${rustName} ${index}\n`);
      const [nanoseconds, isAllowed] = (await replies.next()).value.split(" ");
      assert.equal(String(await call(command)), isAllowed, `the two disagree on ${command}`);
      fromRust.push(nanoseconds / 1000);
      fromHere.push(await leastMicroseconds(call, command));
    }
    base += Math.min(...fromRust) / commands.length;
    own += Math.min(...fromHere) / commands.length;
  }
  const [inRust, here, more] = [base, own, own - base].map((time) => time.toFixed(1).padStart(7));
  console.log(`${name.padEnd(20)} Rust ${inRust} µs   JavaScript ${here} µs   more ${more} µs`);
  if (own - base > MOST_MICROSECONDS_MORE) process.exitCode = 1;
}
rust.stdin.end();
rmdirSync(workspace);
