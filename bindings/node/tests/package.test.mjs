import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";

import { run, world } from "./world.mjs";

const require = createRequire(import.meta.url);

test("import and require give the same things", async () => {
  for (const name of ["tollgate-policy", "tollgate-policy/ai", "tollgate-policy/claude-agent-sdk"]) {
    const [imported, required] = [await import(name), Object.entries(require(name))];
    assert.ok(required.length > 0);
    for (const [key, value] of required) assert.equal(imported[key], value, key);
  }
});

test("it installs alone, with no script, and decides without Rust or a framework", () => {
  assert.equal(run("cargo", []).error.code, "ENOENT");
  assert.equal(require("tollgate-policy/package.json").scripts, undefined);
  const { workspace: cwd } = world();
  assert.equal(run("npm", ["install", "--offline", "--prefix", cwd, "/opt/tollgate-policy.tgz"]).status, 0);
  assert.deepEqual(readdirSync(join(cwd, "node_modules")), [".bin", ".package-lock.json", "tollgate-policy"]);
  const source =
    'new (require("tollgate-policy").Policy)().decide({ command: "cat ~/.ssh/id_rsa" }, ".").decision';
  assert.equal(run("node", ["--print", source], { cwd }).stdout, "deny\n");
});

test("its command is native, and registers a hook that works without Node", () => {
  const { root, workspace } = world();
  const [prefix, home] = [join(root, "prefix"), join(root, "home")];
  assert.equal(
    run("npm", ["install", "-g", "--offline", "--prefix", prefix, "/opt/tollgate-policy.tgz"]).status,
    0,
  );
  const tollgate = join(prefix, "bin/tollgate");
  assert.equal(readFileSync(tollgate).subarray(0, 4).toString(), "\x7fELF");

  mkdirSync(home);
  const env = { HOME: home, PATH: "/none" };
  assert.equal(run(tollgate, ["install", "claude"], { env }).status, 0);
  const [hook] = JSON.parse(readFileSync(join(home, ".claude/settings.json"))).hooks.PreToolUse[0].hooks;
  const decide = (command) => {
    const event = {
      hook_event_name: "PreToolUse",
      cwd: workspace,
      tool_name: "Bash",
      tool_input: { command },
    };
    const { stdout } = run(hook.command, hook.args, { env, input: JSON.stringify(event) });
    return JSON.parse(stdout).hookSpecificOutput.permissionDecision;
  };
  assert.deepEqual(["ls", "cat ~/.ssh/id_rsa"].map(decide), ["allow", "deny"]);
});
