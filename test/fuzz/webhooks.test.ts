import * as fc from "fast-check";
import { expect, test } from "vitest";
import * as z from "zod";
import { milky, onebot } from "../../src/plugins/qq/index.ts";
import { echoOf } from "../../src/plugins/qq/onebot/client.ts";
import { textOf } from "../../src/plugins/telegram/content.ts";
import telegram from "../../src/plugins/telegram/index.ts";
import { damagedJson, holds } from "./damage.ts";

const from = { id: 7, first_name: "Ann", language_code: "en" };
const chat = { id: -5, type: "supergroup", title: "Trees" };
const file = {
  file_id: "f",
  file_size: 9,
  file_name: "a.ogg",
  mime_type: "audio/ogg",
  width: 1,
  duration: 2,
};
const words = {
  text: "@bot see this",
  entities: [
    { type: "mention", offset: 0, length: 4 },
    { type: "text_link", offset: 5, length: 3, url: "https://a.example" },
    { type: "text_link", offset: 9, length: 4, url: "https://b.example" },
  ],
};
const base = { message_id: 2, date: 1_800_000_000, from, chat };
const rich_message = { blocks: [{ type: "list", items: [{ label: "1", text: ["a", { url: "u" }] }] }] };
const TELEGRAM = [
  { message: { ...base, ...words, is_topic_message: true, message_thread_id: 3 } },
  { message: { ...base, text: "/start@bot x", chat: { id: 7, type: "private" } } },
  { message: { ...base, photo: [file], media_group_id: "1", forward_origin: { sender_user: from } } },
  { message: { ...base, voice: file, reply_to_message: { ...base, ...words }, quote: { text: "see" } } },
  { message: { ...base, rich_message, external_reply: { origin: { chat }, document: file } } },
  { message: { ...base, migrate_to_chat_id: -6 } },
  { edited_message: { ...base, ...words, edit_date: 1_800_000_001, sender_chat: chat } },
  { callback_query: { id: "1", from, message: base, data: "approve A" } },
  { my_chat_member: { chat, old_chat_member: { status: "left" }, new_chat_member: { status: "member" } } },
  { stopped_message_generation: { chat: { id: 7, type: "private" }, message_thread_id: 3 } },
].map((update) => ({ update_id: 1, ...update }));

const segment = (type, data) => ({ type, data });
const hello = segment("text", { text: "hello" });
const upload = { file_id: "f", file_name: "a.txt", file_size: 9, file_hash: "h" };
const post = { message_scene: "group", peer_id: 5, message_seq: 2, sender_id: 7, time: 1_800_000_000 };
const MILKY = [
  ...[
    [segment("mention", { user_id: 1 }), hello],
    [segment("reply", { message_seq: 1, sender_id: 1, segments: [hello] }), segment("file", upload)],
    [segment("reply", { message_seq: 1 }), segment("image", { resource_id: "r" })],
    [segment("forward", { forward_id: "f", preview: ["a"] }), segment("light_app", { json_payload: "{}" })],
  ].map((segments) => ["message_receive", { ...post, group_member: { card: "Ann" }, segments }]),
  ["message_receive", { ...post, message_scene: "friend", segments: [segment("file", upload)] }],
  ["friend_file_upload", { ...upload, user_id: 7, is_self: false }],
  ["group_member_increase", { group_id: 5, user_id: 1 }],
  ["bot_offline", { reason: "kicked" }],
].map(([event_type, data]) => ({ event_type, self_id: 1, time: 1_800_000_000, data }));

const said = { post_type: "message", message_type: "group", group_id: 5, user_id: 7, message_id: 2 };
const ONEBOT = [
  { ...said, sender: { card: "Ann", role: "admin" }, message: [segment("at", { qq: "1" }), hello] },
  { ...said, message: [segment("reply", { id: 1 }), segment("file", { file_id: "f", file: "a.txt" })] },
  { ...said, message: [segment("forward", { id: "f", content: [segment("node", { content: [hello] })] })] },
  { ...said, message_type: "private", message: "[CQ:image,file=a.png]hello" },
  { post_type: "notice", notice_type: "group_decrease", group_id: 5, user_id: 1 },
  { status: "ok", retcode: 0, data: {}, echo: "1" },
].map((event) => ({ self_id: 1, time: 1_800_000_000, ...event }));

/** What a session relies on. An id becomes part of an object's name, and goes back to the platform. */
const id = z.string().regex(/^((group|friend|private|temp):)?-?\d+$/);
const place = z.object({ id, kind: z.enum(["private", "group"]), topic: id.optional() });
const sender = z.object({ id: z.string().regex(/^(chat)?-?\d+$/), name: z.string() });
const event = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), chat: place, key: z.string(), sender, text: z.string() }),
  z.object({ type: z.literal("command"), chat: place, key: z.string(), sender, line: z.string() }),
  z.object({ type: z.enum(["joined", "left"]), chat: place }),
  z.object({ type: z.literal("moved"), chat: place, to: id }),
]);

function handlerOf(plugin) {
  const routes = [];
  const register = (route) => routes.push(route);
  const ignore = () => {};
  plugin.setup({
    registerWebhook: register,
    registerSocket: register,
    registerChannel: ignore,
    registerTool: ignore,
  });
  return routes[0].handle;
}

test.each([
  ["Telegram", telegram, { botToken: `1:${"a".repeat(35)}` }, TELEGRAM],
  ["Milky", milky, { baseUrl: "https://milky.example" }, MILKY],
  ["OneBot", onebot, {}, ONEBOT],
])(
  "a damaged event from %s is read or passed over, and never fails its delivery",
  async (_, plugin, config, samples) => {
    const handle = handlerOf(plugin);
    const events = [];
    const context = {
      config: plugin.config.parse(config),
      signal: new AbortController().signal,
      fetch: async () => Response.json({ ok: true, result: { username: "bot" } }),
      callSocket: async () => "{}",
      log: { debug() {}, info() {}, warn() {}, error() {} },
      receive: async (received) => void events.push(event.parse(structuredClone(received))),
    };
    const property = fc.asyncProperty(damagedJson(samples), async (body) => {
      echoOf(body);
      await handle(body, context);
    });
    await holds(property, 1500);
    expect(events.length).toBeGreaterThan(100);
  },
);

test("however Telegram's entities lie, its text comes through once and whole", async () => {
  const number = fc.integer({ min: -30, max: 30 });
  const link = fc.record({
    type: fc.constant("text_link"),
    offset: number,
    length: number,
    url: fc.constant("u"),
  });
  const text = "abcdefghijklmnopqrst";
  const property = fc.property(fc.array(link), (entities) => {
    expect(textOf({ text, entities }).replaceAll(" (u)", "")).toBe(text);
  });
  await holds(property, 200);
});
