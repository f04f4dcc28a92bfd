import { describe, expect, test } from "vitest";
import { ANN, channel, connect, GROUP, GROUP_CHAT, PRIVATE_CHAT } from "./harness.ts";

describe("edits", () => {
  test("an edit is the same message under a new key, and can address the bot", async () => {
    const { telegram, deliver } = await connect();
    const original = telegram.message({ from: ANN, chat: GROUP, text: "helo" });
    const first = await deliver(original);
    const edit = await deliver(telegram.edit(original, "@nahida_test_bot hello"));
    expect(first).toMatchObject({ addressed: false, edited: undefined });
    expect(edit).toMatchObject({ text: "hello", addressed: true, edited: true, messageId: first.messageId });
    expect(edit.key).not.toBe(first.key);
  });

  test.each([
    [{ text: "/start A" }, "/start B", "edit of a command"],
    [{ location: { latitude: 1, longitude: 2, live_period: 900 } }, undefined, "live location"],
  ])("an edit of %j is ignored", async (content, text, reason) => {
    const { telegram, deliver, logs } = await connect();
    expect(await deliver(telegram.edit(telegram.message({ from: ANN, ...content }), text))).toBeUndefined();
    expect(logs[0].reason).toContain(reason);
  });
});

test("both messages of a migration, and a send to the old id, report the same move", async () => {
  const { telegram, deliver, events, reply } = await connect();
  const change = { type: "moved", chat: GROUP_CHAT, to: "-1002" };
  for (const update of telegram.migrate({ from: ANN, chat: GROUP, to: -1002 })) await deliver(update);
  expect(events).toEqual([change, change]);
  await expect(reply("**hi**", GROUP_CHAT)).rejects.toMatchObject({ change });
  expect(telegram.calls).toHaveLength(1);
});

describe("the bot's membership", () => {
  test.each([
    [PRIVATE_CHAT, "kicked"],
    [GROUP_CHAT, "kicked"],
    [GROUP_CHAT, "left"],
  ])("in %j, %s is a leave that a send reports too, until it joins", async (chat, status) => {
    const { telegram, deliver, reply } = await connect();
    const become = (status) => deliver(telegram.membership({ from: ANN, chat: Number(chat.id), status }));
    expect(await become(status)).toEqual({ type: "left", chat });
    await expect(reply("hi", chat)).rejects.toMatchObject({
      permanent: true,
      change: { type: "left", chat },
    });
    expect(await become("member")).toEqual({ type: "joined", chat });
    expect(await reply("hi", chat)).toHaveLength(1);
  });

  test("a promotion is no change, and a restricted bot has left only if it is no member", async () => {
    const { telegram, deliver } = await connect();
    const update = telegram.membership({ from: ANN, chat: GROUP, status: "administrator" });
    expect(await deliver(update)).toBeUndefined();
    update.my_chat_member.new_chat_member = { status: "restricted", is_member: true };
    expect(await deliver(update)).toBeUndefined();
    update.my_chat_member.new_chat_member.is_member = false;
    expect(await deliver(update)).toMatchObject({ type: "left" });
  });

  test("another 403 is no leave", async () => {
    const { telegram, reply } = await connect();
    telegram.intercept(() => ({
      error_code: 403,
      description: "Forbidden: bot can't initiate conversation with a user",
    }));
    await expect(reply("hi")).rejects.toMatchObject({ permanent: true, change: undefined });
  });
});

test("a group's creator and admins run it, as do its anonymous admins", async () => {
  const { telegram, context } = await connect();
  telegram.setMember(GROUP, 1, "creator");
  telegram.setMember(GROUP, 2, "administrator");
  const senders = ["1", "2", "chat-1001", "3", "chat-7"];
  const answers = await Promise.all(senders.map((id) => channel.isAdmin(GROUP_CHAT, id, context)));
  expect(answers).toEqual([true, true, true, false, false]);
});

describe("menus", () => {
  const commands = (...names) => names.map((name) => ({ name, description: `About ${name}` }));

  test("each goes to its chats and language, and an empty one uncovers the wider menu", async () => {
    const { telegram, context } = await connect();
    const shown = (...where) => telegram.menu(...where).map(({ command }) => command);
    await channel.setMenu({ where: "private", commands: commands("help") }, context);
    await channel.setMenu({ where: "private", language: "zh", commands: commands("new") }, context);
    await channel.setMenu({ where: "group", commands: commands("stop") }, context);
    await channel.setMenu({ where: PRIVATE_CHAT, commands: commands("model") }, context);
    expect([shown(5, "de"), shown(5, "zh"), shown(GROUP), shown(ANN, "zh")]).toEqual([
      ["help"],
      ["new"],
      ["stop"],
      ["model"],
    ]);
    await channel.setMenu({ where: PRIVATE_CHAT, commands: [] }, context);
    expect(shown(ANN)).toEqual(["help"]);
  });

  test("a menu past Telegram's limits is cut to fit", async () => {
    const { telegram, context } = await connect();
    const many = Array.from({ length: 120 }, (_, index) => ({
      name: `c${index}`,
      description: "🌱".repeat(index * 3),
    }));
    await channel.setMenu({ where: "group", commands: [...commands("Bad-Name"), ...many] }, context);
    expect(telegram.menu(GROUP)).toHaveLength(100);
  });
});
