import { ROLES, secret } from "nahida-sdk";
import * as z from "zod";

function isWebAddress(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

const server = z.strictObject(
  {
    // Hosted servers often carry their key in it. Optional, so that an unset variable stops this server alone.
    url: secret(
      z.string().refine(isWebAddress, "must start with https:// or http://, and hold no user or password"),
    ).optional(),
    headers: z
      .record(
        z.string().regex(/^[\w.-]+$/),
        secret(z.string().regex(/^[ -~]+$/, "must be one line of ASCII characters")),
        { error: "must map header names to values, as in { Authorization: Bearer KEY }" },
      )
      .default({}),
    description: z.string().max(200).optional(),
    role: z.enum(ROLES).default("owner"),
    tools: z.array(z.string()).optional(),
    requireApproval: z.boolean().default(false),
    timeoutSeconds: z.number().min(1).max(840).optional(),
    refreshMinutes: z.int().min(15).max(10_080).default(60),
    enabled: z.boolean().default(true),
    // These two come with the snippets that servers publish for other clients.
    type: z
      .enum(["http", "streamable-http", "streamablehttp"], "only Streamable HTTP servers are supported")
      .optional(),
    command: z
      .never("a server that runs as a command is not supported. Give the url of an HTTP one")
      .optional(),
  },
  { error: ({ code }) => (code === "invalid_type" ? "must be a map, as in { url: https://… }" : undefined) },
);

export const config = z.strictObject({
  servers: z
    .record(z.string().min(1).max(64), server)
    .default({})
    .describe("MCP servers by name. [MCP](mcp.md) lists their keys."),
});

export type Config = z.infer<typeof config>;
export type ServerConfig = z.infer<typeof server>;
