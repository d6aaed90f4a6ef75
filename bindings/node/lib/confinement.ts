import { join } from "node:path";

import { translated } from "./errors.js";
import { native } from "./native.js";

/** The path of the `tollgate` command that this package ships. */
export const executable = join(__dirname, "..", "bin", "tollgate");

/** A command as `child_process.spawn(file, args, { cwd })` takes it. */
export interface Command {
  readonly file: string;
  readonly args: string[];
  readonly cwd: string;
}

/** What a confined command may touch, as `tollgate run --explain --json` prints it. */
export interface Plan {
  readonly version: number;
  readonly workspace: string;
  /** What cannot be read, listed or changed. */
  readonly hidden: readonly { readonly found: readonly string[] }[];
  /** What cannot be changed, even in a writable folder. */
  readonly read_only: readonly { readonly found: readonly string[] }[];
  readonly writable: readonly { readonly path: string }[];
  readonly [key: string]: unknown;
}

/** Throws an error that says why, unless commands can be confined on this machine. It takes a few milliseconds. */
export function probeConfinement(): void {
  translated(() => {
    native.probe(executable);
  });
}
