import { deepStrictEqual } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld } from "../test/cli/world.ts";
import type { Figure } from "./figures.ts";

export const WAITING_CHATS = 20;
const TIMEOUT_MS = 40_000;

/**
 * Kills the bot while chats wait on the model, and starts it again. Chat n asks "question n", and the model
 * echoes it. `replies` is what each chat then holds, after one more exchange has shown that it is idle.
 */
export async function killAndRestart(): Promise<{ ms: number; replies: string[][] }> {
  await using world = await startWorld();
  await using sandbox = new Sandbox();
  const chats = Array.from({ length: WAITING_CHATS }, (_, index) => index + 1);

  const allWaiting = Promise.withResolvers<void>();
  world.model.respond(() => {
    if (world.model.requests.length === chats.length) allWaiting.resolve();
    return new Promise(() => undefined);
  });
  const doomed = await sandbox.start(world.open);
  await Promise.all(chats.map((chat) => world.post(doomed.url, chat, `question ${chat}`)));
  await Promise.race([allWaiting.promise, sleep(TIMEOUT_MS, undefined, { ref: false })]);
  if (world.model.requests.length !== chats.length || world.telegram.sent.length > 0) {
    throw new Error(`The chats are not all waiting on the model.\n${doomed.output()}`);
  }
  await doomed.signalAll("SIGKILL");

  const killed = performance.now();
  world.model.respond(({ lastUserText }) => lastUserText.match(/question \d+|anything else/g)?.join() ?? "?");
  const restarted = await sandbox.start(world.open);
  await Promise.all(chats.map((chat) => world.telegram.waitFor(chat, 1, TIMEOUT_MS)));
  const ms = performance.now() - killed;

  // A session sends in order, so a doubled reply would come before this one.
  await Promise.all(chats.map((chat) => world.ask(restarted.url, chat, "anything else")));
  return { ms, replies: chats.map((chat) => world.telegram.sentTo(chat).map(({ text }) => text)) };
}

export const EXPECTED_REPLIES = Array.from({ length: WAITING_CHATS }, (_, index) => [
  `question ${index + 1}`,
  "anything else",
]);

export async function recovery(rounds: number): Promise<Figure[]> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const { ms, replies } = await killAndRestart();
    deepStrictEqual(replies, EXPECTED_REPLIES);
    times.push(ms);
  }
  return [{ name: `SIGKILL to the last of ${WAITING_CHATS} replies (ms)`, bot: times }];
}
