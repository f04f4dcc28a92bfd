import * as z from "zod";
import { recentBot } from "../../durable/current-bot.ts";
import { listNodes, openPairing, revokeNode } from "../../durable/gateway/node/directory.ts";
import { readAudit } from "../../store/audit.ts";
import { openDatabase } from "../../store/database.ts";
import { HttpError } from "../errors.ts";
import { type Route, route } from "./route.ts";

const ADMIN = { actor: "admin" };
const time = z.number().describe("Milliseconds since 1970.");

const list = route({
  method: "get",
  path: "/nodes",
  summary: "The paired nodes",
  output: z.object({
    nodes: z.array(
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
  }),
  handle: async (_, { env }) => ({ nodes: await listNodes(env) }),
});

const pair = route({
  method: "post",
  path: "/nodes/pairings",
  summary: "Make a code that pairs one machine within ten minutes",
  input: z.strictObject({
    name: z.string(),
    relays: z.array(z.string()).default([]).describe("What the node may relay."),
  }),
  output: z.object({ name: z.string(), code: z.string(), command: z.string(), expiresAt: time }),
  handle: (given, { env, origin }) => openPairing(env, ADMIN, { ...given, origin }),
});

const revoke = route({
  method: "post",
  path: "/nodes/:name/revoke",
  summary: "Cut a node's socket and void its token, or close a code that has not been used",
  output: z.object({ revoked: z.literal(true) }),
  async handle(_, { env, params }) {
    if (await revokeNode(env, ADMIN, params.name ?? "")) return { revoked: true } as const;
    throw new HttpError(404, "not_found", "There is no such node.");
  },
});

const auditLog = route({
  method: "get",
  path: "/audit",
  summary: "The audit log, newest first",
  input: z.strictObject({
    event: z.string().optional(),
    subject: z.string().optional(),
    before: z.coerce.number().int().optional().describe("The id of the last entry of the page before."),
    limit: z.coerce.number().int().min(1).max(200).default(50),
  }),
  output: z.object({
    entries: z.array(
      z.object({
        id: z.number(),
        at: time,
        event: z.string(),
        subject: z.string(),
        actor: z.string().nullable(),
        session: z.string().nullable(),
        detail: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
      }),
    ),
  }),
  async handle(query, { env }) {
    // Migrates a new database.
    await recentBot(env);
    return { entries: await readAudit(openDatabase(env.DB), query) };
  },
});

export const NODE_ROUTES: Route[] = [list, pair, revoke, auditLog];
