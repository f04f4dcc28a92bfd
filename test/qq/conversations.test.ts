import { expect, test } from "vitest";
import { until } from "../bot/harness.ts";
import { MILKY_DIALECTS } from "../servers/milky.ts";
import { ONEBOT_DIALECTS } from "../servers/onebot.ts";
import { GROUP, GUEST, lastSeen, OWNER, PHOTO, SELF, startQq } from "./harness.ts";

const SERVERS = [
  ...MILKY_DIALECTS.map((id) => `milky/${id}`),
  ...ONEBOT_DIALECTS.map((id) => `onebot/${id}`),
];

const history = () => ({
  forward: [
    ["Ann", "lunch, [at] 12 & later?\nBo: no"],
    ["Bo", { forward: [["Cy", "noodles"]] }],
    ["Di", { image: PHOTO }],
  ],
});

function expectHistory(server, { text, images }) {
  expect(text).toContain("forwarded_from=");
  if (server === "milky/lagrange") return expect(text).toContain("its messages could not be fetched");
  expect(text.replaceAll("\\n", "\n")).toMatch(
    /\n {2}Ann: lunch, \[at\] 12 & later\?\n {2}\| Bo: no\n {2}Bo: \[merged forward.*\n {4}Cy: noodles\n {2}Di: \[image/,
  );
  expect(images).toEqual([PHOTO]);
}

test.each(SERVERS)("%s carries a private and a group conversation", async (server) => {
  const { bot, qq, ask, ignored } = await startQq(server, { settings: { groups: { names: ["纳西妲"] } } });
  const { channel } = qq;
  bot.model.respond(() => `**answer** ${bot.model.requests.length}`);

  // In private.
  const first = await ask(["a [b], &amp; c", { image: PHOTO }]);
  expect(first).toMatchObject({ chat: `friend:${OWNER}`, pieces: ["answer 1"] });
  expect(lastSeen(bot)).toEqual({ text: expect.stringContaining("a [b], &amp; c[image"), images: [PHOTO] });
  expect(lastSeen(bot).text).toContain(`from=${channel}:${OWNER} role=owner`);
  await ask([{ reply: first }, "why?"]);
  expect(lastSeen(bot).text).toContain('replying_to=you quote="answer 1"]\nwhy?');
  await ask([history()]);
  expectHistory(server, lastSeen(bot));

  // In a group, a picture that is not for the bot is fetched only once someone quotes it.
  const inGroup = { group: GROUP, from: GUEST };
  const calls = qq.calls.length;
  const picture = await qq.say(["my cat", { image: PHOTO }], { group: GROUP, from: 10_003, name: "Eve" });
  await until(() => expect(ignored()).toContain("It does not mention the bot, name it or reply to it."));
  expect(qq.calls).toHaveLength(calls);
  const answer = await ask([{ reply: picture }, { at: 10_003 }, " ", { at: SELF }, " what breed?"], inGroup);
  expect(answer.pieces).toEqual([{ reply: expect.objectContaining({ from: GUEST }) }, "answer 4"]);
  expect(lastSeen(bot).images).toEqual([PHOTO]);
  expect(lastSeen(bot).text).toMatch(/replying_to="\w+:10003" .* quote="my cat\[image.*\n.*what breed\?/);

  // A reply to the bot wakes it with or without the mention that QQ adds.
  await ask([{ reply: answer }, { at: SELF }, " sure?"], inGroup);
  expect(lastSeen(bot).text).toContain('replying_to=you quote="answer 4"]\nsure?');
  await ask([{ reply: answer }, "really?"], inGroup);
  expect(lastSeen(bot).text).toContain('replying_to=you quote="answer 4"]\nreally?');

  const forwarded = await qq.say([history()], inGroup);
  await ask([{ reply: forwarded }, { at: SELF }, " sum it up"], inGroup);
  expectHistory(server, lastSeen(bot));

  // S8, and a command after a mention.
  await ask([{ at: SELF }, " 在吗"], inGroup);
  expect(lastSeen(bot).text).toMatch(/\]\n在吗$/);
  await ask("@纳西妲 在吗", inGroup);
  expect(lastSeen(bot).text).toMatch(/\]\n@纳西妲 在吗$/);
  expect((await ask([{ at: SELF }, " /whoami"], inGroup)).text).toContain(`${channel}:${GUEST}`);

  // A long answer is one merged forward, or its parts where the server has no such call.
  const paragraphs = ["甲", "乙", "丙"].map((word) => word.repeat(1000));
  bot.model.respond(() => paragraphs.join("\n\n"));
  const { pieces } = await ask("at length");
  await bot.settled(`${channel}:friend:${OWNER}`);
  await bot.settled(`${channel}:group:${GROUP}`);
  if (server === "onebot/standard") expect(qq.sent.slice(10).map(({ text }) => text)).toEqual(paragraphs);
  else expect(pieces).toEqual([{ forward: paragraphs.map((paragraph) => ["纳西妲", paragraph]) }]);

  // No echo of its own messages was answered.
  await qq.echoed?.();
  expect(bot.model.requests).toHaveLength(10);
  expect(qq.sent).toHaveLength(server === "onebot/standard" ? 13 : 11);
  expect(bot.logs.join("\n")).not.toContain("rkey=");
});
