import { version } from "nahida:project";
import * as routes from "../../api/routes/backup.ts";
import type { Page, Paging } from "../../api/shapes.ts";
import { deriveToken } from "../../core/keys.ts";
import { variablesOf } from "../../core/settings/layers.ts";
import { type Env, system } from "../../durable/env.ts";
import { gatewayOf } from "../../durable/gateway/node/directory.ts";
import { SESSION_VERSION } from "../../durable/session/storage/store.ts";
import { SECRET_KEY } from "../../host/bot.ts";
import { openDatabase } from "../../store/database.ts";
import { everySessionAfter } from "../../store/directory.ts";
import { d1Sqlite, readDump } from "../../store/dumps.ts";
import { readSchema } from "../../store/health.ts";
import { D1_VERSION } from "../../store/migrations.ts";
import { listNodeNames } from "../../store/nodes.ts";
import { handle, notFound } from "./handler.ts";
import { pageOf, slice } from "./pages.ts";

// Nothing here reads the settings, so that a bot can be backed up while they are broken.

export async function sourceOf(env: Env): Promise<routes.Source> {
  const keyCheck = await deriveToken(variablesOf(env)(SECRET_KEY) ?? "", "backup");
  return { version, databaseSchema: D1_VERSION, sessionSchema: SESSION_VERSION, keyCheck };
}

async function objectsOf({ BLOBS }: Env, { cursor, limit }: Paging): Promise<Page<string>> {
  const listed = await BLOBS?.list({ cursor, limit });
  return {
    items: listed?.objects.map(({ key }) => key) ?? [],
    next: listed?.truncated ? listed.cursor : null,
  };
}

export const BACKUP = [
  handle(routes.describeSource, async (_, { env }) => {
    await system(env).migrate();
    // After a rollback of the code, the rows are of a later schema than it knows.
    return { ...(await sourceOf(env)), databaseSchema: (await readSchema(openDatabase(env.DB))).version };
  }),
  handle(routes.listParts, async ({ kind, ...paging }, { env }) => {
    const database = openDatabase(env.DB);
    if (kind === "object") return objectsOf(env, paging);
    if (kind === "node") return slice(await listNodeNames(database), paging);
    const { cursor = "", limit } = paging;
    return pageOf(await everySessionAfter(database, cursor, limit + 1), limit, (id) => id);
  }),
  handle(routes.readSlice, async ({ kind, id, cursor }, { env }) => {
    if (kind === "node") {
      const json = await gatewayOf(env, id).exportNode();
      return { slice: json ? { kind, id, pairing: JSON.parse(json) } : null, next: null };
    }
    const { dump, next } = await (kind === "session"
      ? env.SESSIONS.getByName(id).dump(cursor)
      : readDump(d1Sqlite(env.DB), cursor));
    return { slice: dump.schema.length > 0 ? { kind, id, ...dump } : null, next };
  }),
  handle(routes.readObject, async ({ key }, { env }) => {
    const { body, size } = (await env.BLOBS?.get(key)) ?? notFound("object");
    const headers = { "content-type": routes.readObject.output, [routes.BYTES_HEADER]: String(size) };
    return new Response(body, { headers });
  }),
];
