import { expect, test } from "vitest";
import { deleteOldAudit } from "../../src/store/audit.ts";
import { openDatabase } from "../../src/store/database.ts";
import { until } from "../bot/harness.ts";
import { startNode, startNodeBot } from "./harness.ts";

test("the audit log leaves out what a command line spells as a secret, is paged, and is trimmed in slices", async () => {
  const bot = await startNodeBot();
  await startNode(bot);
  const spellings = [
    ["--api-key", "HIDDEN"],
    ["--token=HIDDEN"],
    ["-H", "Authorization: Bearer HIDDEN"],
    ["-u", "kim:HIDDEN"],
    ["https://kim:HIDDEN@example.com/?access_token=HIDDEN&kept=1"],
    ["-c", `DB_PASSWORD='HIDDEN too' run --secret "HIDDEN too" --passwd HIDDEN`],
    ["-d", '{"password": "HIDDEN too"}'],
    ["-c", 'password = "HIDDEN too"'],
  ];
  await bot.exec(["tool", ...spellings.flat()]);
  const [{ detail }] = await until(async () => {
    const held = await bot.audit("event=node.held");
    expect(held).toHaveLength(1);
    return held;
  });
  expect(detail.request).not.toMatch(/HIDDEN|too\b/);
  expect(detail.request).toContain("https://kim:[secret]@example.com/?access_token=[secret]&kept=1");
  expect(await bot.audit("subject=home&cursor=3&limit=1")).toMatchObject([{ event: "node.paired" }]);

  await bot.settled();
  await bot.ask([["browser", { action: "type", ref: "e3", text: "HIDDEN" }]]);
  await until(async () =>
    expect((await bot.audit("event=node.held")).at(-1).detail.request).toContain('"e3","text":"[secret]"'),
  );

  await bot.d1(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
    INSERT INTO audit (id, at, event, subject, detail) SELECT -i, 0, 'old', 'x', '{}' FROM n`);
  const database = openDatabase(await bot.runtime.miniflare.getD1Database("DB"));
  for (const left of [104, 4, 4]) {
    await deleteOldAudit(database);
    expect(await bot.d1("SELECT count(*) AS left FROM audit")).toEqual([{ left }]);
  }
});
