import * as z from "zod";
import { type Capability, defineCapability } from "../capability.ts";
import { StdioServers, serverSettings } from "../mcp/servers.ts";

/** The call's signal ends the wait. The library's own minute must not come first. */
const LONGEST_MS = 86_400_000;

const servers = new StdioServers();

/** Lists a server's tools, or calls one. The body is the server's own answer, as JSON. */
const mcp = defineCapability({
  name: "mcp",
  input: z.union([
    z.strictObject({ server: z.string() }),
    z.strictObject({ server: z.string(), tool: z.string(), arguments: z.record(z.string(), z.unknown()) }),
  ]),
  settings: z.strictObject({ servers: z.record(z.string(), serverSettings).default({}) }),
  isOffered: ({ servers }) => Object.keys(servers).length > 0,
  subject: (input) => ("tool" in input ? [input.server, input.tool] : [input.server]),
  isListing: (input) => !("tool" in input),
  async run(input, { settings: all, home, signal }) {
    const settings = new Map(Object.entries(all.servers)).get(input.server);
    if (!settings) throw new Error(`Its node.yaml has no ${input.server} under mcp.servers.`);
    const options = { signal, timeout: LONGEST_MS };
    const answer = await servers.use<unknown>(input.server, { settings, home, signal }, (client) =>
      "tool" in input
        ? client.callTool({ name: input.tool, arguments: input.arguments }, options)
        : client.listTools(undefined, options),
    );
    return { text: "", body: new Blob([JSON.stringify(answer)]).stream() };
  },
  close: () => servers.stopAll(),
});

export const MCP_CAPABILITIES: Capability[] = [mcp];
