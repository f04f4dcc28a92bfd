import { Refusal } from "./refusal.ts";

/** Telegram allows "short bursts" over one message a second, and gives no figure. */
const CHAT_BURST = 5;

/** How long until fewer than `limit` of `times` lie in the last `windowMs`. */
function waitIn(times: number[], limit: number, windowMs: number, now: number): number {
  return (times.at(-limit) ?? Number.NEGATIVE_INFINITY) + windowMs - now;
}

function record(times: number[], limit: number, now: number): void {
  if (times.push(now) > limit) times.shift();
}

/** Returns a function that counts one message to a chat, or refuses it with a 429. */
export function createRateLimits(): (chatId: number) => void {
  const chats = new Map<number, { paidUntil: number; times: number[] }>();
  const overall: number[] = [];

  return (chatId) => {
    const now = Date.now();
    const chat = chats.get(chatId) ?? { paidUntil: now, times: [] };
    const waitMs = Math.max(
      chat.paidUntil - (CHAT_BURST - 1) * 1000 - now,
      chatId < 0 ? waitIn(chat.times, 20, 60_000, now) : 0,
      waitIn(overall, 30, 1000, now),
    );
    if (waitMs > 0) {
      const seconds = Math.ceil(waitMs / 1000);
      throw new Refusal(429, `Too Many Requests: retry after ${seconds}`, { retry_after: seconds });
    }
    chat.paidUntil = Math.max(chat.paidUntil, now) + 1000;
    record(chat.times, 20, now);
    record(overall, 30, now);
    chats.set(chatId, chat);
  };
}
