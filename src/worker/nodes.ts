import { Hono, type MiddlewareHandler } from "hono";
import { findSecretCode } from "../core/codes.ts";
import type { Env } from "../durable/env.ts";
import { gatewayOf, redeemPairing } from "../durable/gateway/node/directory.ts";
import { verifiedClaims } from "../durable/gateway/node/tokens.ts";
import { BUNDLE_PATH, PAIR_PATH, pairRequest, SOCKET_PATH } from "../protocol/frames.ts";
import { openDatabase } from "../store/database.ts";
import { saveAddress } from "../store/nodes.ts";
import { limitBody } from "./body-limit.ts";
import { HttpError } from "./errors.ts";
import { requireUpgrade } from "./sockets.ts";

const PAIR_AGAIN = "Send /nodes pair to the bot for a new code.";

/** What a node's machine talks to. */
export const nodeDoor = new Hono<{ Bindings: Env }>()
  .get(BUNDLE_PATH, async (c) => {
    const { source } = await import("nahida:node");
    return c.body(source, 200, { "content-type": "text/javascript; charset=utf-8" });
  })
  .post(PAIR_PATH, limitBody, async (c) => {
    const typed = pairRequest.safeParse(await c.req.json().catch(() => undefined)).data?.code;
    // What does not look like a code costs no query.
    const code = typed && findSecretCode(typed)?.code;
    const paired = code && (await redeemPairing(c.env, code));
    if (paired) return c.json(paired, 200, { "cache-control": "no-store" });
    throw new HttpError(401, "unauthorized", "The pairing code is wrong, used or out of date.", PAIR_AGAIN);
  })
  .get(SOCKET_PATH, async (c) => {
    const claims = await verifiedClaims(c.env, c.req.raw);
    if (!claims) {
      throw new HttpError(
        401,
        "unauthorized",
        "The node's token is missing, wrong or out of date.",
        PAIR_AGAIN,
      );
    }
    requireUpgrade(c.req.raw);
    return gatewayOf(c.env, claims.name).fetch(c.req.raw);
  });

/** Keeps the address at which the admin reached the bot, for the command that `/nodes pair` gives. */
export const rememberAddress: MiddlewareHandler<{ Bindings: Env }> = async (c, next) => {
  await next();
  if (c.res.ok) await saveAddress(openDatabase(c.env.DB), new URL(c.req.url).origin);
};
