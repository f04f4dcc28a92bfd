import { SystemDurableObject as System } from "../durable/system/object.ts";

/**
 * The API is served from the system object, which has the CPU time that a Worker lacks. The Worker has checked
 * the token or the cookie's signature by then. The routes load on first use, so they cost a turn nothing.
 */
export class SystemDurableObject extends System {
  override async fetch(request: Request): Promise<Response> {
    const routes = new URL(request.url).pathname.startsWith("/v1/")
      ? (await import("./openai/index.ts")).openAi
      : (await import("./api/index.ts")).api;
    return routes.fetch(request, { env: this.env, storage: this.ctx.storage });
  }
}
