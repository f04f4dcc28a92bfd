import { deepStrictEqual } from "node:assert";
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../src/cli/api.ts";
import { checkBackup, loadBackup } from "../src/cli/backup/load.ts";
import { saveBackup } from "../src/cli/backup/save.ts";
import { databaseContents, sessionContents } from "../test/backup/contents.ts";
import { Sandbox } from "../test/cli/launch.ts";
import { newChat } from "./chats.ts";
import { type Figure, timed } from "./figures.ts";
import { SECRETS, startInProcess } from "./in-process.ts";

const SESSIONS = 1000;
const AT_ONCE = 50;
const SOON = 100;
/** Past the alarms that follow a turn. */
const SETTLE_MS = 10_000;

const quietly = (): void => undefined;

async function inBatches<Item, Result>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let at = 0; at < items.length; at += AT_ONCE)
    results.push(...(await Promise.all(items.slice(at, at + AT_ONCE).map(work))));
  return results;
}

/**
 * Backs up 1,000 sessions that each have a turn and a job, and restores them. It throws unless the content is
 * equal, and unless the jobs of 100 further sessions, due after the restore, fire once and by their own alarms.
 */
export async function backup(): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const path = stack.use(new Sandbox()).path("bot.tar.gz");
  const options = {
    unsafeInspectDurableObjects: true,
    variables: { NAHIDA_MEMORY_CONSOLIDATE_AFTER_MINUTES: "0" },
  };
  const chats = Array.from({ length: SESSIONS }, newChat);
  const soon = Array.from({ length: SOON }, newChat);
  const contentsOf = async ({ runtime }: typeof source): Promise<unknown> => ({
    database: await databaseContents(runtime),
    sessions: await inBatches(chats, (chat) => sessionContents(runtime, `telegram:${chat}`)),
  });

  const sourceStack = stack.use(new AsyncDisposableStack());
  const source = await startInProcess(sourceStack, options);
  const fillMs = await timed(() =>
    inBatches(chats, async (chat) => {
      await source.world.ask(source.url, chat, `Hello from ${chat}.`);
      await source.world.ask(source.url, chat, "/cron add in 5h | tea");
    }),
  );
  // Copying and comparing take a few times as long as filling, on any machine.
  const dueAt = Math.ceil((Date.now() + 2 * SETTLE_MS + 4 * fillMs) / 1000) * 1000;
  const line = `/cron add ${new Date(dueAt).toISOString()} | tea`;
  await inBatches(soon, (chat) => source.world.ask(source.url, chat, line));
  await sleep(SETTLE_MS);
  const backupMs = await timed(() =>
    saveBackup(connect(source.url, SECRETS.NAHIDA_ADMIN_TOKEN), path, quietly),
  );
  const before = await contentsOf(source);
  await sourceStack.disposeAsync();

  const target = await startInProcess(stack, options);
  const api = connect(target.url, SECRETS.NAHIDA_ADMIN_TOKEN);
  const restoreMs = await timed(async () =>
    loadBackup(api, path, await checkBackup(path, quietly), { onProgress: quietly }),
  );
  const after = await contentsOf(target);
  if (Date.now() > dueAt) throw new Error("The jobs were due before the content had been compared.");
  deepStrictEqual(after, before);

  const { telegram } = target.world;
  await Promise.all(soon.map((chat) => telegram.waitFor(chat, 1, dueAt - Date.now() + 6 * SETTLE_MS)));
  await sleep(SETTLE_MS);
  const sent = [...chats, ...soon].filter((chat) => telegram.sentTo(chat).length > 0);
  deepStrictEqual(
    sent.map((chat) => [chat, telegram.sentTo(chat).length]),
    soon.map((chat) => [chat, 1]),
  );
  return [
    { name: `${SESSIONS + SOON} sessions (ms)`, base: [backupMs], bot: [restoreMs] },
    { name: "The archive (KB)", bot: [statSync(path).size / 1000] },
  ];
}
