import { setTimeout as sleep } from "node:timers/promises";
import type { World } from "../test/cli/world.ts";
import { timed } from "./figures.ts";

const QUESTION = "What is a good way to learn the names of the trees in a forest near me?";

/** With the markup that models write, since rendering it is part of the bot's work. */
export const ANSWER = [
  "Start with **five common trees**, and learn each by its leaf, its bark and its shape from afar.",
  "",
  "- Walk the same path in every season.",
  "- Press one leaf of each tree in a notebook, and write where you found it.",
  "- Check your guesses against a regional field guide.",
].join("\n");

/** How the reply ends in any rendering. An error message does not, so it is never timed as a turn. */
export const ENDING = "a regional field guide.";

/** A running bot, or floor, with its servers. */
export interface Target {
  world: World;
  url: string;
}

let lastChat = 1000;
export const newChat = (): number => ++lastChat;

/** One message and its reply, with a model that streams its answer in about ten events. */
export async function turn({ world, url }: Target, chat: number, delayMs = 0): Promise<void> {
  world.model.respond(() => ({ text: ANSWER, chunkChars: 26, delayMs }));
  const reply = await world.ask(url, chat, QUESTION);
  if (!reply.endsWith(ENDING)) throw new Error(`Chat ${chat} got something else than the answer: ${reply}`);
}

/** Lets the work that follows the last reply end first. */
export async function timedTurn(target: Target, chat: number): Promise<number> {
  await sleep(40);
  return timed(() => turn(target, chat));
}

export const BURST_CHATS = 50;

export function burst(target: Target): Promise<unknown> {
  return Promise.all(Array.from({ length: BURST_CHATS }, () => turn(target, newChat())));
}

export async function converse(target: Target, turns: number): Promise<void> {
  const chat = newChat();
  for (let count = 0; count < turns; count++) await turn(target, chat);
}

/** Loads what is loaded on first use, and gives the JIT compiler its chance. */
export async function warmUp(target: Target): Promise<void> {
  for (let count = 0; count < 4; count++) await converse(target, 25);
  await burst(target);
}
