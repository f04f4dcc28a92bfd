import { cors } from "hono/cors";
import { Hono } from "hono/tiny";
import { API_ROOT } from "../api/route.ts";
import { variablesOf } from "../core/settings/layers.ts";
import { type Env, system } from "../durable/env.ts";
import { ADMIN_TOKEN, SECRET_KEY } from "../host/bot.ts";
import { serveAdmin, serveOpenAi } from "./admin.ts";
import { CHAT_SOCKET, serveChatSocket } from "./chat-socket.ts";
import { consolePage } from "./console-page.ts";
import { errorResponse, HttpError } from "./errors.ts";
import { nodeDoor, rememberAddress } from "./nodes.ts";
import { rehearse } from "./rehearsal.ts";
import { sockets } from "./sockets.ts";
import { webhooks } from "./webhooks.ts";

export { GatewayDurableObject } from "../durable/gateway/object.ts";
export { SessionDurableObject } from "../durable/session/object.ts";
export { SystemDurableObject } from "./system.ts";

const NEEDS_SECRETS = `Nahida is deployed, and needs its two secrets. In the bot's folder, run

  npx wrangler secret put ${ADMIN_TOKEN}
  npx wrangler secret put ${SECRET_KEY}

and give each a different long random value. Keep both: the first is your login, and the second
encrypts what the bot stores.
`;

function hasSecrets(env: Env): boolean {
  const variables = variablesOf(env);
  return variables(ADMIN_TOKEN) !== undefined && variables(SECRET_KEY) !== undefined;
}

const app = new Hono<{ Bindings: Env }>()
  .get("/", consolePage)
  .get("/health", (c) => c.json({ status: "ok" }))
  .route("/webhooks", webhooks)
  .route("/", nodeDoor)
  .route("/gateway", sockets)
  .post(`${API_ROOT}/setup`, rememberAddress)
  .get(CHAT_SOCKET, (c) => serveChatSocket(c.env, c.req.raw))
  .all(`${API_ROOT}/*`, (c) => serveAdmin(c.env, c.req.raw))
  .use("/v1/*", cors({ allowMethods: ["GET", "POST"], exposeHeaders: ["x-should-retry"], maxAge: 7200 }))
  .all("/v1/*", (c) => serveOpenAi(c.env, c.req.raw))
  .notFound((c) => errorResponse(new HttpError(404, "not_found", "There is no such route."), c.env))
  .onError((error, c) => errorResponse(error, c.env));

rehearse();

export default {
  fetch: (request, env, context) =>
    hasSecrets(env) ? app.fetch(request, env, context) : new Response(NEEDS_SECRETS, { status: 503 }),
  // A cron run has 10 ms of CPU, so it only passes the tick on.
  async scheduled({ scheduledTime }, env) {
    if (hasSecrets(env)) await system(env).maintain(scheduledTime);
  },
} satisfies ExportedHandler<Env>;
