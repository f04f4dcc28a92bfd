import {
  explain,
  NahidaError,
  type NodeRequest,
  type NodeResult,
  PermissionDenied,
  type Plugin,
  type ToolListState,
} from "nahida-sdk";
import { ellipsize } from "../../core/clip.ts";
import { DAY, MINUTE, withTimeout } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { pluginContext } from "../../host/plugin-context.ts";
import { boundedList, type KeyedServer, stateOf, withKeys } from "../../host/tool-sources.ts";
import { type Database, openDatabase } from "../../store/database.ts";
import {
  deleteToolLists,
  readToolLists,
  replaceToolList,
  type StoredList,
  type ToolListRow,
} from "../../store/tool-lists.ts";
import { freshBot, logOf } from "../current-bot.ts";
import { type Env, system } from "../env.ts";
import { resultOf, sendable } from "../gateway/node/caller.ts";
import { gatewayOf, nameOf } from "../gateway/node/directory.ts";
import { surroundingsOf } from "../surroundings.ts";

const LIST_SECONDS = 15;
/** An invocation has 50 fetches. */
const SERVERS_AT_ONCE = 2;
const FETCHES_PER_SERVER = 22;
const MAX_ERROR = 500;
/** The cron trigger's interval in wrangler.toml. */
const TICK = 15 * MINUTE;

export interface ToolListRequest {
  /** `missing` and `stale` leave a failing server alone until its retry is due. */
  fetch: "none" | "missing" | "stale" | "all";
  source?: string;
  server?: string;
  /** The keys that earlier invocations have dealt with. */
  done?: string[];
}

function isWanted(
  { fetch }: ToolListRequest,
  { refreshMinutes = 60 }: KeyedServer,
  row: ToolListRow | undefined,
): boolean {
  if (fetch === "none" || fetch === "all") return fetch === "all";
  if (row && row.failures > 0) return row.retryAt <= Date.now();
  // The first tick of each period, by the clock: noting when a list was last fetched would cost a row.
  return !row || (fetch === "stale" && Date.now() % (refreshMinutes * MINUTE) < TICK);
}

async function askNode(env: Env, plugin: Plugin, request: Required<NodeRequest>): Promise<NodeResult> {
  if (!plugin.permissions?.services?.includes("nodes"))
    throw new PermissionDenied(`The plugin ${plugin.id} has not declared the service nodes.`);
  const { capability, input } = request;
  const node = nameOf(request.node);
  const id = crypto.randomUUID();
  const reply = await gatewayOf(env, node).callNode({
    frame: sendable({
      type: "call",
      id,
      capability,
      input,
      authority: "shared",
      timeoutSeconds: LIST_SECONDS,
    }),
    ticket: id,
    by: { actor: `plugin:${plugin.id}` },
    waitSeconds: LIST_SECONDS,
  });
  return resultOf(node, reply);
}

/** Fetches the lists of tool sources, and stores what has changed. */
export class ToolListKeeper {
  readonly #env: Env;
  readonly #database: Database;
  readonly #fetching = new Map<string, Promise<void>>();

  constructor(env: Env) {
    this.#env = env;
    this.#database = openDatabase(env.DB);
  }

  /** The cron tick's share. Its failure stops no other maintenance. */
  async maintain(): Promise<void> {
    await this.serve({ fetch: "stale" }).catch((error: unknown) =>
      logOf(this.#env).warn("tools.unlisted", { error }),
    );
  }

  async serve(request: ToolListRequest): Promise<ToolListState[]> {
    const { source, server, done = [] } = request;
    const bot = await freshBot(this.#env);
    const configured = await withKeys(bot.servers, bot.secretKey);
    let rows = await readToolLists(this.#database);
    const rowOf = ({ key }: KeyedServer): ToolListRow | undefined => rows.find((row) => row.key === key);

    const voided = rows.map(({ key }) => key).filter((key) => !configured.some((one) => one.key === key));
    if (voided.length > 0) await deleteToolLists(this.#database, voided);

    const asked = configured.filter(
      (one) => one.source.id === (source ?? one.source.id) && one.name === (server ?? one.name),
    );
    const wanted = asked.filter((one) => !done.includes(one.key) && isWanted(request, one, rowOf(one)));
    const now = wanted.slice(0, SERVERS_AT_ONCE);
    await Promise.all(now.map((one) => this.#refreshOnce(bot, one, rowOf(one))));
    if (wanted.length > now.length)
      return system(this.#env).toolLists({ ...request, done: [...done, ...now.map(({ key }) => key)] });
    if (now.length > 0) rows = await readToolLists(this.#database);
    return asked.map((one) => stateOf(one, rowOf(one), bot.settings.tools.requireApproval));
  }

  #refreshOnce(bot: Bot, server: KeyedServer, row: ToolListRow | undefined): Promise<void> {
    const fetching =
      this.#fetching.get(server.key) ??
      this.#refresh(bot, server, row).finally(() => this.#fetching.delete(server.key));
    this.#fetching.set(server.key, fetching);
    return fetching;
  }

  async #refresh(bot: Bot, server: KeyedServer, row: ToolListRow | undefined): Promise<void> {
    const { key } = server;
    let list: StoredList;
    try {
      list = await this.#fetchList(bot, server);
    } catch (thrown) {
      const error = ellipsize(bot.redact(explain(thrown)).replace(/\s+/g, " "), MAX_ERROR);
      const failures = (row?.failures ?? 0) + 1;
      const retryAt = Date.now() + Math.min(MINUTE * 4 ** (failures - 1), DAY);
      bot.log.warn("tools.unlisted", { source: server.source.id, server: server.name, error });
      return replaceToolList(this.#database, { key, list: row?.list ?? null, error, failures, retryAt });
    }
    if (row?.failures === 0 && JSON.stringify(row.list) === JSON.stringify(list)) return;
    await replaceToolList(this.#database, { key, list, error: null, failures: 0, retryAt: 0 });
    bot.log.info("tools.listed", { source: server.source.id, server: server.name, tools: list.tools.length });
  }

  async #fetchList(bot: Bot, server: KeyedServer): Promise<StoredList> {
    let fetches = 0;
    const surroundings = surroundingsOf(this.#env, bot, bot.log, (fetch) => (input, init) => {
      if (++fetches <= FETCHES_PER_SERVER) return fetch(input, init);
      throw new NahidaError(`Listing its tools takes more than ${FETCHES_PER_SERVER} requests.`);
    });
    const listed = await withTimeout(LIST_SECONDS, undefined, (signal) =>
      server.source.list(server.name, {
        ...pluginContext(server.plugin, surroundings, signal),
        askNode: (request) => askNode(this.#env, server.plugin, request),
      }),
    );
    // A server can quote the key that it was sent.
    const redacted = JSON.parse(JSON.stringify(listed), (_, value: unknown) =>
      typeof value === "string" ? bot.redact(value) : value,
    );
    return boundedList(server, redacted);
  }
}
