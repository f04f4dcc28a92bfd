import { expect, test } from "vitest";
import { WORKER_NAME } from "../../src/cli/runtime.ts";
import { OWNER, startBot, until } from "../bot/harness.ts";

const USED_UP = /daily quota of the Free plan is used up .* renews at 00:00 UTC/;

async function exhaust(bot, ...quotas) {
  await bot.fetch("/exhausted-quotas", { method: "PUT", body: JSON.stringify(quotas) });
}

const stalls = (bot) => bot.logged("duty.failed").filter(({ duty }) => duty === "alarm").length;

/** The cron tick, as it would come once the time at which the session has listed itself is well past. */
async function laterTick(bot) {
  const backdate = "UPDATE sessions SET due_at = 1 WHERE due_at BETWEEN 2 AND ? RETURNING id";
  await until(async () => expect(await bot.d1(backdate, Date.now())).toHaveLength(1));
  await bot.runtime.triggerCron();
}

test("with the objects' rows used up, nothing is acknowledged or repeated, and all is answered once they renew", async () => {
  const bot = await startBot();
  bot.model.respond(async ({ lastUserText }) => {
    if (bot.model.requests.length === 1) await exhaust(bot, "objectWrites");
    return `about ${lastUserText.match(/first|second/g).at(-1)}`;
  });
  await bot.send("first");
  await until(() => expect(stalls(bot)).toBeGreaterThan(0));
  expect(bot.logged("duty.failed")[0].error).toMatch(USED_UP);

  const second = bot.telegram.message({ from: OWNER, text: "second" });
  expect(await bot.post(second)).toBe(503);
  await until(() => expect(bot.logged("webhook.failed")[0].error).toMatch(USED_UP));
  await laterTick(bot);
  // It has listed itself again, so the sweep has been there.
  await until(async () =>
    expect(await bot.d1("SELECT 1 FROM sessions WHERE due_at BETWEEN 2 AND ?", Date.now())).toHaveLength(1),
  );
  expect(bot.model.requests).toHaveLength(1);

  await exhaust(bot);
  await laterTick(bot);
  expect(await bot.replies(1)).toEqual(["about first"]);
  expect(await bot.post(second)).toBe(200);
  expect(await bot.replies(2)).toEqual(["about first", "about second"]);
});

test("a reply that cannot be recorded as sent is not sent again at each sweep, even by a new instance", async () => {
  const bot = await startBot();
  bot.telegram.intercept(async ({ method }) => {
    if (method === "sendMessage") await exhaust(bot, "objectWrites");
  });
  await bot.ask("hello");
  for (let sweeps = 0; sweeps < 3; sweeps++) {
    await until(() => expect(stalls(bot)).toBeGreaterThan(0));
    await bot.runtime.miniflare.unsafeEvictDurableObject(WORKER_NAME, "SessionDurableObject", {
      name: `telegram:${OWNER}`,
    });
    const before = stalls(bot);
    await laterTick(bot);
    await until(() => expect(stalls(bot)).toBeGreaterThan(before));
  }
  // The one alarm that was set in time may meet a new instance, which then repeats the send.
  expect(bot.telegram.sentTo(OWNER).length).toBeLessThanOrEqual(2);
});

test("with D1's rows used up, chats go on or wait, and no usage is lost", async () => {
  const bot = await startBot({ variables: { NAHIDA_MEMBERS: "telegram:2" } });
  await bot.ask("/whoami");
  await exhaust(bot, "d1Writes");
  expect(await bot.ask("one")).toBe("echo: one");
  const failures = (name) => bot.logged("duty.failed").filter(({ duty }) => duty === name);
  await until(() => expect(failures("reports")[0].error).toMatch(USED_UP));

  await exhaust(bot, "d1Reads");
  await bot.send("two");
  await until(() => expect(failures("queue")[0].error).toMatch(USED_UP));
  const fromNewChat = bot.telegram.message({ from: 2, text: "three" });
  expect(await bot.post(fromNewChat)).toBe(503);

  await exhaust(bot);
  expect((await bot.replies(3)).at(-1)).toBe("echo: two");
  await until(async () =>
    expect(await bot.d1("SELECT sum(calls) AS calls FROM usage")).toEqual([{ calls: 2 }]),
  );
  expect(await bot.post(fromNewChat)).toBe(200);
  expect(await bot.replies(1, 2)).toEqual(["echo: three"]);
});

test("with D1's rows used up, which blinds the shared caps, a member is stopped", async () => {
  const bot = await startBot({ variables: { NAHIDA_MEMBERS: "telegram:2" } });
  await bot.ask("/whoami");
  await exhaust(bot, "d1Writes");
  await bot.ask("one", { from: 2 });
  await until(() => expect(bot.logged("duty.failed").map(({ session }) => session)).toContain("telegram:2"));
  expect(await bot.ask("two", { from: 2 })).toContain("used up for today");
  expect(bot.model.requests).toHaveLength(1);
});
