import assert from "node:assert/strict";
import { test } from "node:test";

import { PermissionOptions, PermissionStatus, Policy } from "tollgate-policy";

import { never, world } from "./world.mjs";

const { workspace } = world();
const { GRANTED, SESSION, DENIED } = PermissionStatus;

function gateWith(options) {
  const notices = [];
  return {
    notices,
    gate: new PermissionOptions(options).gate(workspace, { onNotice: (it) => notices.push(it) }),
  };
}

test("yolo mode grants, the denylist denies, and deleting is asked", () => {
  const asked = [];
  const { gate, notices } = gateWith({
    yoloMode: true,
    yoloPrompt: "careful",
    commandDenylist: ["rm -rf"],
    permissionCallback: ({ operation, details }) => (asked.push([operation, details]), GRANTED),
  });
  assert.deepEqual(notices, ["careful"]);
  assert.equal(gate.requestPermission("run_terminal_command", { command: "touch a" }), true);
  assert.equal(gate.requestPermission("run_terminal_command", { command: "ls && rm -f -r a" }), false);
  assert.equal(gate.requestPermission("read_file", { target_file: "~/.ssh/id_rsa" }), false);
  assert.equal(gate.requestPermission("delete_file", { target_file: "a.txt", why: "stale" }), true);
  assert.deepEqual(asked, [["delete_file", { target_file: "a.txt", why: "stale" }]]);
});

test("the allowlist and the protection of files", () => {
  const settings = { yoloMode: true, commandAllowlist: ["make"], deleteFileProtection: false };
  const { gate } = gateWith({ ...settings, permissionCallback: () => DENIED });
  assert.equal(gate.requestPermission("run_terminal_command", { command: "make" }), true);
  assert.equal(gate.requestPermission("run_terminal_command", { command: "npm test" }), false);
  assert.equal(gate.requestPermission("delete_file", { target_file: "a.txt" }), true);
  const policy = new Policy({ text: new PermissionOptions(settings).policyText() });
  assert.equal(policy.decide({ command: "npm test" }, gate.context).decision, "ask");
  gate.setPolicy(new PermissionOptions({ commandDenylist: ["make"] }).policy());
  assert.equal(gate.requestPermission("run_terminal_command", { command: "make" }), false);
});

test("nothing but a yes grants", async () => {
  const fail = () => {
    throw new Error("broken");
  };
  const details = { target_file: "a.txt" };
  for (const callback of [() => DENIED, () => true, () => undefined, () => "yes", fail]) {
    assert.equal(
      gateWith({ permissionCallback: callback }).gate.requestPermission("edit_file", details),
      false,
    );
    const { gate } = gateWith({ permissionCallback: async () => callback() });
    assert.equal(await gate.requestPermissionAsync("edit_file", details), false);
  }
  const { gate } = gateWith({ permissionCallback: async () => GRANTED });
  assert.equal(await gate.requestPermissionAsync("edit_file", details), true);
  assert.equal(gate.requestPermission("edit_file", details), false);
  const waiting = gateWith({ permissionCallback: never }).gate;
  assert.equal(
    await waiting.requestPermissionAsync("edit_file", details, { signal: AbortSignal.abort() }),
    false,
  );
});

test("what cannot be read is denied, with a notice", async () => {
  const { gate, notices } = gateWith({ permissionCallback: () => GRANTED });
  assert.equal(gate.requestPermission("launch", {}), false);
  assert.equal(gate.requestPermission("read_file", {}), false);
  assert.equal(gate.requestPermission("read_file", { target_file: "\ud800" }), false);
  assert.equal(await gate.requestPermissionAsync("read_file"), false);
  [/no operation `launch`/, /one path/, /lone surrogate/, /details/].forEach((it, n) =>
    assert.match(notices[n], it),
  );
});

test("a card is remembered only if each of its requests is", () => {
  const permissionCallback = ({ operation }) => (operation === "edit_file" ? SESSION : GRANTED);
  const { gate } = gateWith({ permissionCallback });
  assert.equal(gate.request([{ delete: "b" }, { edit: "a" }]).answer, "once");
  assert.equal(gate.request([{ edit: "a" }, { edit: "b" }]).answer, "session");
  assert.equal(gate.request({ edit: "a" }).cause, "policy");
});

test("the callback must grant each request of a card", async () => {
  const permissionCallback = async ({ operation }) => (operation === "edit_file" ? GRANTED : DENIED);
  const { gate } = gateWith({ permissionCallback });
  assert.equal((await gate.requestAsync([{ edit: "a" }, { read: "b" }, { edit: "c" }])).allowed, true);
  assert.equal((await gate.requestAsync([{ edit: "a" }, { delete: "b" }])).allowed, false);
});
