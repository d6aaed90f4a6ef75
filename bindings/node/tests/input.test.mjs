// Bad input is an error that names its cause, or a deny.
import assert from "node:assert/strict";
import { test } from "node:test";

import { Context, Gate, PermissionOptions, Policy } from "tollgate-policy";

import { world } from "./world.mjs";

const { workspace, gate } = world();
const invalid = (message) => ({ name: "TollgateError", code: "invalid_input", message });
const requestsWith = (text) => [
  { command: `cat a${text}` },
  { argv: ["cat", `a${text}`] },
  ...["read", "list", "create", "edit", "delete"].map((kind) => ({ [kind]: `a${text}` })),
  { search: { path: `a${text}` } },
  { grep: { path: "open", glob: `a${text}` } },
  { move: { from: "a", to: `b${text}` } },
  { fetch: `https://docs.example${text}/` },
  { tool: { name: `save${text}`, input: {} } },
  { tool: { name: "save", input: { path: `a${text}` } } },
];
const lax = () => gate({ mode: "bypass", rules: 'tool "save" { does write path }', approver: () => "once" });

test("a lone surrogate is an error wherever it stands", async () => {
  const lone = invalid(/lone surrogate/);
  const open = lax();
  for (const request of [...requestsWith("\ud800"), ...requestsWith("\udc00")]) {
    assert.throws(() => open.policy.decide(request, workspace), lone);
    assert.throws(() => open.request(request), lone);
    await assert.rejects(open.requestAsync(request), lone);
  }
  assert.throws(() => new Policy({ text: 'fence "./a\ud800"' }), lone);
  assert.throws(() => new Context("/a\ud800"), lone);
  assert.throws(() => new PermissionOptions({ commandDenylist: ["rm\ud800"] }), lone);
  assert.ok(open.request({ read: "😀" }).allowed);
});

test("a NUL in a request is an error, whatever the owner would say", () => {
  const open = lax();
  for (const request of requestsWith("\0")) {
    assert.throws(() => open.policy.decide(request, workspace), invalid(/NUL/));
    assert.throws(() => open.request(request), invalid(/NUL/));
  }
  assert.ok(open.request({ command: String.raw`echo '\u0000'` }, { details: { preview: "\0" } }).allowed);
  assert.throws(() => new Policy({ text: "deny run rm\0" }), { name: "PolicyError" });
  assert.equal(open.request({ command: "ls" }, { cwd: "a\0" }).allowed, false);
});

test("what is no request is an error", () => {
  const circular = { command: "ls" };
  circular.self = circular;
  const deep = Array.from({ length: 200 }).reduce((inner) => [inner], []);
  const open = lax();
  for (const request of [
    undefined,
    null,
    "ls",
    {},
    { command: 1 },
    { command: 1n },
    { comand: "ls" },
    circular,
  ]) {
    assert.throws(() => open.policy.decide(request, workspace), invalid(/./));
    assert.throws(() => open.request(request), invalid(/./));
  }
  assert.throws(() => open.request({ tool: { name: "a", input: deep } }), invalid(/nested/));
  assert.equal(open.request([]).allowed, false);
});

test("a misspelt or mistyped option is an error", () => {
  const policy = new Policy();
  assert.throws(() => new PermissionOptions({ commandDenyList: ["rm"] }), invalid(/commandDenyList/));
  assert.throws(() => new PermissionOptions({ commandDenylist: "rm" }), invalid(/sequence/));
  assert.throws(() => new PermissionOptions({ yoloMode: "false" }), invalid(/boolean/));
  assert.throws(() => new PermissionOptions({ commandDenylist: ["a | b"] }).gate("."), invalid(/a \| b/));
  assert.throws(() => new Policy({ file: "a.policy" }), invalid(/`file`/));
  assert.throws(() => new Policy("deny run rm"), invalid(/object/));
  assert.throws(() => new PermissionOptions(true), invalid(/object/));
  assert.throws(() => new Gate(policy, workspace, { aprover: () => "no" }), invalid(/aprover/));
  assert.throws(() => new Gate(policy, workspace, { timeoutMs: -1 }), invalid(/timeoutMs/));
  assert.throws(() => new Gate(policy, workspace, { confine: "no" }), invalid(/confine/));
  assert.throws(() => new Gate(new Context(workspace), workspace), invalid(/./));
  assert.throws(() => gate().request({ command: "ls" }, { mod: "plan" }), invalid(/`mod`/));
});
