import * as z from "zod";
import { defineRoute } from "../route.ts";
import { done, page, paging, time, whole } from "../shapes.ts";

/** The chat that the console and `nahida chat` open. Any other name of `CHAT_NAME`'s form is a chat too. */
export const MAIN_CHAT = "main";
export const CHAT_NAME = /^[a-z0-9][a-z0-9-]{0,39}$/;
export const MAX_CHAT_TEXT = 100_000;

const chatFile = z.object({
  id: z.string(),
  name: z.string(),
  bytes: z.int(),
  isImage: z.boolean().describe("Whether its name is that of a PNG, JPEG, GIF or WebP."),
});
const placed = { id: z.int().describe("It rises within a chat."), at: time };
const call = z.string().describe("The same in a `tool` and in its `result`. A stopped call has no result.");

/** Items are only ever added. */
export const chatItem = z.discriminatedUnion("type", [
  z.object({
    ...placed,
    type: z.literal("user"),
    key: z.string(),
    text: z.string(),
    files: z.array(chatFile),
  }),
  z.object({
    ...placed,
    type: z.literal("reply"),
    markdown: z.string(),
    buttons: z.array(z.array(z.object({ label: z.string(), command: z.string() }))).optional(),
  }),
  z.object({ ...placed, type: z.literal("file"), file: chatFile, caption: z.string().optional() }),
  z.object({ ...placed, type: z.literal("tool"), call, name: z.string(), arguments: z.string() }),
  z.object({ ...placed, type: z.literal("result"), call, text: z.string(), isError: z.boolean() }),
]);

/** It follows the first items, each message, and every change. The rest comes when work has just ended. */
const chatState = z.object({
  type: z.literal("state"),
  busy: z.boolean(),
  error: z.string().optional().describe("Why the last run gave no answer."),
  tokens: z.object({ input: z.int(), output: z.int() }).optional(),
});

/** The JSON frames of `watchChat`. */
export const chatEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("item"), item: chatItem }),
  /** The answer so far is now `draft.slice(0, keep) + text`. It is emptied once its reply has come. */
  z.object({ type: z.literal("draft"), keep: z.int(), text: z.string() }),
  chatState,
  /** Drop the items so far: they are erased, or too far behind. */
  z.object({ type: z.literal("cleared") }),
]);

export type ChatFile = z.output<typeof chatFile>;
export type ChatItem = z.output<typeof chatItem>;
export type ChatState = z.output<typeof chatState>;
export type ChatEvent = z.output<typeof chatEvent>;

const key = z.string().min(1).max(100).optional().describe("A request that repeats a key changes nothing.");

export const listChatItems = defineRoute({
  method: "get",
  path: "/chats/:chat/items",
  summary: "What a web chat shows, newest first. An item's id serves as a cursor too",
  input: z.strictObject(paging),
  output: page(chatItem),
});

export const watchChat = defineRoute({
  method: "get",
  path: "/chats/:chat/socket",
  summary:
    "A WebSocket of a web chat's events, which begins with the items after `after`, or the last 50. " +
    "It answers `ping` with `pong`. When it closes, open another",
  input: z.strictObject({ after: whole().optional() }),
  output: z.object({ session: z.string() }).describe("The answer to a request that asks for no upgrade."),
});

export const sendChatMessage = defineRoute({
  method: "post",
  path: "/chats/:chat/messages",
  summary: "Say something, or type a command, as an owner. It answers once the message is stored",
  input: z.strictObject({
    key,
    text: z.string().max(MAX_CHAT_TEXT).default(""),
    files: z.array(z.string().max(40)).max(20).default([]).describe("The ids of uploads to this chat."),
    language: z.string().max(35).optional().describe("The reader's, as a BCP 47 tag."),
  }),
  output: done,
});

export const sendChatCommand = defineRoute({
  method: "post",
  path: "/chats/:chat/commands",
  summary: "Run a button's command, or another with no prefix, such as `stop` or `new`",
  input: z.strictObject({ key, line: z.string().min(1).max(1000) }),
  output: done,
});

export const uploadChatFile = defineRoute({
  method: "post",
  path: "/chats/:chat/files",
  summary: "Store a file for a message to name. `files.maxBytes` limits its size",
  input: z.strictObject({ name: z.string().min(1).max(255) }),
  upload: "application/octet-stream",
  output: chatFile,
});

export const downloadChatFile = defineRoute({
  method: "get",
  path: "/chats/:chat/files/:id",
  summary: "Download a file of a web chat. An image has its own media type, so a page can show it",
  output: "application/octet-stream",
});
