import { once } from "node:events";
import { expect, test } from "vitest";
import { until } from "../bot/harness.ts";
import { GROUP, lastSeen, OWNER, PHOTO, SELF, startQq } from "./harness.ts";

const SESSION = `onebot:friend:${OWNER}`;

test("the socket needs its token, and a refused caller does not displace the server (S22)", async () => {
  const { bot, qq, ask } = await startQq("onebot/napcat");
  const url = () => `${bot.runtime.url}/gateway/onebot`;
  for (const token of ["wrong", ""]) await expect(qq.connect(url(), token)).rejects.toThrow("refused");
  expect((await bot.fetch("/gateway/onebot")).status).toBe(401);
  expect((await ask("still here")).text).toBe("echo: still here");
  await qq.connect(`${url()}?access_token=${qq.accessToken}`, "");
  expect((await ask("by address")).text).toBe("echo: by address");
  expect(bot.logged("socket.connected")).toHaveLength(2);

  await bot.restart({ ONEBOT_ACCESS_TOKEN: "" });
  for (const token of [qq.accessToken, ""]) await expect(qq.connect(url(), token)).rejects.toThrow("refused");
});

test("an answer waits for the server to reconnect, and one in doubt is not repeated", async () => {
  const { bot, qq, ask } = await startQq("onebot/llbot");
  const url = `${bot.runtime.url}/gateway/onebot`;
  const gate = Promise.withResolvers();
  bot.model.respond(() => gate.promise.then(() => `answer ${bot.model.requests.length}`));
  const message = qq.say("one");
  await until(() => expect(bot.model.requests).toHaveLength(1));
  await qq.disconnect();
  gate.resolve();
  await until(() => expect(bot.logged("send.failed")[0].error).toContain("Nothing is connected"));
  const second = await qq.connect(url);
  qq.deliver(message);
  await qq.waitFor(1);
  await bot.settled(SESSION);

  // A new connection takes the place of one that was never closed.
  await Promise.all([once(second, "close"), qq.connect(url)]);
  qq.hangsUp = true;
  await ask("two");
  await until(() => expect(bot.logged("send.abandoned")).toHaveLength(1));
  await qq.connect(url);
  await ask("three");
  await bot.settled(SESSION);
  expect(qq.sent.map(({ text }) => text)).toEqual(["answer 1", "answer 2", "answer 3"]);
});

test("odd frames cost nothing, and a quote never comes from another chat", async () => {
  const { bot, qq, ask, ignored } = await startQq("onebot/napcat");
  const socket = await qq.connect(`${bot.runtime.url}/gateway/onebot`);
  for (const frame of ["not JSON", "[]", '{"echo":"of no call"}']) socket.send(frame);
  qq.emit({ post_type: "message", message_type: "guild" });
  qq.say([{ at: SELF }, "boo"], { group: GROUP, from: 80_000_000, sub_type: "anonymous" });
  expect((await ask('say "echo": [CQ:at,qq=all]')).pieces).toEqual(['echo: say "echo": [CQ:at,qq=all]']);
  expect(bot.logged("update.unreadable")).toHaveLength(3);
  expect(ignored()).toEqual(["It is anonymous, or from QQ itself."]);

  for (const elsewhere of [{}, { group: GROUP + 1 }]) {
    await ask([{ reply: qq.write("a secret", elsewhere) }, { at: SELF }, "this?"], { group: GROUP });
    expect(lastSeen(bot).text).toContain('quote="[the quoted message is unavailable]"');
  }

  await ask([{ reply: qq.write("a secret", { from: 10_009 }) }, "and this?"]);
  expect(JSON.stringify(bot.model.requests)).not.toContain("a secret");

  // A path that a sender's client gave as a picture's name never goes back to the server.
  await ask([{ raw: { type: "image", data: { file: "file:///etc/hostname" } } }, { image: PHOTO }]);
  expect(qq.callsOf("get_image")).toHaveLength(1);
  await ask([{ voice: Buffer.from("ID3 speech") }]);
  expect(lastSeen(bot).text).toContain('The speech "voice.mp3" (10 bytes) is kept');

  qq.emit({
    post_type: "notice",
    notice_type: "group_decrease",
    sub_type: "kick_me",
    group_id: GROUP,
    user_id: SELF,
  });
  await until(() => expect(bot.logged("chat.changed")).toMatchObject([{ change: "left" }]));
});

test("a reply to the bot that has woken it already is not answered again", async () => {
  const { bot, qq, ask } = await startQq("onebot/napcat", { settings: { groups: { trigger: "always" } } });
  const answer = await ask("one", { group: GROUP });
  await ask([{ reply: answer }, "two"], { group: GROUP });
  await ask("three", { group: GROUP });
  await bot.settled(`onebot:group:${GROUP}`);
  expect(qq.sent.map(({ text }) => text)).toEqual(["echo: one", "echo: two", "echo: three"]);
});

test("a frame that cannot be stored is kept, and answered once it can be", async () => {
  const { bot, qq } = await startQq("onebot/napcat");
  await bot.d1("ALTER TABLE people RENAME TO away");
  await qq.say("while D1 is down");
  await until(() => expect(bot.logged("frame.failed")[0]).toMatchObject({ kept: true }));
  await bot.d1("ALTER TABLE away RENAME TO people");
  await qq.waitFor(1);
  await bot.settled(SESSION);
  expect(qq.sent.map(({ text }) => text)).toEqual(["echo: while D1 is down"]);
});

test("a chat's frames keep their order", async () => {
  const { bot, qq } = await startQq("onebot/napcat");
  const words = Array.from({ length: 30 }, (_, n) => `word${n}.`);
  for (const word of words) qq.say(word);
  await until(() => expect(qq.sent.at(-1)?.text).toBe("echo: word29."));
  const said = bot.model.requests.at(-1).messages.filter(({ role }) => role === "user");
  expect(JSON.stringify(said).match(/word\d+\./g)).toEqual(words);
});
