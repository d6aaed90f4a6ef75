// The real AI SDK against a scripted model.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { test } from "node:test";

import { convertToModelMessages, generateText, stepCountIs, streamText, tool, ToolLoopAgent } from "ai";
import { approvals } from "tollgate-policy/ai";
import { z } from "zod";

import { scriptedModel } from "./language-model.mjs";
import { never, PUBLIC, SECRET, world } from "./world.mjs";

const rules = 'tool "bash" { runs shell command }\ntool "read" { does read path }\n';
const bash = (command) => ["bash", { command }];
const STEPS = [
  bash("touch allowed/a"),
  bash("touch denied/a"),
  bash("touch open/yes"),
  bash("touch open/no"),
  ["read", { path: "secrets/key.txt" }],
  ["read", { path: "open/readme.txt" }],
];

function settings({ workspace: cwd }, model) {
  const tools = {
    bash: tool({
      inputSchema: z.object({ command: z.string() }),
      execute: ({ command }) => execSync(command, { cwd, encoding: "utf8" }),
    }),
    read: tool({
      inputSchema: z.object({ path: z.string() }),
      execute: ({ path }) => readFileSync(resolve(cwd, path), "utf8"),
    }),
  };
  return { model, tools, stopWhen: stepCountIs(20) };
}

function assertStepsWereJudged({ has, lines }, model) {
  assert.deepEqual(["allowed/a", "denied/a", "open/yes", "open/no"].map(has), [true, false, true, false]);
  const told = JSON.stringify([...model.doGenerateCalls, ...model.doStreamCalls].at(-1).prompt);
  for (const text of ["kept as it is", "not that", "private notes", PUBLIC])
    assert.ok(told.includes(text), text);
  assert.ok(!told.includes(SECRET));
  assert.deepEqual(
    lines().map(({ call, answer, outcome }) => [call, answer, outcome]),
    [
      ["call_0", null, "allow"],
      ["call_1", null, "deny"],
      ["call_2", "once", "allow"],
      ["call_3", "no", "deny"],
      ["call_4", null, "deny"],
      ["call_5", null, "allow"],
    ],
  );
}

const runs = {
  generateText,
  streamText,
  ToolLoopAgent: ({ messages, ...rest }) => new ToolLoopAgent(rest).generate({ messages }),
};
for (const [name, start] of Object.entries(runs)) {
  test(`${name} pauses for the owner, and resumes with another gate`, async () => {
    const [place, model] = [world(), scriptedModel(STEPS)];
    const messages = [{ role: "user", content: "go" }];
    for (const answer of [{ approved: true }, { approved: false, reason: "not that" }, undefined]) {
      const result = await start({
        ...settings(place, model),
        ...approvals(place.gate({ rules })),
        messages,
      });
      messages.push(...(await result.responseMessages));
      const asked = (await result.content).filter(
        (it) => it.type === "tool-approval-request" && !it.isAutomatic,
      );
      assert.equal(asked.length, answer ? 1 : 0);
      if (!answer) break;
      assert.match(asked[0].reason, /open\//);
      const response = { type: "tool-approval-response", approvalId: asked[0].approvalId, ...answer };
      messages.push({ role: "tool", content: [response] });
    }
    assertStepsWereJudged(place, model);
  });
}

test("without pausing, the gate's approver asks", async () => {
  const [place, model] = [world(), scriptedModel(STEPS)];
  const gate = place.gate({
    rules,
    approver: async ({ text }) => (text.includes("yes") ? "once" : { no: "not that" }),
  });
  await generateText({ ...settings(place, model), ...approvals(gate, { pause: false }), prompt: "go" });
  assertStepsWereJudged(place, model);
});

test("a chat's answers are logged once, and its yes lifts no deny", async () => {
  const place = world();
  const part = (id, command, approval) => ({
    type: "tool-bash",
    state: "approval-responded",
    toolCallId: id,
    input: { command },
    approval: { id: `approval_${id}`, ...approval },
  });
  const parts = [
    part("a", "touch open/yes", { approved: true }),
    part("b", "touch open/no", { approved: false }),
    part("c", "touch denied/a", { approved: true }),
    part("d", "touch denied/b", { approved: false, isAutomatic: true }),
  ];
  const messages = await convertToModelMessages([
    { role: "user", parts: [{ type: "text", text: "go" }] },
    { role: "assistant", parts },
  ]);
  await generateText({
    ...settings(place, scriptedModel([])),
    ...approvals(place.gate({ rules })),
    messages,
  });
  assert.deepEqual(["open/yes", "open/no", "denied/a"].map(place.has), [true, false, false]);
  assert.deepEqual(
    place
      .lines()
      .map((line) => `${line.call} ${line.outcome}`)
      .sort(),
    ["a allow", "b deny", "c deny"],
  );
});

test("a call is denied if it cannot be read, or its question is withdrawn", async () => {
  const [place, model] = [world(), scriptedModel([bash("touch allowed/\ud800"), bash("touch open/a")])];
  const gated = approvals(place.gate({ rules, approver: never }), {
    pause: false,
    signal: AbortSignal.abort(),
  });
  await generateText({ ...settings(place, model), ...gated, prompt: "go" });
  assert.match(JSON.stringify(model.doGenerateCalls.at(-1).prompt), /lone surrogate.*cancelled/);
  assert.deepEqual(["allowed/\ufffd", "open/a"].map(place.has), [false, false]);
});
