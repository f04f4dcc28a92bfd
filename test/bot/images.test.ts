import { expect, test } from "vitest";
import { PNG } from "../providers/harness.ts";
import { lastWords, obedient, startBot } from "./harness.ts";

const photo = Buffer.from(PNG, "base64");
const SEES = { "test-model": { images: true } };
const WITH_HELPER = { "test-model": {}, eyes: { tags: ["vision"] } };
const imagesIn = ({ messages }) => messages.flatMap((message) => message.images ?? []);

async function botWith(models, images = {}, options = {}) {
  const bot = await startBot({
    ...options,
    settings: { images, providers: { "openai-compatible": { models } } },
  });
  bot.model.respond((request) =>
    request.system.includes("about the image") ? `A red dot. (${request.lastUserText})` : obedient(request),
  );
  return bot;
}

test.each([false, true])(
  "a model that sees gets the bytes, also after a restart, and no row or log holds them (bucket: %s)",
  async (bucket) => {
    const bot = await botWith(SEES, {}, { bucket, variables: { NAHIDA_LOG_LEVEL: "debug" } });
    await bot.ask("what is this?", { photo });
    await bot.settled();
    await bot.restart({}, () =>
      bot.telegram.intercept(
        ({ method }) => method === "getFile" && { error_code: 400, description: "gone" },
      ),
    );
    await bot.ask("and its colour?");
    expect(bot.model.requests.map(imagesIn)).toEqual(Array(2).fill([{ mime: "image/png", base64: PNG }]));
    const stored = JSON.stringify([await bot.sql("telegram:1", "SELECT * FROM history"), bot.logs]);
    for (const leak of [PNG.slice(0, 30), bot.telegram.token, "/file/"]) expect(stored).not.toContain(leak);
    expect(await bot.sql("telegram:1", "SELECT key FROM pieces")).toHaveLength(bucket ? 0 : 1);
  },
);

test("under auto, a model that cannot see reads a description, and can ask about the image later", async () => {
  const bot = await botWith(WITH_HELPER);
  await bot.ask("what is this?", { photo });
  const [looked, answered] = bot.model.requests;
  expect([looked.model, imagesIn(looked).length, imagesIn(answered).length]).toEqual(["eyes", 1, 0]);
  expect(answered.lastUserText).toContain("A red dot.");
  const [id] = /img_\w+/.exec(answered.lastUserText);
  expect(await bot.ask([["image_understand", { id, question: "How big?" }]])).toBe(
    "results: A red dot. (How big?)",
  );
  expect(await bot.ask("/context")).toContain("2 described");
  expect(await bot.ask("/usage job")).toContain("vision: 2 calls");
});

test.each([
  ["tool", /A red dot/],
  ["off", /switched off/],
])("under %s no image is described unasked", async (fallback, result) => {
  const bot = await botWith(WITH_HELPER, { fallback });
  await bot.ask("what is this?", { photo });
  const [{ lastUserText }, second] = bot.model.requests;
  expect(second).toBeUndefined();
  expect(lastUserText.includes("image_understand")).toBe(fallback === "tool");
  expect(await bot.ask([["image_understand", { id: /img_\w+/.exec(lastUserText)[0] }]])).toMatch(result);
});

test.each([
  ["cache_aware", [1, 1, 1, 1, 2, 3, 4, 2]],
  ["native_recent", [1, 1, 1, 0, 1, 2, 3, 3]],
  ["description_only", [1, 0, 0, 0, 1, 1, 1, 1]],
])("the policy %s attaches %j images", async (policy, counts) => {
  const bot = await botWith(SEES, { policy, maxCount: 4 });
  for (const hasPhoto of [1, 0, 0, 0, 1, 1, 1, 1]) await bot.ask("look", hasPhoto ? { photo } : {});
  const requests = bot.model.requests.filter((request) => lastWords(request).startsWith("look"));
  expect(requests.map((request) => imagesIn(request).length)).toEqual(counts);
  expect(requests[1].messages[0].text.includes("A red dot.")).toBe(policy === "description_only");
});

test("an image that is not one, is too large or cannot be fetched becomes a note, and is counted", async () => {
  const bot = await botWith(SEES, { maxBytes: 2000 });
  const huge = Buffer.from(photo);
  huge.writeUInt32BE(9000, 16);
  expect(await bot.ask("a", { photo: Buffer.from("<svg onload=alert(1)></svg>") })).toContain(
    "not a JPEG, PNG, GIF or WebP",
  );
  expect(await bot.ask("b", { photo: Buffer.concat([photo, Buffer.alloc(2000)]) })).toContain(
    "larger than 2000 bytes",
  );
  expect(await bot.ask("c", { photo: huge })).toContain("9000 by 1 pixels");
  bot.telegram.intercept(
    ({ method }) => method === "getFile" && { error_code: 400, description: "Bad Request: wrong file_id" },
  );
  expect(await bot.ask("d", { photo })).toContain("could not be fetched");
  expect(await bot.ask("/context")).toContain("4 unavailable");
});

test("an image that the provider rejects is left out, then and later", async () => {
  const bot = await botWith(SEES);
  bot.model.respond((request) =>
    imagesIn(request).length > 0 ? { error: { status: 400, message: "Could not process image" } } : "ok",
  );
  expect([await bot.ask("look", { photo }), await bot.ask("again")]).toEqual(["ok", "ok"]);
  expect(bot.model.requests.map((request) => imagesIn(request).length)).toEqual([1, 0, 0]);
});

test("an album that is too large for one request keeps the images that fit", async () => {
  const bot = await botWith(SEES);
  const large = Buffer.concat([photo, Buffer.alloc(3_500_000)]);
  for (const update of bot.telegram.album({ from: 1, photos: [large, large, large], text: "three" }))
    await bot.post(update);
  await bot.replies(1);
  expect(imagesIn(bot.model.requests[0])).toHaveLength(2);
  expect(bot.model.requests[0].lastUserText).toContain("is not attached");
});
