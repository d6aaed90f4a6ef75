import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";
import { INSTALLED, judge } from "../plugin/hook.mjs";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} pi */
export default function tollgate(pi) {
  /** @param {string} name */
  const toolNamed = (name) => pi.getAllTools().find((tool) => tool.name === name);
  /**
   * Where pi says that `bash` comes from, once it is the tool that confines.
   * @type {string | undefined}
   */
  let confiningSource;
  /**
   * pi shows one dialog at a time, and a script can make several calls at once.
   * @type {Promise<unknown>}
   */
  let lastDialog = Promise.resolve();

  // pi's own tool, with the wrapper for its `shellPath`. Unlike the setting, no project can replace that.
  pi.on("session_start", (_event, context) => {
    if (!INSTALLED.shell || toolNamed("bash")?.sourceInfo.source !== "builtin") return;
    const prelude = pi.getSettings().shellCommandPrefix ?? "";
    const bash = createBashToolDefinition(context.cwd, {
      shellPath: INSTALLED.shell,
      spawnHook: (spawn) => ({
        ...spawn,
        env: { ...spawn.env, TOLLGATE_SESSION: spawn.env.PI_SESSION_ID, TOLLGATE_PRELUDE: prelude },
      }),
    });
    // If its owner has switched `bash` off, it stays off.
    pi.registerTool({ ...bash, defaultActive: false });
    confiningSource = toolNamed("bash")?.sourceInfo.path;
  });

  pi.on("tool_call", async (event, context) => {
    const confines = confiningSource !== undefined && toolNamed("bash")?.sourceInfo.path === confiningSource;
    const { decision, reason, call } = await judge({
      event,
      cwd: context.cwd,
      hasUI: context.hasUI,
      mode: context.mode,
      session_id: context.sessionManager.getSessionId(),
      namespace: toolNamed(event.toolName)?.namespace,
      shell: confines ? INSTALLED.shell : null,
    });
    if (decision === "deny") return { block: true, reason };
    if (decision !== "ask") return undefined;
    const confirm = () => context.ui.confirm("Allow this once?", `${call}\n\n${reason}`, { signal: context.signal });
    const dialog = lastDialog.then(confirm, confirm);
    lastDialog = dialog;
    return (await dialog) ? undefined : { block: true, reason: `${reason}. The owner did not allow it` };
  });
}
