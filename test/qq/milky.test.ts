import { expect, test } from "vitest";
import { lastWords, until } from "../bot/harness.ts";
import { MILKY_DIALECTS } from "../servers/milky.ts";
import { GROUP, GUEST, lastSeen, OWNER, PHOTO, SELF, startQq } from "./harness.ts";

const texts = (messages) => messages.map(({ text }) => text);
const sendsOf = (qq) => qq.calls.filter(({ action }) => action.startsWith("send_"));

test.each(MILKY_DIALECTS)(
  "%s: duplicates, reordering and gaps give one answer each, in order",
  async (dialect) => {
    const { bot, qq, ask } = await startQq(`milky/${dialect}`, {
      settings: { groups: { contextMessages: 60 } },
    });
    const session = `milky:group:${GROUP}`;
    const mention = (words, from) => qq.write([{ at: SELF }, words], { group: GROUP, from });
    const first = mention("one", OWNER);
    await Promise.all([qq.deliver(first), qq.deliver(first)]);
    await qq.waitFor(1);
    await bot.settled(session);
    expect(qq.callsOf("get_history_messages")).toEqual([]);

    // Two is lost for good, among enough chatter for two pages. Three comes after four.
    mention("two", GUEST);
    for (let count = 0; count < 40; count++) qq.write(`chatter ${count}`, { group: GROUP, from: 10_005 });
    const [three, four] = [mention("three", 10_003), mention("four", 10_004)];
    for (const message of [four, three, first]) await qq.deliver(message);
    await qq.waitFor(4);
    await bot.settled(session);
    expect(texts(qq.sent)).toEqual(["echo: one", "echo: two", "echo: three", "echo: four"]);
    expect(JSON.stringify(bot.model.requests.at(-1).messages).match(/chatter \d+/g)).toHaveLength(40);

    await ask("hello");
    qq.write("lost");
    await ask("found");
    await bot.settled(`milky:friend:${OWNER}`);
    expect(JSON.stringify(bot.model.requests.at(-1).messages)).toMatch(/hello.*lost.*found/);
  },
);

test("an image is fetched by its resource id and kept, or said to be unavailable (S6)", async () => {
  const { bot, qq, ask } = await startQq("milky/lagrange");
  const picture = { image: PHOTO, temp_url: "" };
  await ask(["look", picture]);
  expect(lastSeen(bot).images).toEqual([PHOTO]);
  await ask("and its colour?");
  expect(bot.model.requests[1].messages[0].images).toHaveLength(1);
  expect(qq.callsOf("get_resource_temp_url")).toHaveLength(1);

  for (const fault of [
    { gone: true },
    { url: "" },
    { url: "file:///etc/hostname" },
    { url: bot.probe.url },
  ]) {
    await ask([{ image: PHOTO, ...fault }]);
    expect(lastSeen(bot)).toEqual({ text: expect.stringContaining("is unavailable"), images: [] });
  }
  expect(bot.logged("attachment.unavailable").at(-1).error).toContain("may not reach");

  // The tool is for owners, and takes no URI.
  const resource_id = /resource_id ([\w-]+)/.exec(bot.model.requests[0].lastUserText)[1];
  const tool = (id, from) => ask([["milky_get_resource_temp_url", { resource_id: id }]], { from });
  expect((await tool(resource_id)).text).toContain(`${qq.cdn.url}/download?fileid=${resource_id}`);
  const calls = qq.callsOf("get_resource_temp_url").length;
  await tool(resource_id, GUEST);
  expect((await tool("file:///etc/hostname")).text).toContain("no colon");
  expect(qq.callsOf("get_resource_temp_url")).toHaveLength(calls);
});

test("a send is repeated only if it is known not to have arrived", async () => {
  const { bot, qq, ask } = await startQq("milky/yogurt");
  const offline = { status: "failed", retcode: -403, message: "not logged in" };
  const slow = { status: "failed", retcode: -500, message: "Timed out waiting for 10000 ms" };
  const faults = {
    10011: "breaks after",
    10012: "breaks before",
    10013: 429,
    10014: offline,
    10015: slow,
    10016: 401,
  };
  // Each chat's first send meets its fault.
  qq.fault = (action) => {
    const { user_id } = JSON.parse(qq.calls.at(-1).body);
    const tries = sendsOf(qq).filter(({ body }) => JSON.parse(body).user_id === user_id);
    return action.startsWith("send_") && tries.length === 1 ? faults[user_id] : undefined;
  };
  const senders = Object.keys(faults).map(Number);
  await Promise.all(senders.map((from) => qq.say(`${from}`, { from })));
  await qq.waitFor(5);
  for (const from of senders) await bot.settled(`milky:friend:${from}`);
  expect(texts(qq.sent).sort()).toEqual([10011, 10012, 10013, 10014, 10016].map((from) => `echo: ${from}`));
  expect(sendsOf(qq)).toHaveLength(10);
  expect(bot.logged("send.abandoned")).toMatchObject([{ session: "milky:friend:10015" }]);
  expect(bot.logs.join("\n")).toContain("Check MILKY_ACCESS_TOKEN");

  // While the whole server is down, the answer waits.
  const failed = bot.logged("send.failed").length;
  qq.fault = () => (bot.logged("send.failed").length > failed ? undefined : 502);
  expect((await ask("still there?")).text).toBe("echo: still there?");
});

test("a send that got no answer is given up where no history can tell", async () => {
  const { bot, qq, ask } = await startQq("milky/lagrange");
  qq.fault = (action) => (action === "send_private_message" ? "breaks after" : undefined);
  await ask("once");
  await bot.settled(`milky:friend:${OWNER}`);
  expect(sendsOf(qq)).toHaveLength(1);
  expect(bot.logged("send.abandoned")[0].error).toContain("It may have arrived");

  // It has no faces either, and the words still arrive.
  qq.fault = () => undefined;
  expect((await ask("hi <face:14>")).pieces).toEqual(["echo: hi [表情]"]);
});

test("the webhook needs its token, and takes any body with it (S22)", async () => {
  const { bot, qq, ask, ignored } = await startQq("milky/llbot", {
    variables: {
      NAHIDA_PLUGIN_MILKY_ALLOWED_FRIENDS: `${OWNER}， 10009`,
      NAHIDA_PLUGIN_MILKY_ALLOWED_GROUPS: `${GROUP}`,
    },
  });
  const post = async (body, query = `?token=${qq.webhook.token}`) =>
    (await bot.fetch(`/webhooks/milky${query}`, { method: "POST", body })).status;
  expect([await post("{}", ""), await post("{}", "?token="), await qq.emit("x", {}, "wrong")]).toEqual([
    401, 401, 401,
  ]);
  expect([await post("not JSON"), await post("null"), await qq.emit("message_receive", {})]).toEqual([
    200, 200, 200,
  ]);
  expect(await qq.emit("group_disband", { group_id: GROUP })).toBe(200);
  await qq.emit("bot_offline", { reason: "kicked" });
  await qq.say("hi", { from: GUEST });
  await qq.say([{ at: SELF }, "hi"], { group: GROUP + 1 });
  await ask("temporary", { from: 10_009, temp: true });
  await qq.emit("group_member_decrease", { group_id: GROUP, user_id: GUEST });
  await ask([{ at: SELF }, "allowed"], { group: GROUP, from: GUEST });
  await qq.emit("group_member_decrease", { group_id: GROUP, user_id: SELF });

  expect(bot.model.requests.map(lastWords)).toEqual(["temporary", "allowed"]);
  await until(() => expect(bot.logged("chat.changed")).toMatchObject([{ change: "left" }]));
  expect(ignored()).toEqual(Array(2).fill("The chat is not in allowedFriends or allowedGroups."));
  expect(bot.logged("update.unreadable")).toHaveLength(3);
  expect(bot.logged("qq.offline")).toMatchObject([{ reason: "kicked" }]);
  const { channels } = await bot.api("POST", "/setup", { registerWebhooks: false });
  expect(channels).toContainEqual({ id: "milky", account: `纳西妲 (${SELF})` });

  await bot.restart({ MILKY_WEBHOOK_TOKEN: "" });
  expect([await post("{}"), await post("{}", "?token=")]).toEqual([401, 401]);
});

test("a forward is read within its limits, and nothing in it is a command", async () => {
  const config = { maxForwardDepth: 2, maxForwardMessages: 5, maxForwardChars: 500 };
  const { bot, qq, ask } = await startQq("milky/yogurt", { config });
  bot.model.respond(() => "ok");
  const loop = { forward: [] };
  loop.forward.push(["Ann", "/reset", loop]);
  await ask([loop]);
  expect(lastSeen(bot).text).toMatch(/forwarded_from="Ann".*\n.*\n {2}Ann: .*\n {4}Ann: .*\n {6}\[not read/);
  expect(qq.callsOf("get_forwarded_messages")).toHaveLength(2);

  await ask([{ forward: Array.from({ length: 200 }, (_, index) => ["Bo", `line ${index}`]) }]);
  expect(lastSeen(bot).text).toMatch(/line 4\n {2}\[195 more left out\]$/);
  await ask([{ forward: Array(3).fill(["Cy", "长".repeat(2000)]) }]);
  expect(lastSeen(bot).text).toMatch(/Cy: 长{494}…\n {2}\[2 more left out\]$/);
  await ask([{ forward: [["Di", "x".repeat(4_000_000)]] }]);
  expect(lastSeen(bot).text).toContain("could not be fetched");
  expect(bot.logged("qq.forward_unavailable")[0].error).toContain("over 4000000 bytes");
});

test("an earlier reply with the same words is no proof that a broken send arrived", async () => {
  const { bot, qq, ask } = await startQq("milky/yogurt");
  bot.model.respond(() => "好的");
  await ask("one");
  const faults = ["breaks before"];
  qq.fault = (action) => (action.startsWith("send_") ? faults.shift() : undefined);
  await ask("two");
  expect(texts(qq.sent)).toEqual(["好的", "好的"]);
});

test("what someone asked while banned is not fetched and served once the ban is lifted", async () => {
  const { bot, qq, ask } = await startQq("milky/yogurt");
  const guest = { group: GROUP, from: GUEST };
  await ask([{ at: SELF }, "hi"], guest);
  await ask(`/ban milky:${GUEST}`);
  await qq.say([{ at: SELF }, "while banned"], guest);
  await qq.say("/memory add planted", guest);
  await ask(`/unban milky:${GUEST}`);
  await ask([{ at: SELF }, "back"], guest);
  await bot.settled(`milky:group:${GROUP}`);
  expect(texts(qq.sent).slice(3)).toEqual(["echo: back"]);
});
