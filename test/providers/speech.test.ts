import { expect, test } from "vitest";
import { PROVIDERS } from "../../src/plugins/providers/index.ts";
import { connect, failureOf } from "./harness.ts";

// workerd has it, and Node 24 does not.
Uint8Array.prototype.toBase64 ??= function () {
  return Buffer.from(this).toString("base64");
};

const TRANSCRIBING = ["openai", "groq", "openai-compatible", "responses-compatible", "workers-ai"];
const BYTES = Uint8Array.from({ length: 256 }, (_, index) => index);
const MODEL = "@cf/openai/whisper-large-v3-turbo";

function listener(id, access) {
  const { model, provider, connection } = connect(id, {}, access);
  const hear = (speech, context) =>
    provider.transcribe(
      { model: MODEL, name: "Voice.OGG", bytes: BYTES, ...speech },
      { connection, fetch: model.fetch, signal: new AbortController().signal, ...context },
    );
  return { model, hear };
}

test("only the services that transcribe offer it", () => {
  expect(PROVIDERS.filter(({ transcribe }) => transcribe).map(({ id }) => id)).toEqual(TRANSCRIBING);
});

test.each(TRANSCRIBING)("%s turns a recording into text, and maps a failure as for any call", async (id) => {
  const { model, hear } = listener(id);
  model.transcribe(() => " 你好\n");
  expect(await hear()).toEqual({ text: "你好" });
  expect(model.recordings).toMatchObject([{ model: MODEL, bytes: BYTES }]);
  model.transcribe(() => ({ error: { status: 429, headers: { "retry-after": "3" } } }));
  expect(await failureOf(hear())).toMatchObject({ kind: "rate_limit", retryAfterMs: 3000 });
});

test("usage in tokens is passed on, and usage in seconds is left to the host", async () => {
  const { model, hear } = listener("openai");
  model.transcribe(() => ({ text: "a", usage: { type: "tokens", input_tokens: 30, output_tokens: 2 } }));
  expect((await hear()).usage).toMatchObject({ input: 30, output: 2 });
  model.transcribe(() => ({ text: "a", usage: { type: "duration", seconds: 3 } }));
  expect(await hear()).toEqual({ text: "a" });
});

test.each([
  ["an unknown format", { name: "voice.silk" }, {}, "request", "Invalid file format"],
  ["a recording over 25 MB", { bytes: new Uint8Array(25 * 2 ** 20 + 1) }, {}, "request", "25 MB"],
  ["a lower limit", {}, { fetch: async () => new Response("Too big", { status: 413 }) }, "request", "413"],
  ["a web page", {}, { fetch: async () => new Response("<title>Home</title>") }, "malformed", "Home"],
  ["a lost connection", {}, { fetch: () => Promise.reject(new Error("reset")) }, "unavailable", "reset"],
])("%s is named as the cause", async (_name, speech, context, kind, words) => {
  const error = await failureOf(listener("groq").hear(speech, context));
  expect(error).toMatchObject({ kind, message: expect.stringContaining(words) });
});

test("a wrong key is refused, and an abort rejects with its reason", async () => {
  expect((await failureOf(listener("openai", { apiKey: "wrong" }).hear())).kind).toBe("auth");
  const { model, hear } = listener("openai");
  const controller = new AbortController();
  model.transcribe(() => new Promise(() => controller.abort(new Error("Stopped."))));
  await expect(hear({}, { signal: controller.signal })).rejects.toThrow(/^Stopped\.$/);
});
