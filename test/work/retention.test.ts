import { expect, test } from "vitest";
import { until } from "../bot/harness.ts";
import { PNG } from "../providers/harness.ts";
import { DAY, HOME, startWorkBot } from "./harness.ts";

const tablesOf = (bot, session) =>
  bot.sql(session, "SELECT name FROM sqlite_master WHERE name IN ('state', 'history')");

test("the tick removes old keys, media and tasks, after which the session leaves the sweep alone", async () => {
  const bot = await startWorkBot({ bucket: true });
  await bot.ask("old", { photo: Buffer.from(PNG, "base64") });
  await bot.ask("new", { photo: Buffer.from(PNG, "base64") });
  await bot.send([["agent_spawn", { task: "old" }], ["agent_spawn", { task: "new" }], ["agent_yield"]]);
  await bot.said("heard");
  await until(async () =>
    expect(await bot.d1("SELECT 1 FROM usage WHERE job LIKE 'agent/%'")).toHaveLength(2),
  );
  await until(async () =>
    expect(await bot.sql(HOME, "SELECT json_array_length(json, '$.ledger.pending') AS n FROM state")).toEqual(
      [{ n: 0 }],
    ),
  );
  await bot.d1("UPDATE tasks SET queued_at = queued_at - ? WHERE label = 'old'", 15 * DAY);
  await bot.sql(HOME, "UPDATE seen SET at = at - ?", 4 * DAY);
  await bot.sql(HOME, "UPDATE blobs SET at = at - ? WHERE seq = 1", 91 * DAY);
  await bot.sql(
    HOME,
    "UPDATE state SET json = json_remove(json_set(json, '$.tidyAt', 1), '$.unconsolidated')",
  );
  await bot.restart();
  await bot.sweep();

  expect((await bot.ledger()).map((task) => task.label)).toEqual(["new"]);
  expect(await tablesOf(bot, `${HOME}/1`)).toEqual([]);
  expect(await tablesOf(bot, `${HOME}/2`)).toHaveLength(2);
  await until(async () =>
    expect((await bot.d1("SELECT due_at FROM sessions"))[0].due_at).toBeGreaterThan(Date.now() + 89 * DAY),
  );
  expect(
    await bot.sql(HOME, "SELECT (SELECT count(*) FROM seen) AS keys, (SELECT count(*) FROM blobs) AS blobs"),
  ).toEqual([{ keys: 0, blobs: 1 }]);
  expect((await (await bot.runtime.miniflare.getR2Bucket("BLOBS")).list()).objects).toHaveLength(1);

  await bot.ask("/reset");
  expect(await bot.ledger()).toEqual([]);
  await bot.runtime.triggerCron();
  expect(await tablesOf(bot, `${HOME}/2`)).toEqual([]);
});

test("the sweep gets a consolidation done whose alarm was lost, works in slices, and drops lines with no session", async () => {
  const bot = await startWorkBot();
  await bot.ask("I keep bees");
  await until(async () => expect(await bot.d1("SELECT 1 FROM sessions")).toHaveLength(1));
  await bot.sql(HOME, "UPDATE state SET json = json_set(json, '$.unconsolidated.dueAt', 1)");
  await bot.d1(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 205)
    INSERT INTO sessions (id, kind, name, active_at, due_at) SELECT 'telegram:9' || i, 'private', '', 0, 0 FROM n`);
  await bot.restart();
  await bot.sweep();
  await until(() => expect(bot.model.requests).toHaveLength(2));
  await until(async () => expect(await bot.d1("SELECT id FROM sessions")).toEqual([{ id: HOME }]));
});
