import { describe, expect, test } from "vitest";
import { ANN, channel, connect, GROUP, GROUP_CHAT, PRIVATE_CHAT, webhook } from "./harness.ts";

const BOB = { id: 202, is_bot: false, first_name: "Bob" };
const PHOTO = Uint8Array.from({ length: 300 }, (_, index) => index);

describe("messages", () => {
  test("a private message becomes an event, with no call to Telegram", async () => {
    const { telegram, say } = await connect();
    const from = { id: ANN, first_name: "Ann", last_name: "Lee", language_code: "zh-hans" };
    expect(await say({ from, text: "你好", updateId: 7, date: 1_800_000_000 })).toEqual({
      type: "message",
      key: `${telegram.bot.id}:7`,
      chat: PRIVATE_CHAT,
      sender: { id: "101", name: "Ann Lee", language: "zh-hans", isBot: false },
      messageId: "1001",
      text: "你好",
      sentAt: 1_800_000_000_000,
      addressed: true,
    });
    expect(telegram.calls).toEqual([]);
  });

  test.each([
    ["hello all", "hello all", false],
    ["@nahida_test_bot, hello", "hello", true],
    ["@Nahida_Test_Bot 在吗", "在吗", true],
    ["😀 ask @nahida_test_bot now", "😀 ask @nahida_test_bot now", true],
    ["@nahida_test_bot", "[mention]", true],
    ["@nahida_test_bot2 hello", "@nahida_test_bot2 hello", false],
    ["see https://example.com/@nahida_test_bot", "see https://example.com/@nahida_test_bot", false],
    ["/model@nahida_test_bot fast", "/model fast", true],
    ["/help", "/help", false],
  ])("in a group, %j reads as %j, addressed: %s", async (typed, text, addressed) => {
    const { say } = await connect();
    expect(await say({ chat: GROUP, text: typed })).toMatchObject({ chat: GROUP_CHAT, text, addressed });
  });

  test("a command for another bot is ignored, even in a reply to this one, and the log says why", async () => {
    const { say, reply, logs } = await connect();
    const [replyTo] = await reply("Hi", GROUP_CHAT);
    expect(await say({ chat: GROUP, text: "/reset@other_bot", replyTo })).toBeUndefined();
    expect(logs).toMatchObject([{ event: "update.ignored", reason: "It is a command for another bot." }]);
  });

  test("the bot's username is not asked for again", async () => {
    const { telegram, say } = await connect();
    await say({ chat: GROUP, text: "@someone hi" });
    telegram.calls.length = 0;
    await say({ chat: GROUP, text: "@nahida_test_bot hi" });
    expect(telegram.calls).toEqual([]);
  });

  test("the Start button is a command with its argument", async () => {
    const { say } = await connect();
    expect(await say({ text: "/start K7QP-2MXD" })).toMatchObject({
      type: "command",
      line: "start K7QP-2MXD",
    });
  });

  test("a topic is a chat of its own, and its creation is no quote", async () => {
    const { say } = await connect();
    const event = await say({ chat: GROUP, topic: 36, text: "hi" });
    expect(event.chat).toEqual({ ...GROUP_CHAT, topic: "36" });
    expect(event.quote).toBeUndefined();
  });

  test("an anonymous admin is not the placeholder user that all of them share", async () => {
    const { say } = await connect();
    const sender_chat = { id: GROUP, type: "supergroup", title: "Club" };
    const event = await say({ from: 1087968824, chat: GROUP, text: "hi", sender_chat });
    expect(event.sender).toEqual({ id: "chat-1001", name: "Club", isAdmin: true });
    const asChannel = await say({ chat: GROUP, text: "hi", sender_chat: { id: -7, type: "channel" } });
    expect(asChannel.sender).toMatchObject({ id: "chat-7", isAdmin: false });
  });

  test("a link keeps its address", async () => {
    const { say } = await connect();
    const entities = [{ type: "text_link", offset: 5, length: 4, url: "https://example.com/a" }];
    expect((await say({ text: "read this now", entities })).text).toBe(
      "read this (https://example.com/a) now",
    );
  });
});

describe("quotes and forwards", () => {
  test("a reply to the bot addresses it, and its thread is no topic", async () => {
    const { say, reply } = await connect();
    const [replyTo] = await reply("It is **sunny**.", GROUP_CHAT);
    const event = await say({ chat: GROUP, text: "why?", replyTo });
    expect([event.addressed, event.chat, event.quote]).toEqual([true, GROUP_CHAT, { text: "It is sunny." }]);
  });

  test("a reply to someone else names them, and holds only the part that was selected", async () => {
    const { say } = await connect();
    const reply_to_message = { from: BOB, text: "one two three" };
    expect(await say({ chat: GROUP, text: "no", reply_to_message, quote: { text: "two" } })).toMatchObject({
      addressed: false,
      quote: { sender: { id: "202", name: "Bob" }, text: "two" },
    });
  });

  test("a quote from another chat names its author", async () => {
    const { say } = await connect();
    const external_reply = { origin: { type: "channel", chat: { id: -5, type: "channel", title: "News" } } };
    const { quote } = await say({ text: "true?", external_reply, quote: { text: "It rains." } });
    expect(quote).toEqual({ sender: { id: "chat-5", name: "News" }, text: "It rains." });
  });

  test.each([
    [{ type: "user", sender_user: BOB }, "Bob"],
    [{ type: "hidden_user", sender_user_name: "Eve" }, "Eve"],
  ])("a forwarded command stays its author's words: %j", async (forward_origin, forwardedFrom) => {
    const { say } = await connect();
    const event = await say({ text: "/start CODE", forward_origin });
    expect(event).toMatchObject({ type: "message", text: "/start CODE", forwardedFrom });
  });
});

describe("media", () => {
  test("a photo's largest size is attached and downloads, and nothing shows the token", async () => {
    const { telegram, context, say } = await connect();
    const event = await say({ chat: GROUP, photo: PHOTO, text: "@nahida_test_bot what is this?" });
    expect(event).toMatchObject({ text: "what is this?", attachments: [{ kind: "image", bytes: 300 }] });
    const response = await channel.download(event.attachments[0].ref, context);
    expect(new Uint8Array(await response.arrayBuffer())).toEqual(PHOTO);
    expect(JSON.stringify(event) + response.url).not.toContain(telegram.token);
  });

  test("a reply to a photo brings that photo", async () => {
    const { telegram, say } = await connect();
    const { message } = telegram.message({ from: BOB, chat: GROUP, photo: PHOTO });
    expect(
      await say({ chat: GROUP, text: "@nahida_test_bot where?", reply_to_message: message }),
    ).toMatchObject({
      text: "where?",
      quote: { sender: { name: "Bob" }, text: "[photo]" },
      attachments: [{ ref: message.photo[1].file_id }],
    });
  });

  test("a file that Telegram does not know fails for good", async () => {
    const { context } = await connect();
    await expect(channel.download("gone", context)).rejects.toMatchObject({ permanent: true });
  });

  test("a file over Telegram's download limit says so", async () => {
    const { context, say } = await connect();
    const { attachments } = await say({ file: { kind: "document", bytes: new Uint8Array(21 * 2 ** 20) } });
    const downloading = channel.download(attachments[0].ref, context);
    await expect(downloading).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringContaining("20 MB"),
    });
  });

  test.each([
    [{ kind: "document", name: "a.png", mime: "image/png" }, "[file: a.png]", "image", "a.png"],
    [{ kind: "document", name: "a.pdf", mime: "application/pdf" }, "[file: a.pdf]", "file", "a.pdf"],
    [{ kind: "sticker" }, "[sticker: 👍]", "image", undefined],
    [{ kind: "voice" }, "[voice message: 3 s]", "speech", "voice.ogg"],
    [{ kind: "voice", mime: "audio/x-m4a" }, "[voice message: 3 s]", "speech", "voice.m4a"],
    [{ kind: "video_note" }, "[video message: 3 s]", "speech", "video-note.mp4"],
    [{ kind: "audio", name: "song.mp3" }, "[audio: song.mp3, 3 s]", "file", "song.mp3"],
    [{ kind: "video" }, "[video: 3 s]", "video", "video.mp4"],
    [{ kind: "animation", name: "a.gif", mime: "image/gif" }, "[animation]", "video", "a.gif"],
  ])("%j is described, and attached", async (file, text, kind, name) => {
    const { context, say } = await connect();
    const event = await say({ file: { ...file, bytes: PHOTO } });
    expect(event).toMatchObject({ text, attachments: [{ kind, name, bytes: 300 }] });
    expect(await (await channel.download(event.attachments[0].ref, context)).bytes()).toEqual(PHOTO);
  });

  const location = { latitude: 1.5, longitude: 2 };
  test.each([
    [{ sticker: { file_id: "s", emoji: "🎉", is_animated: true } }, "[sticker: 🎉]"],
    [{ sticker: { file_id: "s", emoji: "🎉", is_video: true } }, "[sticker: 🎉]"],
    [{ location }, "[location: 1.5, 2]"],
    [{ location, venue: { title: "Cafe", address: "1 Main St" } }, "[location: Cafe, 1 Main St, 1.5, 2]"],
    [{ contact: { first_name: "Bo", last_name: "Li", phone_number: "+1555" } }, "[contact: Bo Li, +1555]"],
    [{ poll: { question: "Tea?", options: [{ text: "Yes" }, { text: "No" }] } }, "[poll: Tea?, Yes / No]"],
    [{ dice: { emoji: "🎲", value: 4 } }, "[dice: 🎲, 4]"],
  ])("what has no file is only described (%#)", async (content, text) => {
    const { say } = await connect();
    expect(await say(content)).toMatchObject({ text, attachments: undefined });
  });

  test("the photos of an album share its id", async () => {
    const { telegram, deliver, events } = await connect();
    for (const update of telegram.album({ from: ANN, photos: [PHOTO, PHOTO], text: "Which?" }))
      await deliver(update);
    expect(events).toMatchObject([
      { text: "Which?", album: expect.any(String) },
      { text: "[photo]", album: events[0].album },
    ]);
  });
});

describe("buttons", () => {
  async function withButton() {
    const bot = await connect();
    const buttons = [[{ label: "Approve", command: "approve K7QP" }]];
    const [message] = await bot.reply("Run it?", { ...GROUP_CHAT, topic: "36" }, { buttons });
    return { ...bot, press: bot.telegram.press({ from: BOB, message, data: message.buttons[0].data }) };
  }

  test("a press is the presser's command in that topic, and is answered", async () => {
    const { telegram, deliver, press } = await withButton();
    expect(await deliver(press)).toMatchObject({
      type: "command",
      line: "approve K7QP",
      sender: { id: "202" },
      chat: { ...GROUP_CHAT, topic: "36" },
    });
    expect([telegram.calls.at(-1).method, telegram.rejections]).toEqual(["answerCallbackQuery", []]);
  });

  test("a press that is too old to answer still counts", async () => {
    const { deliver, press, logs } = await withButton();
    await deliver(press);
    expect(await deliver(press)).toMatchObject({ line: "approve K7QP" });
    expect(logs).toMatchObject([{ event: "telegram.press_unanswered" }]);
  });
});

describe("the webhook", () => {
  test.each([
    ["{private words", "update.unreadable"],
    ["null", "update.unreadable"],
    ['{"update_id":1,"message":{"text":"private words"}}', "update.unreadable"],
    ['{"update_id":1,"channel_post":{"text":"private words"}}', "update.ignored"],
    [
      '{"update_id":1,"message":{"message_id":1,"date":1,"chat":{"id":-1,"type":"group"},"from":{"id":1},"new_chat_title":"x"}}',
      "update.ignored",
    ],
  ])("logs and acknowledges %s", async (body, event) => {
    const { context, events, logs } = await connect();
    await webhook.handle(body, context);
    expect(events).toEqual([]);
    expect(logs).toMatchObject([{ event, reason: expect.any(String) }]);
    expect(JSON.stringify(logs)).not.toContain("private words");
  });

  test("fails when the event cannot be stored, so that Telegram delivers again", async () => {
    const { context, say } = await connect();
    context.receive = () => Promise.reject(new Error("storage is down"));
    await expect(say({ text: "hi" })).rejects.toThrow("storage is down");
  });
});
