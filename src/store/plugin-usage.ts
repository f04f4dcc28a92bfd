import type { Usage } from "nahida-sdk";
import type { Database } from "./database.ts";

/** The line in the ledger for the calls that a plugin makes with no caller. */
export interface PluginAccount {
  day: string;
  plugin: string;
  model: string;
}

/** No identity has a space in it. */
export function accountName(plugin: string): string {
  return `plugin ${plugin}`;
}

const ADD_TO_TOTALS = `INSERT INTO totals (day, bot, others) SELECT ?1, ?2, ?2 WHERE changes() > 0
  ON CONFLICT (day) DO UPDATE SET bot = bot + ?2, others = others + ?2`;

const RESERVE = `INSERT INTO usage
    (day, person, session, model, job, calls, input, output, cached, cache_write, reasoning, counted, cost, last_call)
  SELECT ?1, ?2, '', ?3, ?2, 1, 0, 0, 0, 0, 0, ?4, 0, 0
  WHERE (SELECT total(counted) FROM usage WHERE day = ?1 AND person = ?2) < ?5
    AND (SELECT total(bot) < ?6 AND total(others) < ?7 FROM totals WHERE day = ?1)
  ON CONFLICT DO UPDATE SET calls = calls + 1, counted = counted + ?4`;

const SETTLE = `UPDATE usage SET counted = counted + ?4, cost = cost + ?5, input = input + ?6, output = output + ?7,
    cached = cached + ?8, cache_write = cache_write + ?9, reasoning = reasoning + ?10
  WHERE (day, person, session, model, job) = (?1, ?2, '', ?3, ?2)`;

/** Counts a call before it is made, so that calls side by side cannot all pass a cap. False if one is reached. */
export async function reserveTokens(
  { $client: d1 }: Database,
  { day, plugin, model }: PluginAccount,
  tokens: number,
  caps: { plugin: number; bot: number; others: number },
): Promise<boolean> {
  const [reserved] = await d1.batch([
    d1.prepare(RESERVE).bind(day, accountName(plugin), model, tokens, caps.plugin, caps.bot, caps.others),
    d1.prepare(ADD_TO_TOTALS).bind(day, tokens),
  ]);
  return (reserved?.meta.changes ?? 0) > 0;
}

/** `correction` is what the call came to, less what was reserved. */
export async function settleTokens(
  { $client: d1 }: Database,
  { day, plugin, model }: PluginAccount,
  { input, output, cached, cacheWrite, reasoning }: Usage,
  { correction, cost }: { correction: number; cost: number },
): Promise<void> {
  await d1.batch([
    d1
      .prepare(SETTLE)
      .bind(day, accountName(plugin), model, correction, cost, input, output, cached, cacheWrite, reasoning),
    d1.prepare(ADD_TO_TOTALS).bind(day, correction),
  ]);
}
