import { hasRole, InputError, PermissionDenied, type Role, type Tool, type ToolSpec } from "nahida-sdk";
import * as z from "zod";
import { ellipsize } from "../core/clip.ts";
import { suggestion } from "../core/nearest.ts";
import { isTree } from "../core/settings/shape.ts";
import { type Owned, TOOL_CALL, TOOL_SEARCH } from "./registry.ts";
import { type DiscoveredTool, isDiscovered } from "./tool-sources.ts";

const MAX_FOUND = 5;
/** With more than this from plugins that are not built in, the prompt has only their tools' names. */
const MAX_ADDED = { tools: 24, characters: 24_000 };
const MAX_FAULTS = 2000;
/** The characters of tool names that the prompt has for each server. */
const NAMES_PER_SERVER = 600;

const searchInput = z.object({
  query: z.string().max(200).describe("A tool's name, or words for what it does."),
});
const callInput = z.object({
  name: z.string(),
  // Text, since several providers refuse an object schema that names no properties.
  input: z.string().describe("The tool's arguments, as a JSON object."),
});

function specOf(tool: Pick<Tool, "name" | "description" | "input">): ToolSpec {
  const { name, description, input } = tool;
  // A discovered or an installed tool comes with its JSON Schema.
  if ("parameters" in tool && isTree(tool.parameters))
    return { name, description, parameters: tool.parameters };
  const { $schema: _, ...parameters } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  return { name, description, parameters };
}

/** A line for each server, with names only: what a server writes about its tools is outside text. */
function serverLines(tools: DiscoveredTool[]): string[] {
  return [...Map.groupBy(tools, ({ server }) => server)].map(([{ prefix, description }, own]) => {
    let room = NAMES_PER_SERVER;
    const shown = own
      .map(({ name }) => name)
      .filter((name) => {
        room -= name.length + 2;
        return room >= 0;
      });
    const more = shown.length < own.length ? ` and ${own.length - shown.length} more ${prefix}*` : "";
    return `- ${shown.join(", ")}${more}${description ? `: ${description}` : ""}`;
  });
}

function parseJson(name: string, text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    throw new InputError(
      `The arguments of ${name} are not valid JSON. If they were cut off, send less at once.`,
    );
  }
}

function parseInput<Input>(name: string, schema: z.ZodType<Input>, json: unknown): Input {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw new InputError(
    `The arguments of ${name} are wrong.\n${ellipsize(z.prettifyError(parsed.error), MAX_FAULTS)}`,
  );
}

/** What the prompt says of the tools. */
export interface ToolListing {
  tools: ToolSpec[];
  rareTools: string[];
}

export interface CheckedCall extends Owned<Tool> {
  /** As the model gave it, and as the tool's schema reads it. */
  json: unknown;
  input: unknown;
}

/** The tools as the model meets them in one channel's chats. */
export class Toolbox {
  readonly #tools: Map<string, Owned<Tool>>;
  readonly #listings = new Map<Role, ToolListing>();

  constructor(tools: Map<string, Owned<Tool>>, channel: string) {
    this.#tools = new Map([...tools].filter(([, { item }]) => item.channels?.includes(channel) ?? true));
  }

  #permitted(role: Role): Tool[] {
    return [...this.#tools.values()]
      .map(({ item }) => item)
      .filter((tool) => hasRole(role, tool.role ?? "owner"));
  }

  listing(role: Role): ToolListing {
    const known = this.#listings.get(role);
    if (known) return known;
    const permitted = this.#permitted(role);
    const isAdded = (tool: Tool): boolean =>
      !isDiscovered(tool) && !this.#tools.get(tool.name)?.plugin.builtIn;
    const added = permitted.filter(isAdded);
    const isCrowded =
      added.length > MAX_ADDED.tools ||
      JSON.stringify(added.filter(({ rare }) => !rare).map(specOf)).length > MAX_ADDED.characters;
    const {
      common = [],
      rare = [],
      named = [],
    } = Object.groupBy(permitted, (tool) =>
      isCrowded && isAdded(tool) ? "named" : tool.rare ? "rare" : "common",
    );
    const pair = [
      { name: TOOL_SEARCH, description: "Get the arguments of a tool under More tools.", input: searchInput },
      { name: TOOL_CALL, description: "Call a tool under More tools.", input: callInput },
    ];
    const listing = {
      tools: [...common, ...(rare.length + named.length > 0 ? pair : [])].map(specOf),
      rareTools: [
        ...rare
          .filter((tool) => !isDiscovered(tool))
          .map(
            (tool) => `- ${tool.name}: ${ellipsize(tool.description.split(/(?<=\.)\s|\n/)[0] ?? "", 100)}`,
          ),
        ...(isCrowded ? [`- ${named.map(({ name }) => name).join(", ")}`] : []),
        ...serverLines(rare.filter(isDiscovered)),
      ],
    };
    this.#listings.set(role, listing);
    return listing;
  }

  #search(query: string, role: Role): CheckedCall | string {
    const words = query.toLowerCase().match(/[\p{L}\p{N}_-]+/gu) ?? [];
    const score = ({ name, description }: Tool): number =>
      words.reduce((sum, word) => {
        const inName = name.toLowerCase() === word ? 10 : 3 * Number(name.toLowerCase().includes(word));
        return sum + inName + Number(description.toLowerCase().includes(word));
      }, 0);
    const tools = this.#permitted(role);
    // A search by name brings no server's text along that was not asked for.
    const isByName = tools.some(({ name }) => name === query.trim());
    const found = tools
      .filter((tool) => !(isByName && isDiscovered(tool)) || tool.name === query.trim())
      .map((tool) => ({ tool, score: score(tool) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, MAX_FOUND)
      .map(({ tool }) => tool);
    if (found.length === 0) {
      const names = tools.filter((tool) => !isDiscovered(tool)).map((tool) => tool.name);
      const servers = serverLines(tools.filter(isDiscovered));
      return [`No tool matches. There are: ${names.join(", ")}.`, ...servers].join("\n");
    }
    const text = JSON.stringify(found.map(specOf));
    const plugin = found.find(isDiscovered)?.server.plugin;
    if (!plugin) return text;
    // As a tool's result, a server's text is bounded and marks the conversation.
    const item = {
      name: TOOL_SEARCH,
      description: "",
      input: searchInput,
      untrusted: true,
      retrySafe: true,
      run: () => text,
    };
    return { plugin, item, json: { query }, input: { query } };
  }

  /**
   * Finds the tool of a call and checks the role and the arguments. What it throws tells the model how to
   * correct the call. A search needs no tool, and gives its answer as text.
   */
  check(name: string, text: string, role: Role): CheckedCall | string {
    const json = parseJson(name, text);
    if (name === TOOL_SEARCH) return this.#search(parseInput(name, searchInput, json).query, role);
    if (name === TOOL_CALL) {
      const given = isTree(json) ? json : {};
      const input = typeof given.input === "string" ? given.input : JSON.stringify(given.input ?? {});
      const inner = parseInput(name, callInput, { ...given, input });
      if (inner.name === TOOL_CALL) throw new InputError(`${TOOL_CALL} cannot call itself.`);
      return this.check(inner.name, inner.input, role);
    }

    const owned = this.#tools.get(name);
    if (!owned) {
      const names = this.#permitted(role).map((tool) => tool.name);
      throw new InputError(`There is no tool ${ellipsize(name, 64)}.${suggestion(name, names)}`);
    }
    const { role: least = "owner", input } = owned.item;
    if (!hasRole(role, least))
      throw new PermissionDenied(`${name} needs the role ${least}, and this person is a ${role}.`);
    return { ...owned, json, input: parseInput(name, input, json) };
  }
}
