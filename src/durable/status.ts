import { version } from "nahida:project";
import type { BotStatus } from "nahida-sdk";
import type { Bot } from "../host/bot.ts";
import { configuredChannels } from "../host/channels.ts";
import { type Env, system } from "./env.ts";

export function summaryOf(bot: Bot): Omit<BotStatus, "problems"> {
  const channels = configuredChannels(bot).map(({ item }) => item.id);
  return { version, model: bot.models.primary?.spec ?? null, channels };
}

/** These can quote a server, so they are outside text. */
export async function toolListProblems(env: Env, { servers }: Bot): Promise<string[]> {
  if (servers.length === 0) return [];
  return (await system(env).toolLists({ fetch: "none" })).flatMap(({ source, server, error, problems }) =>
    [...(error ? [error] : []), ...problems].map((problem) => `The ${source} server ${server}: ${problem}`),
  );
}
