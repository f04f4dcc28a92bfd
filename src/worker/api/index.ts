import { Hono } from "hono";
import { API_ROOT } from "../../api/route.ts";
import { BeingRestored, isClosed } from "../../durable/system/restoring.ts";
import { errorResponse } from "../errors.ts";
import { type Call, notFound } from "./handler.ts";
import { HANDLERS } from "./handlers.ts";
import { refuseEndedLogin } from "./login.ts";
import { openApiDocument } from "./openapi.ts";

const OPEN_IN_RESTORE = /^\/(restore\/|login$|status$)/;

export const api = new Hono<{ Bindings: Pick<Call, "env" | "storage"> }>()
  .basePath(API_ROOT)
  .use(async (c, next) => {
    await refuseEndedLogin({ ...c.env, request: c.req.raw });
    if (isClosed(c.env.storage) && !OPEN_IN_RESTORE.test(c.req.path.slice(API_ROOT.length)))
      throw new BeingRestored();
    return next();
  })
  .get("/openapi.json", (c) => c.json(openApiDocument(HANDLERS.map(({ route }) => route))))
  .notFound(() => notFound("route"))
  .onError((error, c) => errorResponse(error, c.env.env));

for (const { route, serve } of HANDLERS) {
  api.on(route.method, route.path, ({ env, req }) =>
    serve({
      ...env,
      request: req.raw,
      origin: new URL(req.url).origin,
      params: req.param(),
      headers: new Headers(),
    }),
  );
}
