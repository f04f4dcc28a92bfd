import { setTimeout as sleep } from "node:timers/promises";
import { OWNER } from "../bot/harness.ts";
import { KINDS } from "./turns.ts";

const RANK = { stranger: 0, spendthrift: 0, guest: 0, member: 1, owner: 2 };
/** Long enough for several resets in a row, with the waits that double after each. */
const PATIENCE = 120_000;
export const FAILURE = /could not answer|given up on it/;
const CAPPED = /allowance/;

/** Private chats of each role, groups and topics. The first owner does nothing but approve. */
export function chatsOf(count) {
  const roles = ["owner", "member", "guest", "group", "member", "topic"];
  const special = ["stranger", "spendthrift"];
  return Array.from({ length: count }, (_, index) => {
    const kind = special[index] ?? roles[index % roles.length];
    const person = 1000 + index;
    const isGroup = kind === "group" || kind === "topic";
    const [id, topic] = [isGroup ? -person : person, kind === "topic" ? 7 : undefined];
    return {
      id,
      topic,
      session: ["telegram", id, topic].filter(Boolean).join(":"),
      role: isGroup ? "member" : kind,
      people: isGroup ? [person, person + 1000] : [person],
    };
  });
}

function kindFor({ random }, { role }) {
  if (role === "stranger" || role === "spendthrift") return "say";
  const allowed = Object.entries(KINDS).filter(([, kind]) => RANK[kind.role ?? "guest"] <= RANK[role]);
  return random.pick(allowed.flatMap(([name, { weight }]) => Array(weight).fill(name)));
}

/** Delivers as a platform does: until it gets a 200, and now and then once more. */
export async function deliver(world, post) {
  const attempt = () => post().catch(() => 0);
  const giveUpAt = Date.now() + PATIENCE;
  while ((await attempt()) !== 200) {
    if (Date.now() > giveUpAt) return world.breach("A delivery was never accepted.");
    await sleep(200);
  }
  if (world.strikes("redelivery")) void sleep(world.random.below(2000)).then(attempt);
}

async function send(world, turn) {
  const { bot, random } = world;
  const { chat, tag, kind } = turn;
  const text = `${chat.id < 0 ? `@${bot.telegram.bot.username} ` : ""}${tag} ${kind}`;
  const update = bot.telegram.message({
    from: random.pick(chat.people),
    chat: chat.id,
    topic: chat.topic,
    text,
  });
  if (turn.isOvertaken) await sleep(30);
  turn.sentAt = Date.now();
  await deliver(world, () => bot.post(update));
  turn.acceptedAt = Date.now();
}

/** Waits for a message of the chat that matches, or for one since `from` which says that the bot has failed. */
async function receive(world, { chat, tag, kind, sentAt }, pattern) {
  const giveUpAt = Date.now() + PATIENCE;
  while (Date.now() < giveUpAt && world.breaches.length === 0) {
    const messages = world.bot.telegram.view(chat.id).filter(({ at }) => at >= sentAt);
    if (messages.some(({ text }) => pattern.test(text))) return "answered";
    if (messages.some(({ text }) => FAILURE.test(text))) return "failed";
    if (chat.role === "spendthrift" && messages.some(({ text }) => CAPPED.test(text))) return "capped";
    await sleep(25);
  }
  if (world.breaches.length === 0) world.breach(`${tag} (${kind}) in ${chat.session} never got ${pattern}.`);
}

async function awaitReplies(world, turn) {
  turn.ending = await receive(world, turn, RegExp(`answered ${turn.tag}\\b`));
  const sequel = turn.ending === "answered" && KINDS[turn.kind].sequel?.(turn.tag, turn.result);
  if (sequel) turn.ending = await receive(world, turn, sequel);
}

/** Writes a few messages at a time, and waits for all that they are owed. So a later one cannot hide a loss. */
export async function converse(world, chat) {
  const { random, turns } = world;
  while (turns.size < world.size.turns && world.breaches.length === 0) {
    const count = chat.role === "spendthrift" ? 1 : random.pick([1, 1, 2, 3]);
    const burst = Array.from({ length: count }, () => {
      const turn = { tag: `T${turns.size + 1}`, kind: kindFor(world, chat), chat };
      turns.set(turn.tag, turn);
      return turn;
    });
    if (count > 1 && world.strikes("reordering")) {
      burst[0].isOvertaken = true;
      await Promise.all(burst.map((turn) => send(world, turn)));
    } else {
      for (const turn of burst) await send(world, turn);
    }
    if (chat.role === "stranger") return;
    await Promise.all(burst.map((turn) => awaitReplies(world, turn)));
    if (burst[0].ending === "capped") return;
  }
}

/** Approves each request once, and those that still wait again whenever the bot says that an approval has failed. */
export async function approveAll(world) {
  const { telegram } = world.bot;
  const asked = new Set();
  const waiting = new Set();
  const approve = (code) => {
    const update = telegram.message({ from: OWNER, text: `/approve ${code}` });
    return deliver(world, () => world.bot.post(update));
  };
  for (let read = 0; !world.isOver; await sleep(25)) {
    for (; read < telegram.sent.length; read++) {
      const { chatId, text } = telegram.sent[read];
      const code = /^May I run .*\/approve (\w+)/s.exec(text)?.[1];
      if (code && !asked.has(code)) {
        asked.add(code);
        waiting.add(code);
        await approve(code);
      }
      for (const [, heard] of text.matchAll(/heard (\w+)/g)) waiting.delete(heard);
      if (chatId === OWNER && text.includes("/approve failed"))
        for (const again of waiting) await approve(again);
    }
  }
}
