// What the tests share: a scratch project, its audit log, and running a script as a user would.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { Context, Gate, Policy } from "tollgate-policy";

export const SECRET = "the-fenced-text";
export const PUBLIC = "the-open-text";
export const RULES = `
fence "./secrets" because "private notes"
allow write "./allowed"
deny write "./denied" because "kept as it is"
`;

export function world() {
  const root = mkdtempSync(join(homedir(), "world-"));
  const workspace = join(root, "project");
  for (const folder of [".git", "allowed", "denied", "open", "secrets"]) {
    mkdirSync(join(workspace, folder), { recursive: true });
  }
  writeFileSync(join(workspace, "secrets/key.txt"), SECRET);
  writeFileSync(join(workspace, "open/readme.txt"), PUBLIC);
  const audit = join(root, "audit.jsonl");
  return {
    root,
    workspace,
    audit,
    gate: ({ rules = "", mode, ...options } = {}) =>
      new Gate(new Policy({ text: RULES + rules }), new Context(workspace, { mode }), { audit, ...options }),
    has: (path) => existsSync(join(workspace, path)),
    lines: () =>
      existsSync(audit) ? readFileSync(audit, "utf8").split("\n").filter(Boolean).map(JSON.parse) : [],
  };
}

export function run(program, args, options = {}) {
  return spawnSync(program, args, { encoding: "utf8", timeout: 120_000, ...options });
}

/** Runs an ES module in a process of its own. */
export function node(source) {
  return run(process.execPath, ["--input-type=module", "--eval", source]);
}

export const never = () => new Promise(() => {});
