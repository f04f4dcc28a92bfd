import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEAR } from "./model.ts";
import { KINDS } from "./turns.ts";

export const PERSON_CAP = 1_000_000;
/** A send may be on its way for this long when the reset comes. */
const IN_FLIGHT = 2000;
const TOKEN = /(?:answered|child|due) T\d+|heard \w+/g;

const tally = (items) =>
  Object.fromEntries([...Map.groupBy(items, String)].map(([key, all]) => [key, all.length]));

/** Each effect may happen once, and one that the model was told had gone well must have. */
function auditEffects(world) {
  const file = join(world.folder, "effects");
  const onNode = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  const probed = world.bot.probe.calls.filter(({ name }) => name !== "look").map(({ value }) => value);
  const runs = tally([...onNode, ...probed]);
  for (const { tag, kind, result = "" } of world.turns.values()) {
    const times = runs[tag] ?? 0;
    if (times > 1) world.breach(`The effect of ${tag} (${kind}) ran ${times} times.`);
    if (KINDS[kind].hasEffect && times === 0 && /^(act did|Exit code 0)/.test(result))
      world.breach(`The effect of ${tag} (${kind}) was reported, and never ran.`);
  }
  return onNode.length + probed.length;
}

/**
 * What was being sent when its session was reset may come again, as the next message. In a group that can also be
 * a first preview, which then stays beside its answer.
 */
function auditRepeats(world, chat, resets) {
  const messages = world.bot.telegram.view(chat.id);
  const lastWith = new Map();
  return messages.flatMap((message, index) => {
    const tokens = message.text.match(TOKEN) ?? [];
    const first = tokens.map((token) => lastWith.get(token)).find(Boolean);
    for (const token of tokens) lastWith.set(token, message);
    if (!first) return [];
    const wasReset = resets.some(
      ({ place = chat.session, at }) =>
        place === chat.session && at > first.at - IN_FLIGHT && at < message.at,
    );
    if (wasReset && first === messages[index - 1] && first.text === message.text) return ["send"];
    if (
      wasReset &&
      chat.id < 0 &&
      first.text !== message.text &&
      message.text.startsWith(first.text.slice(0, -1))
    )
      return ["preview"];
    world.breach(`"${first.text}" came again in ${chat.session}, outside the window of a reset.`);
    return [];
  });
}

/** Every answer is in the ledger, no call is there twice, and the spendthrift was stopped at the cap. */
async function auditSpending(world) {
  const turns = [...world.turns.values()];
  const [{ calls }] = await world.bot.d1("SELECT total(calls) AS calls FROM usage");
  const answers = new Set(
    world.bot.telegram.sent.flatMap(({ text }) => (/^answered/.test(text) ? [text] : [])),
  );
  if (calls < answers.size || calls > world.modelCalls)
    world.breach(`The ledger has ${calls} calls, for ${answers.size} answers and ${world.modelCalls} calls.`);
  const dear = turns.filter(({ chat, ending }) => chat.role === "spendthrift" && ending === "answered");
  if (dear.length > Math.ceil(PERSON_CAP / DEAR)) world.breach(`The spendthrift got ${dear.length} answers.`);
}

/** Checks what can be seen only at the end, and returns the run's figures. */
export async function audit(world) {
  const { bot, chats, kills } = world;
  const injected = bot.logged("chaos.fault");
  const resets = [...kills, ...injected.filter(({ fault }) => fault === "reset")];
  for (const { reason } of bot.model.rejections) world.breach(`The provider refused a request: ${reason}`);
  for (const { method, description } of bot.telegram.rejections)
    if (!/not modified|to delete not found/.test(description))
      world.breach(`Telegram refused ${method}: ${description}`);
  if ([...bot.logs, ...bot.telegram.sent.map(({ text }) => text)].some(world.holdsSecret))
    world.breach("A log line or a message holds a secret.");
  const stranger = chats.find(({ role }) => role === "stranger");
  const tables = await bot.sql(stranger.session, "SELECT 1 FROM sqlite_master WHERE name = 'state'");
  if (tables.length > 0) world.breach("A stranger's session has tables.");
  await auditSpending(world);

  const turns = [...world.turns.values()].filter(({ chat }) => chat !== stranger);
  return {
    seed: world.seed,
    turns: tally(turns.map(({ kind }) => kind)),
    endings: tally(turns.map(({ ending }) => ending)),
    faults: { ...tally([...world.faults, ...injected.map(({ fault }) => fault)]), SIGKILL: kills.length },
    effects: auditEffects(world),
    repeats: tally(chats.flatMap((chat) => auditRepeats(world, chat, resets))),
  };
}
