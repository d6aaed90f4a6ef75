import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";

import { Context, executable, Policy, PolicyError, TollgateError } from "tollgate-policy";

import { RULES, run, world } from "./world.mjs";

const { root, workspace } = world();
const context = new Context(workspace);
const policy = new Policy({ text: RULES });

test("the starter policy holds unless it is left out", () => {
  const request = { read: "~/.ssh/id_rsa" };
  assert.equal(new Policy().decide(request, workspace).decision, "deny");
  assert.equal(new Policy({ starter: false }).decide(request, workspace).decision, "allow");
});

test("a verdict is the one that the command line gives", () => {
  const file = join(root, "team.policy");
  writeFileSync(file, RULES);
  const command = "ls é && cat secrets/key.txt";
  const printed = run(executable, ["check", "--json", "--policy", file, command], { cwd: workspace }).stdout;
  const verdict = new Policy({ files: [file] }).decide({ command }, context);
  assert.deepEqual(JSON.parse(JSON.stringify(verdict)), JSON.parse(printed));
  for (const [key, value] of Object.entries(JSON.parse(printed))) assert.deepEqual(verdict[key], value, key);
  assert.deepEqual([verdict.decision, verdict.rule.line, verdict.rule.because], ["deny", 2, "private notes"]);
  assert.match(inspect(verdict), /private notes/);
});

test("each kind of request is judged", () => {
  const requests = (path) => [
    { command: `cat ${path}` },
    { argv: ["cat", path] },
    ...["read", "list", "create", "edit", "delete"].map((kind) => ({ [kind]: path })),
    { search: { path } },
    { grep: { path, glob: "*.txt" } },
    { move: { from: path, to: "open/b" } },
    { tool: { name: "save", input: { path } } },
  ];
  const yolo = context.with({ mode: "bypass" });
  const saving = new Policy({ text: `${RULES}tool "save" { does write path }\ndeny network "evil.example"` });
  const decisions = (path) => new Set(requests(path).map((request) => saving.decide(request, yolo).decision));
  assert.deepEqual(decisions("secrets/key.txt"), new Set(["deny"]));
  assert.deepEqual(decisions("open/readme.txt"), new Set(["allow"]));
  assert.equal(saving.decide({ fetch: "https://evil.example/" }, yolo).decision, "deny");
});

test("a context says where and in which mode", () => {
  const other = new Context(workspace, { cwd: "secrets", home: root }).with({ mode: "plan" });
  assert.deepEqual(other.toJSON(), { workspace, cwd: join(workspace, "secrets"), home: root, mode: "plan" });
  assert.equal(policy.decide({ read: "key.txt" }, other).decision, "deny");
  assert.equal(policy.decide({ command: "ls" }, context.with({ mode: "none" })).ground, "error");
  const moved = context.with({ variables: { CODEX_HOME: join(root, "codex") } });
  const signIn = { read: join(root, "codex/auth.json") };
  assert.deepEqual(
    [context, moved].map((it) => policy.decide(signIn, it).decision),
    ["allow", "deny"],
  );
});

test("a compile error has each fault's place", () => {
  assert.throws(
    () => new Policy({ text: "allow read\nalow write\n  deny run git pusj" }),
    (error) => {
      assert.ok(error instanceof PolicyError && error instanceof TollgateError);
      assert.deepEqual(error.faults[0].span, { start: 11, end: 15 });
      assert.deepEqual(
        [error.faults[0].file, error.faults[0].line, error.faults[0].column],
        ["policy", 2, 1],
      );
      assert.match(error.faults[0].help, /allow/);
      return error.message.startsWith("policy:2:1: ");
    },
  );
  assert.throws(() => new Policy({ files: ["/none.policy"] }), {
    name: "PolicyError",
    message: /none\.policy/,
  });
});

test("an artifact loads, and a damaged one does not", () => {
  writeFileSync(join(root, "a.policy"), RULES);
  assert.equal(run(executable, ["compile", "a.policy", "-o", "a.tollgate"], { cwd: root }).status, 0);
  const artifact = readFileSync(join(root, "a.tollgate"));
  assert.equal(new Policy({ artifact }).decide({ read: "secrets/key.txt" }, context).decision, "deny");
  assert.throws(() => new Policy({ artifact: artifact.subarray(0, -1) }), PolicyError);
});

test("discovery loads what the hook would", () => {
  const project = world().workspace;
  mkdirSync(join(project, ".tollgate"));
  writeFileSync(join(project, ".tollgate/team.policy"), RULES);
  const { policy, context, notices } = Policy.discover(join(project, "open"));
  assert.deepEqual([context.workspace, context.cwd], [project, join(project, "open")]);
  assert.equal(policy.decide({ create: "../denied/a" }, context).decision, "deny");
  assert.equal(policy.decide({ create: "../allowed/a" }, context).decision, "ask");
  assert.match(notices.join(), /trust/);
  assert.ok(policy.modes.includes("plan") && policy.hash !== new Policy().hash);
});

test("a guard asks", () => {
  const guarding = new Policy({ text: RULES, guard: [join(workspace, "allowed/host.js")] });
  assert.equal(guarding.decide({ edit: "allowed/host.js" }, context).decision, "ask");
});
