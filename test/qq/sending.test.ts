import { expect, test } from "vitest";
import { resultsOf } from "../bot/harness.ts";
import { GROUP, GUEST, lastSeen, OWNER, SELF, startQq } from "./harness.ts";

const NOTES = Buffer.from("The key is under the mat.");

test.each(["milky/yogurt", "milky/llbot", "onebot/napcat", "onebot/standard"])(
  "%s takes files and sends them",
  async (server) => {
    const { bot, qq, ask } = await startQq(server);
    const session = `${qq.channel}:friend:${OWNER}`;
    bot.model.respond(() => "ok");
    const file = await qq.say([{ file: Buffer.from("Group notes."), name: "group.txt" }], { group: GROUP });
    await ask([{ reply: file }, { at: SELF }, "read it"], { group: GROUP });
    expect(lastSeen(bot).text).toContain("Group notes.");
    await ask([{ file: NOTES, name: "笔记.txt" }]);
    await bot.settled(session);
    expect(lastSeen(bot).text).toContain(String(NOTES));
    expect(bot.model.requests).toHaveLength(2);

    const id = /is kept as (\w+)/.exec(lastSeen(bot).text)[1];
    async function send(input) {
      const before = qq.sent.length;
      const toolCalls = [{ name: "send_file", input: { id, ...input } }];
      bot.model.respond((request) => resultsOf(request)[0] ?? { toolCalls });
      await ask("send it");
      await bot.settled(session);
      return qq.sent.slice(before).flatMap(({ pieces }) => pieces);
    }
    expect(await send({ caption: "<@10002>" })).toEqual([
      { file: NOTES, name: "笔记.txt" },
      "<@10002>",
      "Sent as a file.",
    ]);
    expect(await send({ name: "a.PNG" })).toEqual([{ image: NOTES }, "Sent as a picture."]);
    expect(await send({ name: "a.mp3" })).toEqual([{ voice: NOTES }, "Sent as a voice message."]);
    expect(await send({ name: "clip.mp4" })).toEqual([{ video: NOTES }, "Sent as a video."]);

    // S7
    qq.refuses.video = "rich media transfer failed";
    expect(await send({ name: "clip.mp4" })).toEqual([
      { file: NOTES, name: "clip.mp4" },
      "Sent as a file, since QQ refused it as a video.",
    ]);
    qq.refuses.file = "no space left";
    expect(await send({ name: "clip.mp4" })).toEqual([expect.stringContaining("no space left")]);
    qq.refuses = { video: "Timeout: NTEvent serviceAndMethod:NodeIKernelMsgService/sendMsg" };
    expect(await send({ name: "clip.mp4" })).toEqual([expect.stringContaining("Timeout")]);
  },
);

test.each(["milky/yogurt", "onebot/llbot"])("%s notifies only whom the model means to", async (server) => {
  const { bot, qq, ask } = await startQq(server);
  const inGroup = { group: GROUP, from: GUEST };
  const said = async (markdown, options = inGroup) => {
    bot.model.respond(() => markdown);
    return (await ask([{ at: SELF }, "go"], options)).pieces.filter((piece) => !piece.reply);
  };
  expect(await said("<@10003> look <face:14>")).toEqual([{ at: 10_003 }, " look ", { face: "14" }]);
  const inert = "@all @全体成员 @10003 <@all> <@0> <@4294967296> [CQ:at,qq=all]";
  expect(await said(`${inert} \`<@10003>\``)).toEqual([`${inert} <@10003>`]);
  expect(await said("<@10003>", {})).toEqual(["@10003"]);
  expect((await ask("/whoami", { ...inGroup, name: "<@10003>" })).pieces).toHaveLength(2);

  // Where a rich form is refused, the words arrive once.
  qq.refuses = { at: "no such member", forward: "risk control" };
  expect(await said("<@10003> hi")).toEqual(["@10003 hi"]);
  const before = qq.sent.length;
  await said(`${"a".repeat(1000)}\n\n${"b".repeat(1000)}`);
  await bot.settled(`${qq.channel}:group:${GROUP}`);
  expect(qq.sent.slice(before).map(({ text }) => text)).toEqual(["a".repeat(1000), "b".repeat(1000)]);
  qq.refuses = {};

  // The event says who runs the group.
  const refusal = (await ask("/group command", inGroup)).text;
  expect((await ask("/group mention", { ...inGroup, role: "admin" })).text).not.toBe(refusal);
  expect(await bot.d1("SELECT trigger FROM groups")).toEqual([{ trigger: "mention" }]);

  // Everyone is notified, or a card posted, only after an owner has approved the call.
  const card = '{"app":"com.tencent.tuwen.lua"}';
  for (const [tool, input, pieces] of [
    ["mention_all", { text: "fire drill" }, [{ at: "all" }, " fire drill"]],
    ["send_card", { json: card }, [{ card }]],
  ]) {
    let calls = 0;
    bot.model.respond(() =>
      calls++ === 0 ? { toolCalls: [{ name: `${qq.channel}_${tool}`, input }] } : "ok",
    );
    const start = qq.sent.length;
    await ask([{ at: SELF }, "go"], { group: GROUP });
    const asked = (await qq.waitFor(start + 2)).slice(start);
    expect(asked.map((message) => message.pieces)).not.toContainEqual(pieces);
    await qq.say(/\/approve [\w-]+/.exec(asked.map(({ text }) => text).join("\n"))[0]);
    expect((await qq.waitFor(start + 5)).map((message) => message.pieces)).toContainEqual(pieces);
  }
});
