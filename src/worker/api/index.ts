import { Hono } from "hono";
import { sameSecret } from "../../core/keys.ts";
import { variablesOf } from "../../core/settings/layers.ts";
import type { Env } from "../../durable/env.ts";
import { ADMIN_TOKEN } from "../../host/bot.ts";
import { limitBody } from "../body-limit.ts";
import { HttpError } from "../errors.ts";
import { pollChannel } from "./channels.ts";
import { JOB_ROUTES } from "./jobs.ts";
import { NODE_ROUTES } from "./nodes.ts";
import { openApiDocument } from "./openapi.ts";
import { erasePerson } from "./people.ts";
import { inputOf } from "./route.ts";
import { changeSettings, discardSettings, readSettings, rollBackSettings } from "./settings.ts";
import { setUp, status } from "./setup.ts";
import { TASK_ROUTES } from "./tasks.ts";
import { readUsage } from "./usage.ts";

const ROUTES = [
  status,
  setUp,
  readSettings,
  changeSettings,
  rollBackSettings,
  discardSettings,
  pollChannel,
  readUsage,
  ...JOB_ROUTES,
  ...TASK_ROUTES,
  erasePerson,
  ...NODE_ROUTES,
];

export const api = new Hono<{ Bindings: Env }>();

api.use(async (c, next) => {
  const presented = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
  const token = variablesOf(c.env)(ADMIN_TOKEN);
  if (!presented || !token || !sameSecret(presented, token)) {
    throw new HttpError(
      401,
      "unauthorized",
      "The admin token is missing or wrong.",
      `Send ${ADMIN_TOKEN} as a Bearer token.`,
    );
  }
  c.header("cache-control", "no-store");
  return next();
}, limitBody);

api.get("/openapi.json", (c) => c.json(openApiDocument(ROUTES)));

for (const route of ROUTES) {
  api.on(route.method, route.path, async (c) => {
    const call = { env: c.env, origin: new URL(c.req.url).origin, params: c.req.param() };
    return c.json(await route.handle(await inputOf(route, c.req.raw), call));
  });
}
