// The examples of docs/typescript.md, which is the package's README, compile and print what their comments say.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { scriptedModel } from "./anthropic.mjs";
import { run, world } from "./world.mjs";

const page = readFileSync("node_modules/tollgate-policy/README.md", "utf8");
mkdirSync("examples");
const examples = [...page.matchAll(/^```ts\n(.*?)^```/gms)].map(([, source], index) => {
  const file = resolve(`examples/${index + 1}.mts`);
  writeFileSync(file, source);
  return { file, lines: [...source.matchAll(/\/\/ prints: (.*)/g)].map(([, line]) => line) };
});

writeFileSync(
  "examples/provider.mjs",
  `import { scriptedModel } from "../tests/language-model.mjs";
  globalThis.AI_SDK_DEFAULT_PROVIDER = { languageModel: () => scriptedModel([["bash", { command: "make" }]]) };`,
);

test("the examples have the types that the package declares", () => {
  writeFileSync(
    "examples/required.cts",
    `import tollgate = require("tollgate-policy");
    // @ts-expect-error A request is checked.
    new tollgate.Policy().decide({ comand: "ls" }, ".");`,
  );
  const tsc = (...args) => {
    const options = ["--noEmit", "--strict", "--target", "es2022", "--types", "node"];
    const { status, stdout } = run("/srv/node_modules/.bin/tsc", [...options, ...args]);
    assert.deepEqual([status, stdout], [0, ""]);
  };
  tsc("--module", "node16", "examples/required.cts");
  tsc("--module", "nodenext", "--skipLibCheck", ...examples.map(({ file }) => file));
});

for (const { file, lines } of examples) {
  test(file, async () => {
    const { env } = await scriptedModel([["Read", { file_path: join(process.env.HOME, ".ssh/id_rsa") }]]);
    const provider = readFileSync(file, "utf8").includes('"ai"')
      ? ["--import", resolve("examples/provider.mjs")]
      : [];
    const { stdout } = await promisify(execFile)("node", [...provider, file], {
      cwd: world().workspace,
      env,
    });
    assert.deepEqual(stdout.trim().split("\n").sort(), lines.toSorted());
  });
}
