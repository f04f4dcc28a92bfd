import { expect, test } from "vitest";
import { ANN, connect, GROUP } from "./harness.ts";

const html = (text) => ({ text, parse_mode: "HTML" });

async function expectRefusal(method, payload, reason) {
  const { telegram } = await connect();
  const response = await fetch(`${telegram.url}/bot${telegram.token}/${method}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ chat_id: ANN, ...payload }),
  });
  expect([response.status, telegram.sent]).toEqual([400, []]);
  expect((await response.json()).description).toContain(reason);
}

// The other tests mean something only while the fake refuses what Telegram does.
test.each([
  [html("1 < 2"), "can't parse entities"],
  [html("a<br>b"), "Unsupported start tag"],
  [html("<b><i>a</b></i>"), "Unmatched end tag"],
  [html("<b>a"), "Can't find end tag"],
  [html("&nbsp;"), "Unsupported HTML entity"],
  [html("<b><code>a</code></b>"), "can't be inside"],
  [html('<a href="/docs">a</a>'), "Wrong URL"],
  [html("<b>a</b> ".repeat(101)), "more than 100 entities"],
  [html(`<a href="https://example.com/${"a".repeat(9500)}">a</a>`), "ENTITIES_TOO_LONG"],
  [{ text: "a".repeat(4097) }, "message is too long"],
  [{ text: " \u200b" }, "text must be non-empty"],
  [{ text: "\ud83d" }, "UTF-8"],
  [{ text: "a", message_thread_id: 1 }, "message thread not found"],
  [{ text: "a", reply_parameters: { message_id: 5 } }, "message to be replied not found"],
  [
    { text: "a", reply_markup: { inline_keyboard: [[{ text: "a", callback_data: "好".repeat(22) }]] } },
    "BUTTON_DATA_INVALID",
  ],
])("the fake Bot API refuses a bad message (%#)", (payload, reason) =>
  expectRefusal("sendMessage", payload, reason),
);

const rich = (...blocks) => ({ rich_message: { blocks } });
const paragraph = (text) => ({ type: "paragraph", text });

test.each([
  ["sendMessageDraft", { chat_id: GROUP, draft_id: 1, text: "a" }, "TEXTDRAFT_PEER_INVALID"],
  ["sendMessageDraft", { draft_id: 0, text: "a" }, "RANDOM_ID_INVALID"],
  ["editMessageText", { message_id: 5, text: "a" }, "message to edit not found"],
  ["deleteMessage", { message_id: 5 }, "message to delete not found"],
  ["sendPhoto", { photo: "https://example.com/a.png" }, "wrong file identifier"],
  ["sendRichMessage", rich({ type: "photo", photo: {} }), "can't parse rich message"],
  ["sendRichMessage", rich(...Array(501).fill(paragraph("a"))), "TOO_MANY"],
  ["sendRichMessage", rich(paragraph("a".repeat(32_769))), "TOO_LONG"],
  ["setMyCommands", { commands: [{ command: "Help", description: "a" }] }, "BOT_COMMAND_INVALID"],
  ["setMyCommands", { commands: [], language_code: "zh-hans" }, "invalid language code"],
  ["getChatMember", { user_id: "chat-1" }, "invalid user_id"],
])("the fake Bot API refuses a bad %s (%#)", expectRefusal);
