// pi's extension interface, as far as `extension.mjs` uses it. pi supplies the module when it loads the file.
declare module "@earendil-works/pi-coding-agent" {
  interface Context {
    cwd: string;
    hasUI: boolean;
    mode: string;
    signal: AbortSignal | undefined;
    sessionManager: { getSessionId(): string };
    ui: { confirm(title: string, message: string, options: { signal?: AbortSignal }): Promise<boolean> };
  }

  interface ToolCall {
    toolName: string;
  }

  interface Refusal {
    block: true;
    reason: string;
  }

  interface ToolInfo {
    name: string;
    namespace?: object;
    sourceInfo: { source: string; path: string };
  }

  interface ToolDefinition {
    name: string;
    defaultActive?: boolean;
  }

  interface Spawn {
    env: NodeJS.ProcessEnv;
  }

  export interface ExtensionAPI {
    on(event: "session_start", handler: (event: unknown, context: Context) => void): void;
    on(event: "tool_call", handler: (event: ToolCall, context: Context) => Promise<Refusal | undefined>): void;
    getAllTools(): ToolInfo[];
    getSettings(): { shellCommandPrefix?: string };
    registerTool(tool: ToolDefinition): void;
  }

  export function createBashToolDefinition(
    cwd: string,
    options: { shellPath: string; spawnHook: (spawn: Spawn) => Spawn },
  ): ToolDefinition;
}
