import { waitUntil } from "cloudflare:workers";
import { MINUTE } from "../core/time.ts";
import type { Bot } from "../host/bot.ts";
import { storedLists } from "../host/registry.ts";
import { withDiscovered, withKeys } from "../host/tool-sources.ts";
import type { SentList } from "../store/tool-lists.ts";
import { type Env, system } from "./env.ts";

interface Lists {
  revision: number;
  rows: SentList[];
}

const NO_LISTS: Lists = { revision: 0, rows: [] };

const stored = new WeakMap<Env, Lists>();
/** `askAt` is when a server that has no list is worth another try. */
const equipped = new WeakMap<Bot, { lists: Lists; bot: Bot; askAt: number }>();

export function knownRevision(env: Env): number {
  return (stored.get(env) ?? NO_LISTS).revision;
}

/** Has the lists that are missing fetched, in the background. */
export function askForLists(env: Env, { servers, log }: Bot): void {
  if (servers.length === 0) return;
  const asked = system(env).toolLists({ fetch: "missing" });
  waitUntil(asked.catch((error: unknown) => log.warn("tools.unlisted", { error })));
}

/** The bot with its discovered tools. `sent` is null when this isolate has the newest lists already. */
export async function withCurrentTools(env: Env, plain: Bot, sent: SentList[] | null): Promise<Bot> {
  storedLists.ask ??= (request) => system(env).toolLists(request);
  if (sent) stored.set(env, { revision: Math.max(0, ...sent.map((row) => row.revision)), rows: sent });
  if (plain.servers.length === 0) return plain;

  const lists = stored.get(env) ?? NO_LISTS;
  let current = equipped.get(plain);
  if (current?.lists !== lists) {
    const found = (await withKeys(plain.servers, plain.secretKey)).map((server) => {
      const { list = null, retryAt = 0 } = lists.rows.find(({ key }) => key === server.key) ?? {};
      return { server, list, retryAt };
    });
    const askAt = Math.min(...found.filter(({ list }) => !list).map(({ retryAt }) => retryAt));
    current = { lists, bot: { ...plain, tools: withDiscovered(plain.tools, found) }, askAt };
    equipped.set(plain, current);
  }
  if (current.askAt <= Date.now()) {
    current.askAt = Date.now() + MINUTE;
    askForLists(env, plain);
  }
  return current.bot;
}
