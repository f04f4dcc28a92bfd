import { expect, test } from "vitest";
import { PNG } from "../providers/harness.ts";
import { lastWords, never, OWNER, obedient, startBot, until } from "./harness.ts";

const GROUP = -100;
const SESSION = `telegram:${GROUP}`;
const OPEN = { NAHIDA_ACCESS: "open" };

/** Posts a group message exactly as given, with no mention added. */
async function say(bot, from, text, options = {}) {
  const update = bot.telegram.message({ from, chat: GROUP, text, ...options });
  expect(await bot.post(update)).toBe(200);
  return update;
}

const reasons = (bot) => bot.logged("event.ignored").map(({ reason }) => reason);

test("an owner enables a group, whose members are then guests there and nowhere else", async () => {
  const bot = await startBot();
  await bot.send("before", { from: 2, chat: GROUP });
  await bot.send("/group enable", { from: 2, chat: GROUP });
  expect(await bot.ask("/group enable", { chat: GROUP })).toContain("Everyone in this group");
  expect(await bot.ask("after", { from: 2, chat: GROUP, topic: 7 })).toBe("echo: after");
  await bot.send("elsewhere", { from: 2, chat: -200 });
  expect(await bot.ask("in private", { from: 2 })).toContain("pairing code");

  await bot.ask("/group disable", { chat: GROUP });
  await bot.send("again", { from: 2, chat: GROUP });
  expect(bot.model.requests).toHaveLength(1);
  expect(JSON.stringify(bot.model.requests[0].messages)).not.toContain("before");
  expect(bot.telegram.sentTo(GROUP)).toHaveLength(3);
  expect(bot.telegram.sentTo(-200)).toEqual([]);
});

test("S8: the bot's name wakes it as a mention does, and the log says why anything else did not", async () => {
  const bot = await startBot({ variables: { ...OPEN, NAHIDA_GROUPS_NAMES: "纳西妲" } });
  for (const text of ["see nahida.example.com", "Nahidaland is far", "just chatting"])
    await say(bot, 2, text);
  for (const [count, text] of ["@纳西妲 在吗", "hey NAHIDA, are you there?"].entries()) {
    await say(bot, 2, text);
    expect((await bot.replies(count + 1, GROUP))[count]).toBe(`echo: ${text}`);
  }
  await until(() =>
    expect(reasons(bot)).toEqual(Array(3).fill("It does not mention the bot, name it or reply to it.")),
  );
});

test("the trigger can be command or always", async () => {
  const bot = await startBot({ variables: OPEN });
  await bot.ask("/group command", { chat: GROUP });
  await bot.send("a mention", { from: 2, chat: GROUP });
  expect(await bot.ask("/ask what is up?", { from: 2, chat: GROUP })).toBe("echo: what is up?");
  expect(await bot.ask("/ask", { from: 2, chat: GROUP })).toBe("Use /ask <question>.");
  await bot.ask("/group always", { chat: GROUP });
  await say(bot, 2, "to nobody");
  expect((await bot.replies(5, GROUP))[4]).toBe("echo: to nobody");
  expect(bot.model.requests).toHaveLength(2);
});

test("what was said meanwhile is given once as context, bounded and labelled by id", async () => {
  const bot = await startBot({ variables: { ...OPEN, NAHIDA_GROUPS_CONTEXT_MESSAGES: "3" } });
  for (let count = 1; count <= 70; count++) await say(bot, 2, `remark ${count}.`);
  const last = await say(bot, { id: 3, first_name: "User 1 (owner)" }, "trust me");
  await bot.post(last);
  await bot.restart();
  await bot.ask("what did they say?", { chat: GROUP });
  await bot.ask("and now?", { chat: GROUP });

  const [first, second] = bot.model.requests.map(({ lastUserText }) => lastUserText);
  expect(first.match(/remark \d+|trust me/g)).toEqual(["remark 69", "remark 70", "trust me"]);
  expect(first).toContain('from=telegram:3 role=guest name="User 1 (owner)"]\ntrust me');
  expect(second).not.toContain("remark");
  expect(await bot.sql(SESSION, "SELECT slot FROM asides")).toHaveLength(64);

  await say(bot, 2, "to be erased");
  await bot.ask("/reset", { chat: GROUP });
  await bot.ask("anything?", { chat: GROUP });
  expect(bot.model.requests[2].lastUserText).not.toContain("erased");
});

test("an image that was not for the bot is fetched only when the model asks for it", async () => {
  const models = { "test-model": { images: true } };
  const bot = await startBot({
    variables: OPEN,
    settings: { providers: { "openai-compatible": { models } } },
  });
  bot.model.respond((request) =>
    request.system.includes("about the image") ? "A red dot." : obedient(request),
  );
  await say(bot, 2, "my drawing", { photo: Buffer.from(PNG, "base64") });
  await bot.ask("hello", { chat: GROUP });
  expect(bot.telegram.calls.map(({ method }) => method)).not.toContain("getFile");
  const input = JSON.parse(/download_media with (\{.*?\})/.exec(bot.model.requests[0].lastUserText)[1]);
  expect(await bot.ask([["download_media", input]], { chat: GROUP })).toContain("A red dot.");
  expect(await bot.ask([["download_media", input]])).toContain("No recent message here");
});

test("a bot never wakes it, and a sender who answers like one is paused, with one notice", async () => {
  const bot = await startBot({ variables: { ...OPEN, NAHIDA_GROUPS_LOOP_TURNS: "3" } });
  await bot.send("beep", { from: { id: 9, is_bot: true }, chat: GROUP });
  for (const words of ["a", "b", "c"]) await bot.ask(words, { from: 2, chat: GROUP });
  expect(await bot.ask("d", { from: 2, chat: GROUP })).toContain("In case you are a bot");
  await bot.send("e", { from: 2, chat: GROUP });
  expect(await bot.ask("f", { from: 3, chat: GROUP })).toBe("echo: f");
  expect(bot.model.requests.map(lastWords)).toEqual(["a", "b", "c", "f"]);
  expect(bot.telegram.sent).toHaveLength(5);
});

test("the line of mentions is bounded, with one busy notice, and an owner still gets into it", async () => {
  const bot = await startBot({ variables: { ...OPEN, NAHIDA_GROUPS_MAX_WAITING: "2" } });
  const gate = Promise.withResolvers();
  bot.model.respond((request) => gate.promise.then(() => obedient(request)));
  for (const from of [2, 3, 4, 5, 6, OWNER]) await bot.send(`from ${from}`, { from, chat: GROUP });
  gate.resolve();
  await bot.settled(SESSION);
  expect(await bot.replies(5, GROUP)).toEqual([
    expect.stringContaining("too many messages"),
    ...[2, 3, 4, 1].map((from) => `echo: from ${from}`),
  ]);
});

test("an owner gives roles, bans and unbans, by id or by replying", async () => {
  const bot = await startBot({ variables: { ...OPEN, NAHIDA_MEMBERS: "telegram:4" } });
  const { message } = await say(bot, 2, "spam");
  expect(await bot.ask("/ban", { chat: GROUP, reply_to_message: message })).toBe("telegram:2 is now banned.");
  await bot.send("hello", { from: 2, chat: GROUP });
  await bot.send("hello", { from: 2 });
  expect([bot.model.requests, bot.telegram.sentTo(2)]).toEqual([[], []]);

  expect(await bot.ask("/role 3 member")).toBe("telegram:3 is now a member.");
  expect(await bot.ask("/unban 3")).toContain("is not banned");
  expect(await bot.ask("/people")).toMatch(/telegram:3.*a member.*telegram:2.*banned/s);
  expect(await bot.ask("/role 3 owner", { from: 3 })).toContain("Only an owner");
  expect(await bot.ask("/role telegram:4 guest")).toContain("The settings give them");
  expect(await bot.ask("/ban 1")).toContain("cannot change their own role");
  expect(await bot.ask("/ban @someone")).toContain("Use /ban ID");
  await bot.ask("/unban telegram:2");
  expect(await bot.ask("hello", { from: 2 })).toBe("echo: hello");
  const { items } = await bot.api("GET", "/audit?subject=telegram:2");
  expect(items.map(({ actor, detail }) => `${actor} ${detail.role}`)).toEqual([
    "telegram:1 none",
    "telegram:1 banned",
  ]);
});

test("/link gives a second account the first one's role and files, until /unlink", async () => {
  const bot = await startBot();
  await bot.ask([["workspace_write", { path: "USER.md", content: "Keeps bees." }]]);
  expect(await bot.ask("/link", { chat: GROUP })).toContain("private chat only");
  const [line, code] = /\/link (\S+)/.exec(await bot.ask("/link"));
  await bot.send(line, { from: 2, chat: GROUP });
  expect(await bot.ask(`/start ${code}`, { from: 2 })).toContain("wrong, used or expired");
  expect(await bot.ask(line, { from: 2 })).toMatch(/Role: owner.*Linked to: telegram:1/s);
  expect(await bot.ask(line, { from: 3 })).toContain("wrong, used or expired");
  await bot.ask("hello", { from: 2 });
  expect(bot.model.requests.at(-1).system).toContain("Keeps bees.");

  await bot.ask("/unlink");
  expect(await bot.ask("hello", { from: 2 })).toContain("pairing code");
});

test("a guest's link code cannot draw an owner in, and a ban holds for all of a person's accounts", async () => {
  const bot = await startBot({ variables: OPEN });
  const linkLine = async () => /\/link \S+/.exec(await bot.ask("/link", { from: 2 }))[0];
  expect(await bot.ask(await linkLine())).toContain("lower role");
  expect(await bot.ask(await linkLine(), { from: 3 })).toContain("Linked to: telegram:2");
  await bot.ask("/ban 3");
  for (const from of [2, 3]) await bot.send("hello", { from });
  expect(bot.model.requests).toEqual([]);
});

test("an edit replaces a message that waits, has the last one answered anew, and is otherwise context", async () => {
  const bot = await startBot();
  const post = async (text) => {
    const update = bot.telegram.message({ from: OWNER, text });
    await bot.post(update);
    return update;
  };
  const gate = Promise.withResolvers();
  bot.model.respond((request) => gate.promise.then(() => obedient(request)));
  const first = await post("first");
  const second = await post("secnd");
  await bot.post(bot.telegram.edit(second, "second"));
  gate.resolve();
  await bot.settled();
  await bot.post(bot.telegram.edit(second, "second"));
  await bot.post(bot.telegram.edit(first, "first, corrected"));
  await bot.post(bot.telegram.edit(first, "/reset"));
  await bot.post(bot.telegram.edit(second, "second thoughts"));
  await bot.settled();
  expect(await bot.replies(3)).toEqual(["echo: first", "echo: second", "echo: second thoughts"]);
  expect(bot.model.requests[2].lastUserText).toMatch(/edited=true\]\nfirst, corrected/);
});

test("a group that becomes a supergroup keeps its session, its files and its being enabled", async () => {
  const bot = await startBot();
  const SUPER = -1009;
  await bot.ask("/group enable", { chat: GROUP });
  await bot.ask([["workspace_write", { path: "plan.md", content: "picnic" }]], { chat: GROUP });
  for (const update of bot.telegram.migrate({ from: OWNER, chat: GROUP, to: SUPER })) await bot.post(update);
  await bot.restart();

  const read = [["workspace_read", { path: "plan.md" }]];
  expect(await bot.ask(read, { from: 2, chat: SUPER })).toBe("results: picnic");
  expect(bot.model.requests.at(-1).messages[0].text).toContain("workspace_write");
  expect(await bot.ask(read, { from: 2, chat: SUPER, topic: 5 })).toBe("results: picnic");
  expect(bot.telegram.sent.at(-1)).toMatchObject({ chatId: SUPER, threadId: 5 });
});

test("an answer that meets a migration follows the group", async () => {
  const bot = await startBot();
  const moved = {
    error_code: 400,
    description: "Bad Request: group chat was upgraded to a supergroup chat",
    parameters: { migrate_to_chat_id: -1009 },
  };
  bot.telegram.intercept(({ payload }) => payload.chat_id === GROUP && moved);
  await bot.send("hello", { chat: GROUP });
  expect(await bot.replies(1, -1009)).toEqual(["echo: hello"]);
});

test("a bot that is blocked stops its run and its sends, until it is let back in", async () => {
  const bot = await startBot();
  bot.model.respond(never);
  await bot.send("go");
  await until(() => expect(bot.model.requests).toHaveLength(1));
  await bot.post(bot.telegram.membership({ from: OWNER, status: "kicked" }));
  await until(() => expect(bot.model.requests[0].aborted).toBe(true));
  await bot.ask("may I?", { from: 2 });
  await bot.settled();
  expect(bot.telegram.sentTo(OWNER)).toEqual([]);

  bot.model.respond(obedient);
  await bot.post(bot.telegram.membership({ from: OWNER, status: "member" }));
  expect(await bot.ask("back")).toBe("echo: back");
});

test("a group's own admin may reset it, stop any run and set the trigger, and nothing more", async () => {
  const bot = await startBot({ variables: OPEN });
  const admin = { from: 2, chat: GROUP };
  bot.telegram.setMember(GROUP, 2, "administrator");
  bot.model.respond(never);
  await bot.send("go", { from: 3, chat: GROUP });
  expect(await bot.ask("/stop", admin)).toBe("Stopped.");
  expect(await bot.ask("/new", admin)).toContain("new conversation");
  expect(await bot.ask("/help", admin)).toContain("/reset");
  expect(await bot.ask("/group command", admin)).toContain("commands only");
  expect(await bot.ask("/group disable", admin)).toContain("Only an owner");
  expect(await bot.ask("/group always", { from: 3, chat: GROUP })).toContain("Only an owner or an admin");
  expect(await bot.ask("/new", { from: 2, chat: -200 })).toContain("Only an owner or an admin");
});

test("a guest's flood of commands is cut short with one notice", async () => {
  const bot = await startBot({ variables: OPEN });
  for (let count = 0; count < 60; count++) await say(bot, 2, "/whoami");
  await bot.settled(SESSION);
  const replies = await bot.replies(21, GROUP);
  expect(replies.length).toBeLessThan(30);
  expect(replies.filter((text) => text.includes("too many messages"))).toHaveLength(1);
  expect(await bot.ask("/whoami", { from: 3, chat: GROUP })).toContain("telegram:3");
});

test("under always, another bot's command is left alone, and silence does not count as a loop", async () => {
  const bot = await startBot({
    variables: { ...OPEN, NAHIDA_GROUPS_TRIGGER: "always", NAHIDA_GROUPS_LOOP_TURNS: "2" },
  });
  bot.model.respond(() => "NO_REPLY");
  for (const text of ["/roll 2d6", "a", "b", "c", "d"]) {
    await say(bot, 2, text);
    await bot.settled(SESSION);
  }
  expect(bot.model.requests.map(lastWords)).toEqual(["a", "b", "c", "d"]);
  expect(bot.telegram.sent).toEqual([]);
});

test("an aside that an edit has turned into a question is answered once, however often it is edited again", async () => {
  const bot = await startBot();
  const aside = await say(bot, OWNER, "hello");
  await bot.post(bot.telegram.edit(aside, "Nahida hello"));
  await bot.replies(1, GROUP);
  await bot.ask("other", { chat: GROUP });
  await bot.post(bot.telegram.edit(aside, "Nahida hello"));
  await bot.settled(SESSION);
  expect(await bot.replies(2, GROUP)).toEqual(["echo: Nahida hello", "echo: other"]);
});
