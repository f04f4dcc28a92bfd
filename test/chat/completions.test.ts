import { request as httpRequest } from "node:http";
import * as fc from "fast-check";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { GrowingText } from "../../src/api/growing-text.ts";
import { ADMIN_TOKEN, lastWords, obedient, startBot, until } from "../bot/harness.ts";
import { PNG } from "../providers/harness.ts";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

test("OpenAI's own library talks to the agent", async () => {
  const bot = await startBot({
    settings: { providers: { "openai-compatible": { models: { "test-model": { images: true } } } } },
  });
  const client = (apiKey) => new OpenAI({ baseURL: `${bot.runtime.url}/v1`, apiKey });
  const { chat, models } = client(ADMIN_TOKEN);
  const create = (messages, more) => chat.completions.create({ model: "nahida", messages, ...more });
  const ask = async (...messages) => (await create(messages)).choices[0].message.content;
  const seen = () => JSON.stringify(bot.model.requests.at(-1).messages);

  await expect(client("wrong").models.list()).rejects.toBeInstanceOf(OpenAI.AuthenticationError);
  expect((await bot.fetch("/v1/chat/completions", { method: "POST" })).status).toBe(401);
  expect((await models.list()).data).toMatchObject([{ id: "nahida" }]);

  // A conversation that goes on keeps its tool results, whatever else is asked in between.
  const calls = user(JSON.stringify([["act", { value: "first" }]]));
  const first = await create([{ role: "system", content: "Be brief." }, calls]);
  expect(first.choices).toMatchObject([
    { message: assistant("results: act did first"), finish_reason: "stop" },
  ]);
  expect(first.usage.total_tokens).toBeGreaterThan(0);
  expect(seen()).toContain("Be brief.");
  expect(await ask(user("a title, please"))).toBe("echo: a title, please");
  expect(seen()).not.toContain("first");
  await ask(
    { role: "system", content: "Be long." },
    calls,
    assistant(" results: act did first\n"),
    user("more"),
  );
  expect(bot.model.requests.at(-1).messages.map(({ role }) => role)).toContain("tool");
  expect(seen()).toContain("Be long.");

  // An edited one is handed over as it is now.
  await ask(user("one"), assistant("edited"), user("two"));
  expect(seen()).toContain("assistant: edited");
  expect(seen()).not.toMatch(/first|title/);

  const risky = user('[["risky"]]');
  const question = await ask(risky);
  const approval = user(/\/approve [\w-]+/.exec(question)[0]);
  expect(await ask(risky, assistant(question), approval)).toContain("risky did");

  await ask(user([{ type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } }]));
  expect(JSON.stringify(bot.model.requests.at(-1).body)).toContain(PNG);

  const many = Array.from({ length: 8 }, (_, index) => `number ${index}`);
  expect(await Promise.all(many.map((text) => ask(user(text))))).toEqual(many.map((text) => `echo: ${text}`));

  bot.model.respond((request) => {
    const reply = obedient(request);
    const slowly = { chunkChars: 5, chunkDelayMs: 50 };
    return typeof reply === "string"
      ? { text: reply, ...slowly }
      : { ...reply, text: "Let me see.", ...slowly };
  });
  const pieces = [];
  const stream = chat.completions
    .stream({ model: "nahida", messages: [calls], stream_options: { include_usage: true } })
    .on("content", (piece) => pieces.push(piece));
  const streamed = await stream.finalChatCompletion();
  expect(streamed.choices[0].message.content).toBe("Let me see.\n\nresults: act did first");
  expect(pieces.length).toBeGreaterThan(2);
  expect(streamed.usage.completion_tokens).toBeGreaterThan(0);

  bot.model.respond(() => ({ text: "word ".repeat(2000), chunkChars: 5, chunkDelayMs: 20 }));
  for await (const { choices } of await create([user("endless")], { stream: true }))
    if (choices[0].delta.content) break;
  await until(() => expect(bot.model.requests.at(-1).aborted).toBe(true));

  // Until it writes, workerd notices a connection that is reset, and not one that is closed.
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const abandoned = httpRequest(`${bot.runtime.url}/v1/chat/completions`, { method: "POST", headers });
  abandoned.on("error", () => {}).end(JSON.stringify({ messages: [user("endless too")] }));
  await until(() => expect(lastWords(bot.model.requests.at(-1))).toBe("endless too"));
  abandoned.socket.resetAndDestroy();
  await until(() => expect(bot.model.requests.at(-1).aborted).toBe(true));

  bot.model.respond(() => ({ error: { status: 401 } }));
  await expect(ask(user("fail"))).rejects.toMatchObject({ status: 502, code: "run_failed" });
  expect(bot.model.requests.filter((request) => lastWords(request) === "fail")).toHaveLength(1);
  await expect(Array.fromAsync(await create([user("fail")], { stream: true }))).rejects.toMatchObject({
    code: "run_failed",
  });

  for (const [messages, more, words] of [
    [[user("a"), assistant("b")], {}, "must be the user's"],
    [[user("a")], { n: 2 }, "one answer"],
    [[user("a")], { tool_choice: "required" }, "its own tools"],
    [[user("a".repeat(100_001))], {}, "100000"],
    [[user([{ type: "image_url", image_url: { url: "data:,%%" } }])], {}, "base64"],
  ])
    await expect(create(messages, more)).rejects.toThrow(new RegExp(`^400 .*${words}`, "s"));
});

test("streamed text comes to the reply exactly, however its drafts were cut", async () => {
  const reply = (markdown) => ({ type: "item", item: { type: "reply", markdown } });
  const texts = fc.string({ minLength: 1 }).map((text) => `a${text}z`);
  const property = fc.property(texts, fc.array(fc.nat(30)), fc.boolean(), (text, cuts, isInterrupted) => {
    const growing = new GrowingText();
    const drafts = [1, ...cuts].map((cut) => ({ type: "draft", keep: 0, text: text.slice(0, cut + 1) }));
    const aside = isInterrupted ? [reply("Approve?")] : [];
    const events = [...drafts, ...aside, reply(text), drafts[0], { type: "draft", keep: 0, text: "" }];
    const given = events.map((event) => growing.take(event)).join("") + growing.end();
    expect(given).toBe(isInterrupted ? `${text}\n\nApprove?` : text);
  });
  await fc.assert(property, { seed: 1 });
});
