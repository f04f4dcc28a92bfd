import assert from "node:assert/strict";
import { test } from "node:test";
import { mockBot } from "nahida-sdk/testing";
import notifier from "./index.ts";

test("an alert reaches the owners once, and its text stays text", async () => {
  const bot = mockBot(notifier);
  const alert = { id: "7", title: "Disk full", text: "*95%*" };
  await bot.webhook("notifier", alert);
  await bot.webhook("notifier", alert);
  assert.deepEqual(bot.sent, [{ to: "owners", markdown: "**Disk full**\n\n\\*95\\%\\*" }]);
});

test("a body that is no alert is refused with the reason", async () => {
  const bot = mockBot(notifier);
  await assert.rejects(bot.webhook("notifier", "title=Hi"), /not JSON/);
  await assert.rejects(bot.webhook("notifier", { text: "Hi" }), /at title/);
  assert.deepEqual(bot.sent, []);
});
