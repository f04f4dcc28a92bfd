import { expect, test } from "vitest";
import { PNG } from "../providers/harness.ts";
import { startQq } from "../qq/harness.ts";
import { elevenlabsError, SOUNDS, startElevenlabsServer, VOICE } from "../servers/paid/elevenlabs.ts";
import { imageError, startImageServer } from "../servers/paid/images.ts";
import { json } from "../servers/paid/server.ts";
import { KEY, startPaying, strictly } from "./harness.ts";

const TOOLS = ["tts", "image_generate", "music_generate", "video_generate", "x_search"];
const picture = Buffer.from(PNG, "base64");
const CAT = { prompt: "a cat" };

const speaking = (eleven) => ({
  ELEVENLABS_API_KEY: KEY,
  ELEVENLABS_VOICE_ID: VOICE,
  NAHIDA_PLUGIN_GENERATE_ELEVENLABS_BASE_URL: eleven.url,
});

async function startDrawing(options) {
  const images = await strictly(startImageServer(KEY, PNG));
  const variables = { IMAGE_API_KEY: KEY, NAHIDA_PLUGIN_GENERATE_IMAGE_BASE_URL: `${images.url}/v1/` };
  return { images, ...(await startPaying(variables, options)) };
}

test("a paid tool exists only once it is set up, and never for a guest", async () => {
  const { bot, use } = await startPaying({ OPENAI_API_KEY: "a-key-for-chat-models-only" });
  async function offered(from = 1) {
    await bot.ask("hello", { from });
    return TOOLS.filter((name) => JSON.stringify(bot.model.requests.at(-1)).includes(`- ${name}:`));
  }
  const set = (plugins) => bot.api("PATCH", "/settings", { plugins });
  expect(await offered()).toEqual([]);
  expect(await use("image_generate", CAT)).toContain("There is no tool");

  const closed = "http://127.0.0.1:1";
  await set({ generate: { elevenlabsApiKey: KEY, elevenlabsBaseUrl: closed } });
  expect(await offered()).toEqual(["music_generate"]);
  await set({
    generate: {
      speechVoice: VOICE,
      imageApiKey: KEY,
      imageBaseUrl: closed,
      videoApiKey: KEY,
      videoBaseUrl: closed,
    },
    "x-search": { bearerToken: KEY, baseUrl: closed },
  });
  expect(await offered()).toEqual(TOOLS);
  expect(JSON.stringify(await bot.api("GET", "/settings"))).not.toContain(KEY);

  expect(await offered(50)).toEqual([]);
  for (const name of TOOLS)
    expect(await use(name, { prompt: "a", text: "a", query: "a" }, 50)).toContain("needs the role member");
});

test("an image arrives as a photo, can be sent again by its id, and counts against a member's cap", async () => {
  const { bot, use, images } = await startDrawing({ settings: { spending: { personTokens: 28_000 } } });
  const [id] = /file_\w+/.exec(await use("image_generate", { ...CAT, shape: "portrait" }));
  expect(images.calls[0].body).toMatchObject({ ...CAT, size: "1024x1536" });
  expect(await use("send_file", { id })).toBe("Sent as a photo.");
  expect(bot.telegram.files.map(({ form, bytes }) => [form, Buffer.from(bytes)])).toEqual([
    ["photo", picture],
    ["photo", picture],
  ]);

  await bot.ask("hello", { from: 50 });
  await bot.ask("/role telegram:50 member");
  await bot.send(Array(5).fill(["image_generate", CAT]), { from: 50 });
  await bot.settled("telegram:50");
  expect(bot.telegram.files.filter(({ chatId }) => chatId === 50)).toHaveLength(2);
  expect(images.calls).toHaveLength(3);
});

test("an image is downloaded with no key, from public addresses only, and each failure is named", async () => {
  const asked = [];
  function internet({ url, headers }) {
    asked.push(`${url} ${headers.get("authorization")}`);
    const location = { "/moved": "https://cdn.example.com/cat", "/loop": "/loop" }[new URL(url).pathname];
    return location ? new Response(null, { status: 302, headers: { location } }) : new Response(picture);
  }
  const { bot, use, images } = await startDrawing({ internet });
  function answered(response) {
    images.intercept = () => response;
    return use("image_generate", CAT);
  }
  const image = (fields) => json(200, { data: [fields] });

  expect(await answered(image({ b64_json: null, url: "https://files.example.com/moved" }))).toContain(
    "(photo)",
  );
  expect(asked).toEqual(["https://files.example.com/moved null", "https://cdn.example.com/cat null"]);
  const moved = new Response(null, { status: 307, headers: { location: "https://other.example.com/" } });
  expect(await answered(moved)).toContain("answered 307");
  expect(await answered(image({ url: bot.probe.url }))).toContain("not a public web address");
  expect(asked).toHaveLength(2);

  for (const [response, words] of [
    [image({ url: "https://files.example.com/loop" }), "redirects more than"],
    [
      imageError(400, "moderation_blocked", "Rejected by the safety system."),
      /safety system.*Change the request/,
    ],
    [imageError(401, "invalid_api_key", `Incorrect API key: ${KEY}`), /401.*owner/],
    [imageError(429, "insufficient_quota", "You exceeded your quota."), "exceeded your quota"],
    [new Response("<html>Bad gateway", { status: 502 }), /502.*Try later/],
    [json(200, { data: [] }), "not understood"],
    [image({ b64_json: "not base64!" }), "not understood"],
    [image({ b64_json: btoa("<html>") }), "no image in a known format"],
    [image({ b64_json: "A".repeat(10_000_000) }), "limit of 10 MB"],
  ])
    expect(await answered(response)).toMatch(words);
  expect(bot.telegram.files).toHaveLength(1);
  expect(JSON.stringify([bot.logs, bot.model.requests.at(-1).messages])).not.toContain(KEY);
});

test("speech arrives as a voice message and music as audio, within their limits", async () => {
  const eleven = await strictly(startElevenlabsServer(KEY));
  const { bot, use } = await startPaying(speaking(eleven));
  expect(await use("tts", { text: "你好" })).toMatch(/\(voice\), and kept as file_/);
  expect(await use("music_generate", { prompt: "a waltz", seconds: 900 })).toMatch(/\(audio\).*lasts 60 s/);
  expect(await use("tts", { text: "a".repeat(1001) })).toContain("Shorten it to 1000");
  expect(eleven.calls.map(({ body }) => body)).toMatchObject([{ text: "你好" }, { music_length_ms: 60_000 }]);
  expect(bot.telegram.files.map(({ name, bytes }) => [name, Buffer.from(bytes)])).toEqual([
    ["speech.ogg", SOUNDS.opus_48000_64],
    ["music.mp3", SOUNDS.mp3_44100_128],
  ]);

  for (const [response, words] of [
    [elevenlabsError(400, "bad_prompt", "Refused.", { prompt_suggestion: "a rock ballad" }), "a rock ballad"],
    [elevenlabsError(401, "quota_exceeded", "You have 3 credits left."), /3 credits left.*owner/],
    [
      json(422, { detail: [{ loc: ["body", "model_id"], msg: "Unknown", type: "enum" }] }),
      "model_id: Unknown",
    ],
    [new Response(""), "no audio"],
  ]) {
    eleven.intercept = () => response;
    expect(await use("music_generate", { prompt: "a song" })).toMatch(words);
  }

  eleven.intercept = () => undefined;
  bot.telegram.intercept(
    ({ method }) =>
      /Voice|Document/.test(method) && { error_code: 400, description: "Bad Request: not enough rights" },
  );
  expect(await use("tts", { text: "hello" })).toMatch(/was made, but could not be sent.*not enough rights/);
});

test("speech is a voice message on QQ too", async () => {
  const eleven = await strictly(startElevenlabsServer(KEY));
  const { ask } = await startQq("milky/yogurt", { variables: speaking(eleven) });
  expect((await ask([["tts", { text: "你好" }]])).pieces).toEqual([{ voice: SOUNDS.mp3_44100_128 }]);
});
