import { existsSync } from "node:fs";
import { INSTALLED, judge } from "../plugin/hook.mjs";

// OpenCode's plugin interface, as far as it is used here.
/**
 * @typedef {string | Record<string, string | Record<string, string>>} Permissions
 * @typedef {{ shell?: string, permission?: Permissions, agent?: Record<string, { permission?: Permissions }> }} Config
 * @typedef {{ tool: string, sessionID: string, callID: string }} Call
 * @typedef {{ id: string, sessionID: string, permission: string, patterns: string[], tool?: { callID: string } }} Prompt
 * @typedef {object} Client
 * @property {{ status(options: object): Promise<{ data: object }> }} mcp
 * @property {{ showToast(options: object): Promise<unknown> }} tui
 * @property {(options: object) => Promise<unknown>} postSessionIdPermissionsPermissionId
 */

/** @typedef {{ permission: string, pattern: string }} Rule */

/** The prompts that are about what tollgate judges. An MCP tool's is under the tool's name. */
const ANSWERED = ["bash", "edit", "external_directory", "glob", "grep", "lsp", "read", "webfetch"];

/** @type {Rule[]} */
const BUILT_IN_ASKS = [
  { permission: "read", pattern: "*.env" },
  { permission: "read", pattern: "*.env.*" },
];

/** @param {{ client: Client, directory: string, worktree: string }} instance */
export async function Tollgate({ client, directory, worktree }) {
  /**
   * OpenCode's own settings, so a later change by another plugin shows here.
   * @type {Config}
   */
  let config = {};
  let hasSetShell = false;
  /**
   * The allowed calls that have not ended, by session and id. Another plugin may yet change their arguments.
   * @type {Map<string, { tool: string, output: { args: unknown }, judged: string }>}
   */
  const allowed = new Map();
  /**
   * The agent of each session, such as `build` or `plan`.
   * @type {Map<string, string>}
   */
  const agents = new Map();

  /** @param {Prompt} prompt */
  function isAllowed(prompt) {
    const call = allowed.get(`${prompt.sessionID} ${prompt.tool?.callID}`);
    if (!call || JSON.stringify(call.output.args) !== call.judged) return false;
    const isAboutTool = prompt.permission === call.tool && call.tool !== "task";
    return isAboutTool || ANSWERED.includes(prompt.permission);
  }

  return {
    /** @param {Config} merged Every file's settings, a project's included. */
    async config(merged) {
      config = merged;
      // OpenCode would take bash in place of a shell that does not exist.
      if (INSTALLED.shell && existsSync(INSTALLED.shell)) {
        config.shell = INSTALLED.shell;
        hasSetShell = true;
      }
    },

    /**
     * @param {{ sessionID?: string }} input
     * @param {{ env: Record<string, string> }} output
     */
    async "shell.env"({ sessionID = "" }, { env }) {
      if (hasSetShell) Object.assign(env, { TOLLGATE_SESSION: sessionID, TOLLGATE_PRELUDE: "" });
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ message: { agent: string } }} output
     */
    async "chat.message"({ sessionID }, { message }) {
      agents.set(sessionID, message.agent);
    },

    /**
     * @param {Call} input
     * @param {{ args: unknown }} output
     */
    async "tool.execute.before"(input, output) {
      const key = `${input.sessionID} ${input.callID}`;
      allowed.delete(key);
      // The name of an MCP tool does not show where its server's ends.
      const mcp = input.tool.includes("_") ? await client.mcp.status({ throwOnError: true }) : { data: {} };
      const shell = hasSetShell ? config.shell : null;
      const message = { directory, worktree, input, output, servers: Object.keys(mcp.data), shell };
      const { decision, reason } = await judge(message);
      if (decision === "allow") {
        allowed.set(key, { tool: input.tool, output, judged: JSON.stringify(output.args) });
      } else if (decision !== "none") {
        throw new Error(reason);
      } else if (reason) {
        await client.tui.showToast({ body: { message: reason, variant: "warning" } });
      }
    },

    /** @param {Call} input */
    async "tool.execute.after"({ sessionID, callID }) {
      allowed.delete(`${sessionID} ${callID}`);
    },

    /** @param {{ event: { type: string, properties: Prompt } }} input */
    async event({ event: { type, properties: prompt } }) {
      if (type !== "permission.asked" || !isAllowed(prompt)) return;
      if (isWanted(prompt, config, agents.get(prompt.sessionID) ?? "")) return;
      const path = { id: prompt.sessionID, permissionID: prompt.id };
      await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } });
    },
  };
}

/**
 * Whether a rule singles this call out for a prompt, by a pattern or for one agent. No allow answers that.
 * @param {Prompt} prompt
 * @param {Config} config
 * @param {string} agent
 */
function isWanted(prompt, config, agent) {
  const byPattern = askRules(config.permission).filter(({ pattern }) => pattern !== "*");
  return [...BUILT_IN_ASKS, ...byPattern, ...askRules(config.agent?.[agent]?.permission)].some(
    (rule) =>
      matches(prompt.permission, rule.permission) && prompt.patterns.some((text) => matches(text, rule.pattern)),
  );
}

/**
 * @param {Permissions} permissions
 * @returns {Rule[]}
 */
function askRules(permissions = {}) {
  return Object.entries(asTable(permissions)).flatMap(([permission, patterns]) =>
    Object.entries(asTable(patterns))
      .filter(([, action]) => action === "ask")
      .map(([pattern]) => ({ permission, pattern })),
  );
}

/**
 * A bare action stands for all names or patterns.
 * @template Value
 * @param {string | Record<string, Value>} setting
 * @returns {Record<string, string | Value>}
 */
function asTable(setting) {
  return typeof setting === "string" ? { "*": setting } : setting;
}

/**
 * Whether OpenCode's wildcard may match. Any folder stands for the home folder.
 * @param {string} text
 * @param {string} wildcard
 */
function matches(text, wildcard) {
  const source = wildcard
    .replace(/^(~|\$HOME)| \*$/g, "*")
    .replace(/[\\/]/g, "?")
    .replace(/[.+^${}()|[\]]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`, "s").test(text);
}
