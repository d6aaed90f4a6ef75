import { execFile } from "node:child_process";

/**
 * The hook's command line, and under `--confine` the shell that confines commands.
 * @type {{ hook: string[], shell: string | null }}
 */
export const INSTALLED = { hook: [], shell: null };

const TIMEOUT_MS = 30_000;
const DECISIONS = ["allow", "ask", "deny", "none"];

/**
 * @typedef {object} Reply
 * @property {"allow" | "ask" | "deny" | "none"} decision `none` leaves the call to the agent.
 * @property {string} reason With `none`, a notice for the owner, or empty.
 * @property {string} [call] With an ask, the call as its owner is shown it.
 */

/**
 * Gives the hook a message. Whatever goes wrong is a denial, unless the hook only logs.
 * @param {object} message
 * @returns {Promise<Reply>}
 */
export async function judge(message) {
  const output = runHook(message);
  if (INSTALLED.hook.includes("--shadow")) {
    await Promise.allSettled([output]);
    return { decision: "none", reason: "" };
  }
  try {
    return parseReply(await output);
  } catch (error) {
    const why = error instanceof Error ? error.message : String(error);
    return { decision: "deny", reason: `tollgate: the call is blocked, because its hook failed: ${why}` };
  }
}

/**
 * @param {object} message
 * @returns {Promise<string>}
 */
function runHook(message) {
  const [program = "", ...options] = INSTALLED.hook;
  return new Promise((resolve, reject) => {
    const input = JSON.stringify(message);
    const child = execFile(program, options, { timeout: TIMEOUT_MS, killSignal: "SIGKILL" }, (error, out, err) => {
      if (!error) resolve(out);
      else if (error.killed) reject(new Error(`it gave no answer in ${TIMEOUT_MS / 1000} seconds`));
      else reject(new Error(err.trim() || `${program} ended with ${error.signal ?? error.code}`));
    });
    // A hook that ends before it has read everything says why by its status.
    child.stdin?.on("error", () => {});
    child.stdin?.end(input);
  });
}

/**
 * @param {string} output
 * @returns {Reply}
 */
function parseReply(output) {
  const reply = JSON.parse(output);
  if (!DECISIONS.includes(reply?.decision) || typeof reply.reason !== "string") {
    throw new Error("its answer holds no decision");
  }
  return reply;
}
