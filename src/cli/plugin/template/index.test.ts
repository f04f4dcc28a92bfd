import assert from "node:assert/strict";
import { test } from "node:test";
import { mockBot } from "nahida-sdk/testing";
import plugin from "./index.ts";

test("the tool greets with the configured word", async () => {
  const bot = mockBot(plugin, { config: { greeting: "Welcome" } });
  assert.equal(await bot.callTool("my_plugin_greet", { name: "Ada" }), "Welcome, Ada!");
});

test("the command greets whoever sends it", async () => {
  const reply = await mockBot(plugin).command("/my_plugin", { caller: { name: "Ada" } });
  assert.equal(reply, "Hello, Ada!");
});
