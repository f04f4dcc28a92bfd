import { describe, expect, test } from "vitest";
import {
  ANN,
  channel,
  connect,
  GROUP,
  GROUP_CHAT,
  PRIVATE_CHAT,
  partOf,
  refuseFormatting,
} from "./harness.ts";

const { previews } = channel;

test("previews are on unless `streaming` is off", async () => {
  const { config } = (await connect()).context;
  for (const chat of [PRIVATE_CHAT, GROUP_CHAT]) {
    expect([previews.isOn(chat, config), previews.isOn(chat, { ...config, streaming: false })]).toEqual([
      true,
      false,
    ]);
  }
});

describe("in a private chat", () => {
  test("a preview is a draft, whose button is the stop command in that topic", async () => {
    const { telegram, context, deliver } = await connect();
    const chat = { ...PRIVATE_CHAT, topic: "36" };
    expect(await previews.show(chat, partOf("**1 <** 2"), 7, context)).toBeUndefined();
    expect(telegram.drafts).toMatchObject([{ chatId: ANN, threadId: 36, draftId: 7, text: "1 < 2" }]);
    expect(telegram.view(ANN)).toEqual([]);
    const stop = await deliver(telegram.stop(telegram.drafts[0]));
    expect(stop).toMatchObject({ type: "command", line: "stop", chat, sender: { id: "101" } });
  });

  test("a server that does not know drafts is asked once", async () => {
    const { context } = await connect({ without: ["sendMessageDraft"] });
    await expect(previews.show(PRIVATE_CHAT, partOf("a"), 7, context)).rejects.toThrow(
      "does not know drafts",
    );
    expect([PRIVATE_CHAT, GROUP_CHAT].map((chat) => previews.isOn(chat, context.config))).toEqual([
      false,
      true,
    ]);
  });
});

describe("in a group", () => {
  async function withPreview(options) {
    const bot = await connect(options);
    const chat = { ...GROUP_CHAT, topic: "36" };
    const { messageId } = await bot.say({ chat: GROUP, topic: 36, text: "hi" });
    const show = (markdown, replaces) =>
      previews.show(chat, partOf(markdown, { replyTo: messageId, replaces }), 7, bot.context);
    const replaces = await show("It");
    const answer = (markdown, extra) => bot.reply(markdown, chat, { replaces, ...extra });
    return { ...bot, chat, replaces, show, answer, view: () => bot.telegram.view(GROUP) };
  }

  test("one message grows into the answer, a call at a time, and notifies nobody", async () => {
    const { telegram, replaces, show, answer, view } = await withPreview();
    expect(await show("It is @alice", replaces)).toBe(replaces);
    expect(view()).toMatchObject([{ text: "It is @alice", mentions: [] }]);
    await answer("It is **done**", { buttons: [[{ label: "Again", command: "new" }]] });
    expect(view()).toMatchObject([
      { html: "It is <b>done</b>", threadId: 36, replyTo: 1001, buttons: [{ data: "new" }] },
    ]);
    expect(telegram.calls).toHaveLength(3);
  });

  test("an answer that the preview already shows is a success", async () => {
    const { telegram, answer, view } = await withPreview();
    await answer("It");
    expect([view().length, telegram.calls.length]).toEqual([1, 2]);
  });

  test("an answer whose preview was deleted is a new message, with its formatting", async () => {
    const { telegram, answer, view } = await withPreview();
    telegram.remove(view()[0]);
    await answer("**Done**");
    expect(view()).toMatchObject([{ html: "<b>Done</b>", threadId: 36 }]);
    expect(telegram.calls.map(({ method }) => method)).toEqual([
      "sendMessage",
      "editMessageText",
      "deleteMessage",
      "sendMessage",
    ]);
  });

  test("an edit whose formatting is refused is made as plain text", async () => {
    const { telegram, answer, view } = await withPreview();
    telegram.intercept(refuseFormatting);
    await answer("**Done**, @alice");
    expect(view()).toMatchObject([{ text: "Done, ＠alice", entities: [] }]);
  });

  test("an edit that draws a 429 says how long to wait, and nothing is sent in its place", async () => {
    const { telegram, answer, view } = await withPreview({ rateLimits: true });
    const flood = async () => {
      for (let count = 0; count < 20; count++) await answer(`Edit ${count}`);
    };
    const error = await flood().catch((thrown) => thrown);
    expect(error).toMatchObject({
      permanent: false,
      retryAfterMs: telegram.rejections[0].parameters.retry_after * 1000,
    });
    expect([view().length, telegram.rejections.length]).toEqual([1, 1]);
  });

  test("a preview can be retracted, even twice", async () => {
    const { context, chat, replaces, view } = await withPreview();
    await previews.retract(chat, replaces, context);
    await previews.retract(chat, replaces, context);
    expect(view()).toEqual([]);
  });
});
