import { ROLES, secret } from "nahida-sdk";
import * as z from "zod";

function isWebAddress(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

const server = z
  .strictObject(
    {
      // Optional, so that an unset variable stops this server alone.
      url: secret(
        z.string().refine(isWebAddress, "must start with https:// or http://, and hold no user or password"),
      )
        .optional()
        .describe("The server's address. A secret, since some hold a key."),
      node: z
        .string()
        .min(1)
        .optional()
        .describe("In place of `url`: the node whose node.yaml has a server of this name."),
      headers: z
        .record(
          z.string().regex(/^[\w.-]+$/),
          secret(z.string().regex(/^[ -~]+$/, "must be one line of ASCII characters")),
          { error: "must map header names to values, as in { Authorization: Bearer KEY }" },
        )
        .default({})
        .describe("Sent with every request. The values are secrets."),
      description: z.string().max(200).optional().describe("What the server is for, for the model."),
      role: z.enum(ROLES).default("owner").describe("The least role that may call its tools."),
      tools: z
        .array(z.string())
        .optional()
        .describe("The tools to offer, by the server's own names. All, if unset."),
      requireApproval: z.boolean().default(false).describe("Whether every call waits for an owner."),
      timeoutSeconds: z.number().min(1).max(840).optional().describe("Overrides `tools.timeoutSeconds`."),
      refreshMinutes: z
        .int()
        .min(15)
        .max(10_080)
        .default(60)
        .describe("How often its list of tools is fetched again."),
      enabled: z.boolean().default(true).describe("Whether it is used."),
      // These two come with the snippets that servers publish for other clients.
      type: z
        .enum(["http", "streamable-http", "streamablehttp"], "only Streamable HTTP servers are supported")
        .optional()
        .describe("Accepted from other clients' settings, and changes nothing."),
      command: z
        .never("a server that runs as a command belongs in a node's node.yaml. Give that node's name as node")
        .optional()
        .describe("Refused: only a node's own node.yaml can name a command."),
    },
    {
      error: ({ code }) => (code === "invalid_type" ? "must be a map, as in { url: https://… }" : undefined),
    },
  )
  .refine(({ url, node }) => !(url && node), "has both url and node. Keep one");

export const config = z.strictObject({
  servers: z.record(z.string().min(1).max(64), server).default({}).describe("MCP servers by name."),
});

export type Config = z.infer<typeof config>;
export type ServerConfig = z.infer<typeof server>;
