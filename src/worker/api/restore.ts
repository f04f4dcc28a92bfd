import { InputError } from "nahida-sdk";
import * as z from "zod";
import * as routes from "../../api/routes/backup.ts";
import { DONE } from "../../api/shapes.ts";
import { audit } from "../../durable/audit.ts";
import { freshBot, lastBot } from "../../durable/current-bot.ts";
import { type Env, system } from "../../durable/env.ts";
import { NODE_PREFIX } from "../../durable/gateway/node/names.ts";
import { isClosed, type Restore, restoreIn, saveRestore } from "../../durable/system/restoring.ts";
import { SECRET_KEY } from "../../host/bot.ts";
import { openDatabase } from "../../store/database.ts";
import { everySessionAfter } from "../../store/directory.ts";
import { d1Sqlite, loadDump } from "../../store/dumps.ts";
import { saveAddress } from "../../store/nodes.ts";
import { clearDatabase, openDatabaseAt, readHoldings } from "../../store/replacement.ts";
import { HttpError } from "../errors.ts";
import { sourceOf } from "./backup.ts";
import { ADMIN, type Call, handle, jsonBody } from "./handler.ts";
import { forgetPastCounts } from "./metrics.ts";

const WOKEN_AT_ONCE = 100;
/** The tables that list other objects, which clearing D1 would leave behind. */
const OF_OBJECTS = ["sessions", "tasks", "nodes"];
const NEXT = {
  clearing: "load",
  loading: "load",
  opening: "finish",
  waking: "finish",
  finished: "nothing",
} as const;

type OfArchive = Call<{ archive: string }>;

function refuse(code: string, message: string, fix: string): never {
  throw new HttpError(409, code, message, `${fix} Nothing was changed.`);
}

function requireFit(env: Env, own: routes.Source, source: routes.Source, objects: number): void {
  if (source.databaseSchema > own.databaseSchema || source.sessionSchema > own.sessionSchema) {
    const message = `The backup is of Nahida ${source.version}, whose data this ${own.version} cannot read.`;
    refuse("too_new", message, "Update the bot.");
  }
  if (objects > 0 && !env.BLOBS) {
    const message = `The backup holds ${objects} objects of an R2 bucket, and this bot has no bucket.`;
    refuse("no_bucket", message, "Bind one as BLOBS in wrangler.toml, as `nahida deploy --r2` does.");
  }
}

function requireOpen(storage: DurableObjectStorage): void {
  if (isClosed(storage))
    refuse("conflict", "The restore of another archive is unfinished.", "Run it again, or use a new bot.");
}

async function close(
  { env, storage, params }: OfArchive,
  databaseSchema: number,
  replace: boolean,
): Promise<Restore> {
  requireOpen(storage);
  await system(env).migrate();
  const { filled, settings: formerSettings } = await readHoldings(env.DB);
  const message = `This bot is not empty: it has ${filled.join(", ").replaceAll("_", " ")}.`;
  if (filled.some((table) => OF_OBJECTS.includes(table)))
    refuse(
      "not_empty",
      message,
      "Restore into a new one, before anyone chats with it: use another --data folder, or deploy under another name.",
    );
  if (filled.length > 0 && !replace) refuse("not_empty", message, "To have that deleted, add --replace.");
  // Another may have begun during the read.
  requireOpen(storage);
  return saveRestore(storage, { archive: params.archive, stage: "clearing", databaseSchema, formerSettings });
}

function restoreAt({ storage, params }: OfArchive, ...stages: Restore["stage"][]): Restore {
  const restore = restoreIn(storage);
  if (restore?.archive === params.archive && stages.includes(restore.stage)) return restore;
  throw new HttpError(409, "conflict", "No restore of that archive is at this step.", "Begin it again.");
}

async function load(env: Env, archive: string, slice: routes.Slice): Promise<void> {
  const place = { locationHint: lastBot(env)?.settings.locationHint };
  if (slice.kind === "database") await loadDump(d1Sqlite(env.DB), slice);
  else if (slice.kind === "session") await env.SESSIONS.getByName(slice.id, place).load(archive, slice);
  else await env.GATEWAYS.getByName(NODE_PREFIX + slice.id, place).importNode(JSON.stringify(slice.pairing));
}

/** From here on no slice is taken, since one that came again could bring back a row that the bot has dealt with. */
async function open({ env, storage, origin }: OfArchive, restore: Restore): Promise<Restore> {
  saveRestore(storage, { ...restore, stage: "opening" });
  await saveAddress(openDatabase(env.DB), origin);
  await openDatabaseAt(env.DB, restore.databaseSchema, restore.formerSettings);
  forgetPastCounts(storage);
  return saveRestore(storage, { ...restore, stage: "waking" });
}

export const RESTORE = [
  handle(routes.beginRestore, async ({ source, objects, ignoreKey, replace }, call) => {
    const { env, storage, params } = call;
    const own = await sourceOf(env);
    requireFit(env, own, source, objects);
    const isSameKey = own.keyCheck === source.keyCheck;
    if (!isSameKey && !ignoreKey) {
      refuse(
        "other_key",
        `This bot's ${SECRET_KEY} is not the one that the backup was made under, so it could not read the saved settings.`,
        `Give it that key: in .dev.vars, or with \`nahida wrangler secret put ${SECRET_KEY}\` if it is deployed. ` +
          "If the key is lost, --ignore-key restores all else.",
      );
    }
    // It is from these settings that sessions get their region.
    if (!isClosed(storage)) await freshBot(env).catch(() => undefined);
    const begun = restoreIn(storage);
    const restore =
      begun?.archive === params.archive ? begun : await close(call, source.databaseSchema, replace);
    if (restore.stage === "clearing") {
      await clearDatabase(env.DB, restore.databaseSchema);
      saveRestore(storage, { ...restore, stage: "loading" });
    }
    return { next: NEXT[restore.stage], isSameKey };
  }),
  handle(routes.loadSlice, async (_, call) => {
    const parsed = routes.slice.safeParse(await jsonBody(call.request, routes.MAX_SLICE_BYTES));
    if (parsed.error) throw new InputError(z.prettifyError(parsed.error));
    await load(call.env, restoreAt(call, "loading").archive, parsed.data);
    return DONE;
  }),
  handle(routes.loadObject, async ({ key, bytes }, call) => {
    restoreAt(call, "loading");
    const { env, request } = call;
    if (!env.BLOBS) throw new InputError("This bot has no bucket.");
    await env.BLOBS.put(key, request.body?.pipeThrough(new FixedLengthStream(bytes)) ?? "");
    return DONE;
  }),
  handle(routes.finishRestore, async (_, call) => {
    const { env, storage } = call;
    let restore = restoreAt(call, "loading", "opening", "waking", "finished");
    if (restore.stage === "finished") return { woken: 0, isFinished: true };
    if (restore.stage !== "waking") restore = await open(call, restore);
    await system(env).migrate();
    const ids = await everySessionAfter(openDatabase(env.DB), restore.woken ?? "", WOKEN_AT_ONCE);
    await Promise.all(ids.map((id) => env.SESSIONS.getByName(id).wake()));
    const isFinished = ids.length < WOKEN_AT_ONCE;
    saveRestore(storage, { ...restore, woken: ids.at(-1), stage: isFinished ? "finished" : "waking" });
    if (isFinished) {
      await freshBot(env).catch(() => undefined);
      await audit(env, { ...ADMIN, event: "backup.restored", subject: restore.archive });
    }
    return { woken: ids.length, isFinished };
  }),
];
