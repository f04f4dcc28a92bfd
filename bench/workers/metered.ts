import type { DurableObject } from "cloudflare:workers";
import type { Order, Row } from "../orders.ts";
import { counts, meterCalls, meterD1, meterStorage } from "./meter.ts";

interface Env {
  DB?: D1Database;
  SESSIONS: { getByName(name: string): { obey(order: Order): Promise<unknown> } };
}

// biome-ignore lint/suspicious/noExplicitAny: TypeScript asks it of a mixin's constructor
type ObjectClass = new (...args: any[]) => DurableObject<unknown>;

/** Gives a session class the meter, and a way in for the bench. */
export function meteredSession(Session: ObjectClass): ObjectClass {
  meterCalls(
    Session.prototype,
    ["receive", "alarm", "sweep", "beat"].filter((name) => name in Session.prototype),
  );
  return class extends Session {
    constructor(ctx: DurableObjectState, env: unknown) {
      meterStorage(ctx.storage);
      super(ctx, env);
    }

    obey(order: Order): unknown {
      const { storage } = this.ctx;
      if (order.do === "query") return storage.sql.exec<Row>(order.sql, ...order.params).toArray();
      if (order.do === "ring") return Promise.resolve(this.alarm?.()).then(() => null);
      return order.do === "alarm" ? storage.getAlarm() : this.ctx.abort("Evicted by the bench.");
    }
  };
}

async function obey(order: Order, env: Env): Promise<unknown> {
  if (order.do === "count") return counts;
  if (order.do === "query" && !order.session) {
    const statement = env.DB?.prepare(order.sql).bind(...order.params);
    return (await statement?.all())?.results ?? [];
  }
  const answer = env.SESSIONS.getByName(order.session ?? "").obey(order);
  // An evicted object cannot answer.
  return order.do === "evict" ? answer.catch(() => null) : answer;
}

/** Adds `POST /bench`, which has no authentication: such a Worker is for the bench's own loopback port. */
export function meteredWorker<WorkerEnv>(worker: {
  fetch(request: Request, env: WorkerEnv, ctx: ExecutionContext): Response | Promise<Response>;
}): ExportedHandler<WorkerEnv & Env> {
  return {
    ...worker,
    async fetch(request, env, ctx) {
      if (env.DB) meterD1(env.DB);
      if (new URL(request.url).pathname !== "/bench") return worker.fetch(request, env, ctx);
      return Response.json(await obey(await request.json(), env));
    },
  };
}
