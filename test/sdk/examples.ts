// What each example does in a real bot, however it got there.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { OWNER, until } from "../bot/harness.ts";

const TOKEN = "token-of-an-example";

/** The service that an example talks to. `answer` gives JSON, or a status. */
async function startService(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming);
    const request = { url: incoming.url, headers: incoming.headers, json: body && JSON.parse(body) };
    const given = answer(request, requests.push(request));
    if (typeof given === "number") response.writeHead(given).end();
    else response.end(JSON.stringify(given));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

async function post(bot, path, json, token = TOKEN) {
  const headers = { authorization: `Bearer ${token}` };
  const response = await bot.fetch(`/webhooks/${path}`, {
    method: "POST",
    headers,
    body: JSON.stringify(json),
  });
  return { status: response.status, text: await response.text() };
}

/** Each gives its variables, and then what to check in a bot that has them. */
const BEHAVIOURS = {
  async weather() {
    const service = await startService(() => ({ current: { temperature_2m: 41 } }));
    const variables = { NAHIDA_PLUGIN_WEATHER_URL: service.url, NAHIDA_PLUGIN_WEATHER_UNIT: "fahrenheit" };
    async function check(bot) {
      const ask = (latitude) => bot.ask([["weather_now", { latitude, longitude: 10.7 }]]);
      expect(await ask(59.9)).toBe("results: 41 degrees fahrenheit");
      expect(await ask(599)).toContain("The arguments of weather_now are wrong");
      expect(service.requests.map(({ url }) => url)).toEqual([
        "/v1/forecast?current=temperature_2m&latitude=59.9&longitude=10.7&temperature_unit=fahrenheit",
      ]);
    }
    return { variables, check };
  },

  async notifier() {
    async function check(bot) {
      const before = bot.telegram.sentTo(OWNER).length;
      const alert = { id: "7", title: "Disk full", text: "*95%* of [sda](x)" };
      expect(await post(bot, "notifier", alert, "wrong")).toMatchObject({ status: 401 });
      expect(await post(bot, "notifier", {})).toEqual({
        status: 400,
        text: expect.stringContaining("title"),
      });
      for (const body of [alert, alert, { title: "Over" }])
        expect(await post(bot, "notifier", body)).toMatchObject({ status: 200 });
      expect((await bot.replies(before + 2)).slice(before)).toEqual([
        "Disk full\n\n*95%* of [sda](x)",
        "Over",
      ]);
    }
    return { variables: { NOTIFIER_TOKEN: TOKEN }, check };
  },

  async "http-chat"() {
    const service = await startService((_, count) => (count === 1 ? 502 : 200));
    const variables = {
      NAHIDA_MEMBERS: "http-chat:ada",
      NAHIDA_PLUGIN_HTTP_CHAT_URL: `${service.url}/replies`,
      HTTP_CHAT_TOKEN: TOKEN,
    };
    async function check(bot) {
      const before = bot.model.requests.length;
      const message = { id: "1", user: "ada", text: "Hello" };
      expect(await post(bot, "http-chat", message, "wrong")).toMatchObject({ status: 401 });
      expect(await post(bot, "http-chat", {})).toEqual({
        status: 400,
        text: expect.stringContaining("user"),
      });
      for (const body of [message, message])
        expect(await post(bot, "http-chat", body)).toMatchObject({ status: 200 });
      await until(() => expect(service.requests).toHaveLength(2));
      await bot.settled("http-chat:ada");
      const reply = { url: "/replies", json: { user: "ada", text: "echo: Hello" } };
      // The first was refused, and the outbox tried again.
      expect(service.requests).toMatchObject([reply, reply]);
      expect(bot.model.requests).toHaveLength(before + 1);
    }
    return { variables, check };
  },

  // Last, since it takes the fake model's place.
  async "ollama-native"() {
    const write = { function: { name: "memory_write", arguments: { text: "Likes tea." } } };
    const service = await startService(({ json }, count) => {
      if (count === 1) return 503;
      const isResult = json.messages.at(-1).role === "tool";
      return { message: isResult ? { content: "Noted." } : { content: "", tool_calls: [write] } };
    });
    async function check(bot) {
      await bot.api("PATCH", "/settings", { model: "ollama-native/llama3.2" });
      await bot.ask("/new");
      expect(await bot.ask("I like tea.")).toBe("Noted.");
      const [, , { url, headers, json }] = service.requests;
      expect([url, headers.authorization, json.model]).toEqual(["/api/chat", `Bearer ${TOKEN}`, "llama3.2"]);
      expect(json.messages).toMatchObject([
        { role: "system" },
        { role: "user", content: expect.stringContaining("I like tea.") },
        { role: "assistant", tool_calls: [write] },
        { role: "tool", content: expect.not.stringContaining("Error") },
      ]);
    }
    return { variables: { OLLAMA_NATIVE_BASE_URL: service.url, OLLAMA_NATIVE_API_KEY: TOKEN }, check };
  },
};

export const EXAMPLES = Object.keys(BEHAVIOURS);

/** `start(variables, folders)` gives a bot of the harness, with those variables and the examples in those folders. */
export function testExamples(way, start) {
  test(`every example works ${way}`, { timeout: 60_000 }, async () => {
    const scenes = await Promise.all(Object.values(BEHAVIOURS).map((prepare) => prepare()));
    const bot = await start(
      Object.assign({}, ...scenes.map(({ variables }) => variables)),
      EXAMPLES.map((name) => join(import.meta.dirname, "../../examples", name)),
    );
    for (const { check } of scenes) await check(bot);
  });
}
