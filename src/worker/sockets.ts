import { Hono } from "hono/tiny";
import { recentBot } from "../durable/current-bot.ts";
import type { Env } from "../durable/env.ts";
import { HttpError } from "./errors.ts";
import { requireSecret } from "./route-secrets.ts";

export function requireUpgrade({ headers }: Request): void {
  if (headers.get("upgrade")?.toLowerCase() === "websocket") return;
  throw new HttpError(426, "upgrade_required", "This address takes a WebSocket.");
}

export const sockets = new Hono<{ Bindings: Env }>().get("/:path", async (c) => {
  const socket = (await recentBot(c.env)).registry.sockets.get(c.req.param("path"))?.item;
  if (!socket) return c.notFound();
  await requireSecret(c.env, socket, c.req.raw);
  requireUpgrade(c.req.raw);
  return c.env.GATEWAYS.getByName(socket.path).fetch(c.req.raw);
});
