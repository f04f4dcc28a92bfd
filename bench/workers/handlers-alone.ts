// The bot's Worker with its objects and its database taken away, so that all CPU time is the handler's own.
import { seal } from "../../src/core/keys.ts";
import type { Env } from "../../src/durable/env.ts";
import { D1_VERSION } from "../../src/store/migrations.ts";
import bot from "../../src/worker/index.ts";

export * from "../../src/worker/index.ts";

type BenchEnv = Env & { NAHIDA_SECRET_KEY: string; SEALED: string };

let received = 0;
const stub = {
  receive: async () => void received++,
  maintain: async () => undefined,
  fetch: async () => Response.json({}),
};
const objects = { getByName: () => stub };

let alone: BenchEnv | undefined;

function withoutServices(env: BenchEnv): BenchEnv {
  const versions = { bind: () => versions, raw: async () => [[D1_VERSION, 1, env.SEALED]] };
  const DB = { prepare: () => versions };
  alone ??= Object.assign({ ...env }, { DB, SESSIONS: objects, SYSTEM: objects, LOADER: undefined });
  return alone;
}

export default {
  async fetch(request, env, context) {
    const { pathname } = new URL(request.url);
    if (pathname === "/bench/seal")
      return new Response(await seal(env.NAHIDA_SECRET_KEY, await request.text()));
    if (pathname === "/bench/received") return Response.json(received);
    return bot.fetch(request, withoutServices(env), context);
  },
} satisfies ExportedHandler<BenchEnv>;
