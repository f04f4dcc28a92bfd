import { waitUntil } from "cloudflare:workers";
import type { Bot } from "../../host/bot.ts";
import { type Env, supervisor } from "../env.ts";

/** Most bots have no plugin that starts, stops or keeps times, and then the supervisor is never woken. */
export function needsSupervisor({ pluginSet: { all }, settings }: Bot): boolean {
  const watchers = [...all.listeners.keys()].filter((name) => name.startsWith("plugin."));
  return [all.lifecycles, all.schedules, watchers, Object.keys(settings.failedPlugins)].some(
    ({ length }) => length > 0,
  );
}

/** For an isolate that has met new settings or new code. Nothing waits for it. */
export function wakeSupervisor(env: Env, { log }: Bot): void {
  const settled = supervisor(env).supervise();
  waitUntil(settled.catch((error: unknown) => log.error("supervisor.unreached", { error })));
}
