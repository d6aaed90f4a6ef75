// The real SDK, which starts the real Claude Code, against a scripted model.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { query } from "@anthropic-ai/claude-agent-sdk";
import { guardOptions } from "tollgate-policy/claude-agent-sdk";

import { scriptedModel } from "./anthropic.mjs";
import { PUBLIC, SECRET, world } from "./world.mjs";

const bash = (command) => ["Bash", { command }];

/** Runs the steps, and gives what the model was told about each. */
async function converse(gate, steps, options = {}) {
  const model = await scriptedModel(steps);
  const guarded = guardOptions(gate, { env: model.env, permissionMode: "default", ...options });
  for await (const message of query({ prompt: "go", options: guarded })) {
    if (message.type === "result") assert.equal(message.subtype, "success");
  }
  assert.equal(model.results().length, steps.length);
  return model.results();
}

for (const permissionMode of ["default", "bypassPermissions"]) {
  test(`an allow, a deny, a yes, a no and a fenced read in ${permissionMode}`, async () => {
    const { workspace, gate, has, lines } = world();
    const cards = [];
    const approver = (card) => {
      cards.push(card);
      return sleep(200, card.text.includes("open/yes") ? "once" : { no: "not that" });
    };
    const results = await converse(
      gate({ approver }),
      [
        bash("touch allowed/a"),
        bash("touch denied/a"),
        ["Write", { file_path: join(workspace, "open/yes"), content: "a preview" }],
        // Claude Code would forget a hook's "ask" for this line.
        bash("touch .vscode; touch open/no"),
        ["Read", { file_path: join(workspace, "secrets/key.txt") }],
        ["Read", { file_path: join(workspace, "open/readme.txt") }],
      ],
      { permissionMode, allowDangerouslySkipPermissions: true },
    );
    assert.deepEqual(["allowed/a", "denied/a", "open/yes", "open/no"].map(has), [true, false, true, false]);
    assert.match(results[1], /kept as it is/);
    assert.match(results[3], /not that/);
    assert.ok(
      results[4].includes("private notes") && !results[4].includes(SECRET) && results[5].includes(PUBLIC),
    );
    assert.deepEqual(
      cards.map((card) => card.call),
      ["toolu_2", "toolu_3"],
    );
    assert.equal(cards[0].details.content, "a preview");
    assert.deepEqual(
      lines().map(({ call, answer, outcome }) => [call, answer, outcome]),
      [
        ["toolu_0", null, "allow"],
        ["toolu_1", null, "deny"],
        ["toolu_2", "once", "allow"],
        ["toolu_3", "no", "deny"],
        ["toolu_4", null, "deny"],
        ["toolu_5", null, "allow"],
      ],
    );
  });
}

test("what Claude Code itself asks about needs the owner's yes, or the host's", async () => {
  const { gate, has, lines } = world();
  const [hooked, asked] = [[], []];
  await converse(
    gate({ approver: () => "once" }),
    ["open/a", "allowed/b", "allowed/c"].map((it) => bash(`touch ${it}`)),
    {
      settings: { permissions: { ask: ["Bash(touch:*)"] } },
      hooks: { PreToolUse: [{ hooks: [async (_event, id) => (hooked.push(id), {})] }] },
      canUseTool: async (_tool, input) => {
        asked.push(input.command);
        return input.command.endsWith("b")
          ? { behavior: "allow", updatedInput: input }
          : { behavior: "deny", message: "no" };
      },
    },
  );
  assert.deepEqual(["open/a", "allowed/b", "allowed/c"].map(has), [true, true, false]);
  assert.deepEqual(asked, ["touch allowed/b", "touch allowed/c"]);
  assert.deepEqual([hooked.length, lines().length], [3, 3]);
});

test("the gate does not lift the plan mode", async () => {
  const { workspace, gate, has } = world();
  const write = ["Write", { file_path: join(workspace, "allowed/a"), content: "x" }];
  await converse(gate(), [write], { permissionMode: "plan" });
  assert.equal(has("allowed/a"), false);
});

// Claude Code checks a call's input before its hooks, so no model can bring this about.
test("a call that cannot be read is denied", async () => {
  const { workspace: cwd, gate } = world();
  const [hook] = guardOptions(gate()).hooks.PreToolUse[0].hooks;
  const event = { hook_event_name: "PreToolUse", cwd, tool_name: "Bash", tool_input: { command: 1 } };
  const { hookSpecificOutput: reply } = await hook(event, "toolu_0", {});
  assert.equal(reply.permissionDecision, "deny");
  assert.match(reply.permissionDecisionReason, /cannot be read/);
});
