import { ChannelError, type Fetch } from "nahida-sdk";
import type { Log } from "../core/log.ts";
import type { Bot } from "../host/bot.ts";
import type { Surroundings } from "../host/plugin-context.ts";
import { type Database, openDatabase } from "../store/database.ts";
import type { Actor } from "./audit.ts";
import type { Env } from "./env.ts";
import { fetchWithRelays } from "./gateway/relay/fetch.ts";
import { reportDenial } from "./plugins/denials.ts";
import { facilitiesOf } from "./plugins/facilities.ts";
import { watched } from "./plugins/faults.ts";

export function surroundingsOf(
  env: Env,
  bot: Bot,
  log: Log = bot.log,
  counted: (fetch: Fetch) => Fetch = (fetch) => fetch,
  { database = async () => openDatabase(env.DB), ...by }: Actor & { database?(): Promise<Database> } = {},
): Surroundings {
  const around: Surroundings = {
    bot,
    log,
    facilities: (plugin, signal) => facilitiesOf({ env, around, plugin, database }, signal),
    onDenied: (plugin, needed) => reportDenial(env, log, { ...by, plugin: plugin.id, needed }),
    watch: (owned, work, stopped) => watched({ env, bot, stopped }, owned, work),
    fetch: counted(fetchWithRelays(env)),
    fetchPublic: counted((input, init) => env.PUBLIC_NETWORK?.fetch(input, init) ?? fetch(input, init)),
    async callSocket(path, call) {
      // An error would lose its class on the way, so the gateway answers with a status.
      const answer = await env.GATEWAYS.getByName(path)
        .call(call)
        .catch(() => ({ status: "unanswered" }) as const);
      if (answer.status === "answered") return answer.frame;
      if (answer.status === "unconnected")
        throw new ChannelError(`Nothing is connected to /gateway/${path}.`);
      throw new ChannelError(`The server on /gateway/${path} did not answer.`, { mayHaveArrived: true });
    },
  };
  return around;
}
