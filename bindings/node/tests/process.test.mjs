// What a gate does to the process around it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import { node, world } from "./world.mjs";

function script({ workspace, audit }, options, body) {
  return `
    import { Gate, Policy } from "tollgate-policy";
    const gate = new Gate(new Policy(), "${workspace}", { audit: "${audit}", ${options} });
    ${body}`;
}
const UNANSWERED = "approver: () => new Promise(() => {}), timeoutMs: 3_600_000";

test("a waiting card does not keep a finished process alive, and is logged", () => {
  const place = world();
  const { status, stderr } = node(script(place, UNANSWERED, 'gate.requestAsync({ command: "make" });'));
  assert.deepEqual([status, stderr], [0, ""]);
  assert.deepEqual(
    place.lines().map((line) => [line.answer, line.outcome]),
    [["dropped", "deny"]],
  );
});

test("an answer arrives though nothing else keeps the process alive", () => {
  const body = `
    const outcome = gate.requestAsync({ command: "make" });
    setTimeout(() => gate.answer(1, "once"), 10);
    console.log((await outcome).cause);`;
  assert.equal(node(script(world(), UNANSWERED, body)).stdout, "owner\n");
});

test("a worker can be ended while its card waits", async () => {
  const { workspace } = world();
  const source = `
    const { Gate, Policy } = require("tollgate-policy");
    new Gate(new Policy(), "${workspace}", { ${UNANSWERED} }).requestAsync({ command: "make" });
    require("node:worker_threads").parentPort.on("message", () => {}).postMessage("waiting");`;
  const worker = new Worker(source, { eval: true });
  assert.deepEqual(await once(worker, "message"), ["waiting"]);
  assert.equal(await worker.terminate(), 1);
});

/** Runs a script on a terminal of its own, and types "y" once it has shown the prompt and `cue`. */
async function onTerminal(source, cue) {
  const env = { ...process.env, SOURCE: source };
  const child = spawn("script", ["-qec", 'node --input-type=module --eval "$SOURCE"', "/dev/null"], { env });
  let shown = "";
  const isDue = () => shown.includes("Allow?") && shown.includes(cue);
  child.stdout.on("data", (text) => {
    const wasDue = isDue();
    shown += text;
    if (isDue() && !wasDue) child.stdin.write("y\n");
  });
  assert.deepEqual(await once(child, "close"), [0, null], shown);
  return shown;
}

test("the terminal prompt shows the details, and the event loop turns meanwhile", async () => {
  const call = '({ edit: "a" }, { details: { why: "a typo" } })';
  const sync = await onTerminal(
    script(world(), "", `console.log("by", gate.request${call}.cause);`),
    "a typo",
  );
  assert.match(sync, /by owner/);
  const body = `setTimeout(console.log, 200, "turned"); console.log("by", (await gate.requestAsync${call}).cause);`;
  assert.match(await onTerminal(script(world(), "", body), "turned"), /by owner/);
});
