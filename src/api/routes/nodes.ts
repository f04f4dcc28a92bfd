import * as z from "zod";
import { defineRoute } from "../route.ts";
import { page, paging, time } from "../shapes.ts";

export const listNodes = defineRoute({
  method: "get",
  path: "/nodes",
  summary: "The paired nodes",
  input: z.strictObject(paging),
  output: page(
    z.object({
      name: z.string(),
      state: z.enum(["online", "connecting", "offline"]),
      pairedAt: time,
      lastSeenAt: time.optional(),
      relays: z.array(z.string()),
      version: z.string().optional(),
      platform: z.string().optional(),
      capabilities: z.array(z.string()),
      calls: z.array(z.object({ id: z.string(), summary: z.string(), startedAt: time })),
    }),
  ),
});

export const pairNode = defineRoute({
  method: "post",
  path: "/nodes/pairings",
  summary: "Make a code that pairs one machine within ten minutes",
  input: z.strictObject({
    name: z.string(),
    relays: z.array(z.string()).default([]).describe("What the node may relay."),
  }),
  output: z.object({ name: z.string(), code: z.string(), command: z.string(), expiresAt: time }),
});

export const revokeNode = defineRoute({
  method: "post",
  path: "/nodes/:name/revoke",
  summary: "Cut a node's socket and void its token, or close a code that has not been used",
  output: z.object({ revoked: z.literal(true) }),
});
