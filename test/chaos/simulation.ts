import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { ADMIN_TOKEN, MODEL_KEY, OWNER, until, WEBHOOK_SECRET } from "../bot/harness.ts";
import { scratchFolder, startNode, startNodeBot } from "../nodes/harness.ts";
import { audit, PERSON_CAP } from "./audit.ts";
import { modelOf } from "./model.ts";
import { approveAll, chatsOf, converse, deliver } from "./people.ts";
import { seeded } from "./random.ts";

/** The share of the chances at which each fault strikes. */
const RATES = {
  reset: 0.01,
  d1: 0.01,
  r2: 0.1,
  model: 0.04,
  telegram: 0.03,
  redelivery: 0.1,
  reordering: 0.3,
};
const WAITER_SECRET = "waiter-secret-for-the-tests";
const MUCH = "1000000000";

async function startWorld(seed, size) {
  const chats = chatsOf(size.chats);
  const listed = (...roles) =>
    chats
      .filter(({ role }) => roles.includes(role))
      .flatMap(({ people }) => people.map((id) => `telegram:${id}`));
  const bot = await startNodeBot({
    project: "chaos",
    entry: join(import.meta.dirname, "worker.ts"),
    bucket: true,
    strict: false,
    variables: {
      NAHIDA_OWNERS: [`telegram:${OWNER}`, ...listed("owner")].join(),
      NAHIDA_MEMBERS: listed("member").join(),
      NAHIDA_GUESTS: listed("guest", "spendthrift").join(),
      NAHIDA_SPENDING_BOT_TOKENS: MUCH,
      NAHIDA_SPENDING_CHAT_TOKENS: MUCH,
      NAHIDA_SPENDING_PERSON_TOKENS: `${PERSON_CAP}`,
      NAHIDA_SPENDING_GUEST_RUNS_PER_MINUTE: "1000",
      NAHIDA_GROUPS_LOOP_TURNS: "1000",
      NAHIDA_JOBS_RETRY_SECONDS: "1",
      WAITER_SECRET,
    },
  });
  const waiter = { plugins: { waiter: { url: bot.probe.url } } };
  expect(await bot.api("PATCH", "/settings", waiter)).toMatchObject({ status: 200 });
  await startNode(bot, { args: ["--allow", "sh"] });

  const secrets = [ADMIN_TOKEN, MODEL_KEY, WEBHOOK_SECRET, WAITER_SECRET, bot.telegram.token];
  const world = {
    ...{ seed, size, bot, chats, random: seeded(seed), folder: scratchFolder() },
    ...{ turns: new Map(), kills: [], faults: [], breaches: [], rates: {}, modelCalls: 0, isOver: false },
    breach: (words) => void world.breaches.push(words),
    holdsSecret: (text) => secrets.some((secret) => text.includes(secret)),
    strikes: (fault) => world.random.chance(world.rates[fault] ?? 0) && world.faults.push(fault) > 0,
    async setRates(rates) {
      world.rates = rates;
      const body = JSON.stringify({ seed: seed + world.kills.length, rates });
      await (await bot.fetch("/chaos", { method: "POST", body })).text();
    },
  };
  return world;
}

function playServers(world) {
  const { bot, random } = world;
  bot.model.respond(modelOf(world));
  bot.telegram.intercept(() => {
    if (!world.strikes("telegram")) return undefined;
    return random.pick([
      { error_code: 429, description: "Too Many Requests: retry after 1", parameters: { retry_after: 1 } },
      { error_code: 502, description: "Bad Gateway" },
    ]);
  });
  const finish = async (body) =>
    (await bot.fetch("/webhooks/waiter", { method: "POST", body, headers: { authorization: WAITER_SECRET } }))
      .status;
  bot.probe.respond = async ({ name, value, handle }) => {
    if (handle) void sleep(random.below(500)).then(() => deliver(world, () => finish(handle)));
    await sleep(random.below(40));
    return `${name} did ${value}${value.endsWith("large") ? " and more".repeat(4000) : ""}`;
  };
}

/** Kills the runtime at even steps through the traffic, and runs the cron trigger after each start. */
async function killNowAndThen(world) {
  const { bot, size, turns, kills } = world;
  while (kills.length < size.kills && !world.isOver) {
    await sleep(world.random.below(100));
    if (turns.size < (size.turns * (kills.length + 1)) / (size.kills + 1)) continue;
    await bot.restartInPlace(() => kills.push({ at: Date.now() }));
    await world.setRates(RATES);
    await bot.runtime.triggerCron().catch(() => undefined);
  }
}

/** Plays mixed traffic under faults. Returns the promises that were broken, and what was done. */
export async function simulate(seed, size) {
  const world = await startWorld(seed, size);
  const { bot, chats } = world;
  playServers(world);
  await world.setRates(RATES);
  const background = [approveAll(world), killNowAndThen(world)];
  await Promise.all(chats.map((chat) => converse(world, chat)));
  world.isOver = true;
  await Promise.all(background);

  await world.setRates({});
  const busy = `SELECT (SELECT count(*) FROM inbox) + (SELECT count(*) FROM outbox)
    + (SELECT json_array_length(json, '$.ledger.pending') + (json -> 'run' IS NOT NULL) FROM state) AS busy`;
  for (const { session, role } of world.breaches.length > 0 ? [] : chats)
    if (role !== "stranger")
      await until(async () => expect(await bot.sql(session, busy), session).toEqual([{ busy: 0 }]), 60_000);
  const figures = await audit(world);
  const sent = bot.telegram.sent.map(({ at, chatId, text }) => JSON.stringify({ at, chatId, text }));
  return { figures, breaches: [...new Set(world.breaches)], record: [...bot.logs, ...sent] };
}
