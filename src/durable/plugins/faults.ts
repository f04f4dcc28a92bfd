import { waitUntil } from "cloudflare:workers";
import { explain, NahidaError, PluginError, TimeoutError } from "nahida-sdk";
import { ellipsize } from "../../core/clip.ts";
import type { Bot } from "../../host/bot.ts";
import type { Owned } from "../../host/registry.ts";
import { driverError } from "../../store/database.ts";
import { type Env, supervisor } from "../env.ts";

/** An error of the SDK's is thrown on purpose, and says nothing against the plugin. These two are the host's. */
export function isFault(error: unknown): boolean {
  return error instanceof TimeoutError || error instanceof PluginError || !(error instanceof NahidaError);
}

export function reasonOf(bot: Bot, what: string, error: unknown): string {
  return ellipsize(bot.redact(`${what}: ${explain(driverError(error))}`), 300);
}

/** By handler, in this isolate alone, so that counting costs no row. */
const inARow = new WeakMap<object, number>();

/** Runs a handler, and puts its plugin in error if that has thrown or hung too often in a row. */
export async function watched<Result>(
  { env, bot, stopped }: { env: Env; bot: Bot; stopped?: AbortSignal },
  { plugin, item }: Owned<{ name: string }>,
  work: () => Promise<Result>,
): Promise<Result> {
  if (plugin.builtIn) return work();
  try {
    const result = await work();
    inARow.delete(item);
    return result;
  } catch (error) {
    if (stopped?.aborted || !isFault(error)) throw error;
    const count = (inARow.get(item) ?? 0) + 1;
    inARow.set(item, count);
    if (count < bot.settings.supervision.maxFaults) throw error;
    inARow.delete(item);
    const reason = reasonOf(bot, `${item.name} failed ${count} times in a row`, error);
    const told = supervisor(env).failPlugin(plugin.id, reason);
    waitUntil(told.catch((cause: unknown) => bot.log.error("supervisor.unreached", { error: cause })));
    throw error;
  }
}
