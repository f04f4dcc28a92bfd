import { expect, test } from "vitest";
import { PNG } from "../providers/harness.ts";
import { channel, connect, GROUP, GROUP_CHAT, PRIVATE_CHAT } from "./harness.ts";

const IMAGE = Uint8Array.from(Buffer.from(PNG, "base64"));
const BYTES = Uint8Array.from(Buffer.from("\r\n--\0\xff\r\n\r\n", "latin1"));

test.each([
  ["a.png", "image/png", "photo"],
  ["a.gif", "image/gif", "document"],
  ["a.svg", "image/svg+xml", "document"],
  ["a.OGG", "application/octet-stream", "voice"],
  ["a.opus", "audio/opus", "voice"],
  ["a.mp3", "audio/mpeg", "audio"],
  ["a.m4a", "application/octet-stream", "audio"],
  ["a.mp4", "video/mp4", "video"],
  ["a.webm", "video/webm", "document"],
  ["年度 报告.pdf", "application/pdf", "document"],
])("%s (%s) arrives in its topic as a %s, and its caption notifies nobody", async (name, mime, form) => {
  const { telegram, context } = await connect();
  const bytes = form === "photo" ? IMAGE : BYTES;
  const file = { name, mime, bytes, caption: "<b> for @alice" };
  expect(await channel.sendFile({ ...GROUP_CHAT, topic: "36" }, file, context)).toEqual({ form });
  expect(telegram.files).toMatchObject([
    { chatId: GROUP, threadId: 36, form, name, bytes, text: "<b> for ＠alice" },
  ]);
  expect(telegram.calls).toHaveLength(1);
});

async function upload(file, prepare = () => {}) {
  const { telegram, context } = await connect();
  prepare(telegram);
  const sending = channel.sendFile(
    PRIVATE_CHAT,
    { name: "a.png", mime: "image/png", bytes: IMAGE, ...file },
    context,
  );
  const result = await sending.catch((thrown) => thrown);
  return { result, methods: telegram.calls.map(({ method }) => method), files: telegram.files };
}

test("a picture that is refused as a photo arrives as a document", async () => {
  expect(await upload({ bytes: BYTES })).toMatchObject({
    result: { form: "document" },
    methods: ["sendPhoto", "sendDocument"],
    files: [{ bytes: BYTES }],
  });
});

test("a picture over 10 MB is uploaded once, as a document", async () => {
  expect((await upload({ bytes: new Uint8Array(10 * 2 ** 20 + 1) })).methods).toEqual(["sendDocument"]);
});

test("a file over 50 MB is refused before it is uploaded", async () => {
  const { result, methods } = await upload({ bytes: new Uint8Array(50 * 2 ** 20 + 1) });
  expect([result.permanent, methods]).toEqual([true, []]);
});

test("a 429 is waited for, not answered with a document", async () => {
  const failure = { error_code: 429, description: "Too Many Requests", parameters: { retry_after: 9 } };
  const { result, methods } = await upload({}, (telegram) => telegram.intercept(() => failure));
  expect([result.retryAfterMs, methods]).toEqual([9000, ["sendPhoto"]]);
});

test("a name cannot break out of its header", async () => {
  expect((await upload({ name: 'a";name=chat_id\r\n.png' })).files).toMatchObject([
    { name: "a__name=chat_id__.png" },
  ]);
});
