// The guard around every test's bot does the checking. These are the loads that come nearest to its limits.
import { expect, test } from "vitest";
import { OWNER, startBot, until } from "../bot/harness.ts";

test("a run of 40 steps, each with several fetches and queries, finishes and leaves no timer", async () => {
  const bot = await startBot();
  bot.model.respond(() => {
    const step = bot.model.requests.length;
    if (step === 40) return "done";
    const toolCalls = [
      { name: "act", input: {} },
      { name: "workspace_write", input: { path: `step-${step}.md`, content: "Done." } },
      { name: "memory_search", input: { query: "steps" } },
    ];
    return { toolCalls };
  });
  await bot.send("go");
  expect(await bot.replies(1, OWNER, 25_000)).toEqual(["done"]);
  expect(bot.probe.calls).toHaveLength(39);
  expect(await bot.d1("SELECT 1 FROM files WHERE path LIKE 'step-%'")).toHaveLength(39);
  expect(bot.logged("run.resumed")).toEqual([]);
  await until(async () =>
    expect(await bot.d1("SELECT sum(calls) AS calls FROM usage")).toEqual([{ calls: 40 }]),
  );
  await until(async () => expect(await (await bot.fetch("/running-timers")).json()).toEqual([]));
});

test("the largest message fits in a row", async () => {
  const bot = await startBot();
  bot.model.respond(() => "read");
  const quote = { text: "\u0001".repeat(80_000) };
  const reply_to_message = { text: "草", from: { id: 2 } };
  expect(await bot.ask("草".repeat(160_000), { quote, reply_to_message })).toBe("read");
});
