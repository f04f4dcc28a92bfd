import type { Cap, Role, Usage } from "nahida-sdk";
import type { Settings } from "../core/settings/schema.ts";
import type { Price } from "./routing.ts";

/** Providers bill a cached token at about a tenth of a fresh one. */
const CACHED_WEIGHT = 0.1;

/** Today's counted tokens, under each cap. */
export type Spent = Record<Exclude<Cap["scope"], "job">, number>;

export const CAP_SETTINGS: Record<Cap["scope"], string> = {
  bot: "spending.botTokens",
  others: "spending.othersShare",
  person: "spending.personTokens",
  chat: "spending.chatTokens",
  job: "jobs.dailyTokens",
};

/** What a call takes from the caps. */
export function countedTokens({ input, cached, output }: Usage): number {
  return Math.ceil(input - Math.min(cached, input) * (1 - CACHED_WEIGHT) + output);
}

export function costOf({ input, cached, cacheWrite, output }: Usage, price: Price | undefined): number {
  if (!price) return 0;
  const fresh = Math.max(0, input - cached - cacheWrite) * price.input;
  const cache = cached * (price.cached ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input);
  return (fresh + cache + output * price.output) / 1_000_000;
}

/** The caps that hold for someone of this role, widest first. */
export function capsFor({ spending }: Settings, role: Role, spent: Spent): Cap[] {
  const bot: Cap = { scope: "bot", used: spent.bot, limit: spending.botTokens };
  if (role === "owner") return [bot];
  return [
    bot,
    { scope: "others", used: spent.others, limit: Math.floor(spending.botTokens * spending.othersShare) },
    { scope: "chat", used: spent.chat, limit: spending.chatTokens },
    { scope: "person", used: spent.person, limit: spending.personTokens },
  ];
}
