import {
  type ListedTool,
  type Plugin,
  SettingsError,
  type Tool,
  type ToolListState,
  type ToolServer,
  type ToolSource,
} from "nahida-sdk";
import * as z from "zod";
import { ellipsize } from "../core/clip.ts";
import { deriveToken } from "../core/keys.ts";
import { suggestion } from "../core/nearest.ts";
import type { Settings } from "../core/settings/schema.ts";
import type { StoredList, ToolListRow } from "../store/tool-lists.ts";
import type { Owned, Registry } from "./registry.ts";
import { prefixOf, toolNameOf } from "./tool-names.ts";

/** All lists travel in one D1 value, which holds 2 MB. */
const MAX_SERVERS = 10;
const MAX_LIST_BYTES = 150_000;
const MAX_TOOLS = 128;
const MAX_TOOL_BYTES = 20_000;
const MAX_DESCRIPTION = 2000;
const MAX_PROBLEM = 300;

/** A server in the settings. */
export interface Server extends ToolServer {
  plugin: Plugin;
  source: ToolSource;
  prefix: string;
}

export interface KeyedServer extends Server {
  /** Names its stored list. */
  key: string;
}

export interface DiscoveredTool extends Tool<unknown, Record<string, unknown>> {
  parameters: ListedTool["parameters"];
  server: Server;
}

export function isDiscovered(tool: object): tool is DiscoveredTool {
  return "server" in tool && "parameters" in tool;
}

export function serversOf({ toolSources }: Registry, settings: Settings): Server[] {
  const servers = [...toolSources.values()].flatMap(({ plugin, item: source }) =>
    source
      .servers(settings.plugins[plugin.id])
      .map((server) => ({ ...server, plugin, source, prefix: prefixOf(source.id, server.name) })),
  );
  if (servers.length > MAX_SERVERS)
    throw new SettingsError(
      `The settings name ${servers.length} tool servers, and ${MAX_SERVERS} is the most.`,
    );
  return servers;
}

/** The hash is keyed, since an identity may hold a secret. */
export function withKeys(servers: Server[], secretKey: string): Promise<KeyedServer[]> {
  return Promise.all(
    servers.map(async (server) => {
      const identity = JSON.stringify([server.prefix, server.identity, server.only]);
      return { ...server, key: await deriveToken(secretKey, `tool-list:${identity}`) };
    }),
  );
}

/** What is kept of a server's answer. It is sorted, so that another order is no change. */
export function boundedList({ prefix, only }: Server, listed: ListedTool[]): StoredList {
  const names = listed.map(({ name }) => name);
  const wanted = listed
    .filter(({ name }) => only?.includes(name) ?? true)
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  const kept = new Map<string, ListedTool>();
  const leftOut: string[] = [];
  let room = MAX_LIST_BYTES;
  for (const { name, description, parameters } of wanted) {
    const tool = { name, description: ellipsize(description, MAX_DESCRIPTION), parameters };
    const bytes = new TextEncoder().encode(JSON.stringify(tool)).length;
    const safeName = toolNameOf(prefix, name);
    if (kept.has(safeName)) continue;
    if (kept.size >= MAX_TOOLS || bytes > Math.min(room, MAX_TOOL_BYTES)) {
      leftOut.push(name);
      continue;
    }
    kept.set(safeName, tool);
    room -= bytes;
  }

  const absent = only?.filter((name) => !names.includes(name)) ?? [];
  const limits = `${MAX_TOOLS} tools, ${MAX_LIST_BYTES} bytes in all and ${MAX_TOOL_BYTES} for one`;
  const problems = [
    ...absent.slice(0, 5).map((name) => `It has no tool ${name}.${suggestion(name, names)}`),
    ...(leftOut.length > 0 ? [`${leftOut.length} left out, past ${limits}: ${leftOut.join(", ")}.`] : []),
  ];
  return { tools: [...kept.values()], problems: problems.map((problem) => ellipsize(problem, MAX_PROBLEM)) };
}

const anyObject = z.looseObject({});

function toolOf(server: Server, tool: ListedTool): DiscoveredTool {
  const { source, prefix, role, timeoutSeconds, requireApproval = false } = server;
  return {
    ...tool,
    name: toolNameOf(prefix, tool.name),
    server,
    input: anyObject,
    role,
    timeoutSeconds,
    rare: true,
    untrusted: true,
    needsApproval: (input, context) =>
      requireApproval || (source.needsApproval?.({ server: server.name, tool, input }, context) ?? false),
    run: (input, context) => source.call({ server: server.name, tool, input }, context),
  };
}

/** A name that is taken stays with the tool that has it. */
export function withDiscovered(
  registered: Map<string, Owned<Tool>>,
  lists: { server: Server; list: StoredList | null }[],
): Map<string, Owned<Tool>> {
  const tools = new Map(registered);
  for (const { server, list } of lists) {
    for (const listed of list?.tools ?? []) {
      const item = toolOf(server, listed);
      if (!tools.has(item.name)) tools.set(item.name, { plugin: server.plugin, item });
    }
  }
  return tools;
}

export function stateOf(
  { source, name, prefix }: Server,
  row: ToolListRow | undefined,
  requireApproval: string[],
): ToolListState {
  const tools = row?.list?.tools.map((tool) => toolNameOf(prefix, tool.name));
  const unguarded = requireApproval
    .filter((guarded) => guarded.startsWith(prefix) && tools?.includes(guarded) === false)
    .map(
      (guarded) =>
        `tools.requireApproval names ${guarded}, which does not exist.${suggestion(guarded, tools ?? [])}`,
    );
  const problems = [...(row?.list?.problems ?? []), ...unguarded];
  return { source: source.id, server: name, tools, error: row?.error ?? undefined, problems };
}
