import assert from "node:assert/strict";
import { test } from "node:test";
import { mockBot } from "nahida-sdk/testing";
import weather from "./index.ts";

const OSLO = { latitude: 59.9, longitude: 10.7 };

test("a guest gets the temperature in the configured unit", async () => {
  const bot = mockBot(weather, {
    config: { unit: "fahrenheit" },
    fetch: () => Response.json({ current: { temperature_2m: 41 } }),
  });
  const answer = await bot.callTool("weather_now", OSLO, { caller: { role: "guest" } });
  assert.equal(answer, "41 degrees fahrenheit");
  assert.match(String(bot.requests[0]?.url), /latitude=59.9&longitude=10.7&temperature_unit=fahrenheit/);
});

test("the model is told when the service is down", async () => {
  const bot = mockBot(weather, { fetch: () => new Response(null, { status: 503 }) });
  await assert.rejects(bot.callTool("weather_now", OSLO), /answered 503/);
});
