import type { Role } from "./chat.ts";
import type { CallContext, PluginContext } from "./context.ts";
import type { NodeRequest, NodeResult } from "./nodes.ts";
import type { ToolContext } from "./tool.ts";

/** A tool as its server describes it. The host makes the name safe and bounds the rest. */
export interface ListedTool {
  name: string;
  description: string;
  /** The JSON Schema of its arguments. The model is shown it, and the server enforces it. */
  parameters: Record<string, unknown>;
}

/** One place that has tools, as the settings describe it. */
export interface ToolServer {
  name: string;
  /** All that decides which tools it has, such as its address and key. Another value voids its list. */
  identity: string;
  /** What it is for, in the operator's words. The prompt shows it. */
  description?: string;
  /** The server's own names of the tools to offer. Defaults to all. */
  only?: string[];
  /** The least role that may call its tools. Defaults to `owner`. */
  role?: Role;
  /** Whether every call waits for an owner's approval. */
  requireApproval?: boolean;
  /** Overrides the `tools.timeoutSeconds` setting. */
  timeoutSeconds?: number;
  /** How often the cron trigger fetches its list again. Defaults to 60. */
  refreshMinutes?: number;
}

export interface ListContext<Config = unknown> extends PluginContext<Config> {
  /** Calls a node on nobody's word, which it allows only for a listing. It takes the service `nodes`. */
  askNode(request: Required<NodeRequest>): Promise<NodeResult>;
}

export interface SourceCall {
  server: string;
  /** It has the server's own name. */
  tool: ListedTool;
  input: Record<string, unknown>;
}

/**
 * Tools that are discovered at run time. The host fetches and stores the lists, so that no turn waits for
 * one. Each tool is `rare` and `untrusted`, and is called `<id>__<server>__<tool>`.
 *
 * @example
 * bot.registerToolSource({
 *   id: "hub",
 *   servers: ({ url }) => (url ? [{ name: "home", identity: url }] : []),
 *   list: async (_, { config, fetch, signal }) => (await fetch(`${config.url}/tools`, { signal })).json(),
 *   call: ({ tool, input }, context) => callHub(tool.name, input, context),
 * });
 */
export interface ToolSource<Config = unknown> {
  /** A lower case letter, then up to 7 more or digits. */
  id: string;
  /** Does no I/O. */
  servers(config: Config): ToolServer[];
  /** Runs outside any session. If it throws, the last list stays and it is tried again later. */
  list(server: string, context: ListContext<Config>): Promise<ListedTool[]>;
  /** As a tool's. It is not asked if the server has `requireApproval`. */
  needsApproval?(call: SourceCall, context: CallContext<Config>): boolean | Promise<boolean>;
  /** As a tool's `run`. */
  call(call: SourceCall, context: ToolContext<Config>): unknown;
}

export interface ToolListState {
  source: string;
  server: string;
  /** The names that the model calls. Absent until a list has been fetched. */
  tools?: string[];
  /** Why the last attempt failed. */
  error?: string;
  /** What is wrong with the list, such as tools that were left out. */
  problems: string[];
}

/** A source's stored lists. For use in the plugin's tools and commands. */
export interface ToolLists {
  states(): Promise<ToolListState[]>;
  /** Fetches one server's list now, or every server's. */
  refresh(server?: string): Promise<ToolListState[]>;
}
