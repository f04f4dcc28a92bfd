import * as z from "zod";
import type { ChannelEvent, ChatChange } from "../chat.ts";
import type { Fetch, LogFields, Logger, PluginContext } from "../context.ts";
import { type PermissionDenied, SettingsError } from "../errors.ts";
import type { Facilities, ModelQuestion } from "../facilities.ts";
import { denial, guardFacilities, guardNetwork, guardServices } from "../guards.ts";
import type { Plugin } from "../plugin.ts";
import type { Registrations } from "../registrations.ts";
import type { Services } from "../services.ts";
import { type GivenServices, mockServices } from "./services.ts";
import { memoryStorage } from "./storage.ts";

export interface MockOptions {
  /** The plugin's settings, before its schema reads them. */
  config?: Record<string, unknown>;
  /** What `secret` reads. */
  variables?: Record<string, string>;
  /** Answers each request that the permissions allow. A mock never uses the network by itself. */
  fetch?(request: Request): Response | Promise<Response>;
  askModel?(question: ModelQuestion): string | Promise<string>;
  callSocket?: PluginContext["callSocket"];
  /** A call of a method that is permitted but not given here rejects. */
  services?: GivenServices;
  /** Every handler's `signal`. */
  signal?: AbortSignal;
}

/** What the plugin has done, oldest first. */
export interface Records {
  /** Through `send`. A `key` that `to` has had adds nothing. */
  sent: { to: string; markdown: string }[];
  /** Through `receive`. */
  received: (ChannelEvent | ChatChange)[];
  /** The requests that were allowed, each with its body unread. */
  requests: Request[];
  /** Each permission that it lacked, such as `network example.com`, even if it caught the error. */
  denied: string[];
  logs: { level: keyof Logger; event: string; fields?: LogFields }[];
  /** Through `defer`. `finishOperation` sets the `result`. */
  operations: { handle: string; ticket?: string; result?: string }[];
}

export interface Surroundings<Config> extends Pick<Facilities, "store" | "blobs"> {
  records: Records;
  context: PluginContext<Config>;
  services: Services;
  /** Records a request and answers it. It checks nothing. */
  network: Fetch;
  deny(needed: string): PermissionDenied;
}

function notGiven(option: string): never {
  throw new Error(`Give mockBot the option ${option}.`);
}

function configOf<Config>({ id, config }: Plugin<Config>, given: object): Config {
  const parsed = config?.safeParse(given) ?? z.any().safeParse(undefined);
  if (parsed.success) return parsed.data;
  throw new SettingsError(`The config of ${id} is wrong.\n${z.prettifyError(parsed.error)}`);
}

/** All that a plugin's handlers can reach, behind the guards that the bot itself uses. */
export function surroundingsOf<Config>(
  plugin: Plugin<Config>,
  { sockets }: Registrations,
  options: MockOptions,
): Surroundings<Config> {
  const config = configOf(plugin, options.config ?? {});
  const records: Records = { sent: [], received: [], requests: [], denied: [], logs: [], operations: [] };
  const onDenied = (needed: string): void => void records.denied.push(needed);
  const deny = (needed: string): PermissionDenied => denial(plugin, needed, onDenied);
  const logger = (level: keyof Logger) => (event: string, fields?: LogFields) =>
    void records.logs.push({ level, event, fields });

  const network: Fetch = async (input, init) => {
    const request = new Request(input instanceof URL ? input.href : input, init);
    request.signal.throwIfAborted();
    const { url, method, headers } = request;
    const body = request.body && (await request.clone().arrayBuffer());
    records.requests.push(new Request(url, { method, headers, body }));
    return options.fetch?.(request) ?? notGiven(`fetch, to answer ${url}`);
  };

  const storage = memoryStorage(plugin.id);
  const sentKeys = new Set<string>();
  const facilities: Facilities = {
    ...storage,
    async send(to, markdown, { key = crypto.randomUUID() } = {}) {
      if (!sentKeys.has(`${to} ${key}`)) records.sent.push({ to, markdown });
      sentKeys.add(`${to} ${key}`);
    },
    askModel: async (question) => ({
      text: (await options.askModel?.(question)) ?? notGiven("askModel"),
      model: "mock/model",
    }),
    secret: async (name) => options.variables?.[name],
  };

  const context: PluginContext<Config> = {
    ...guardFacilities(plugin, config, () => facilities, onDenied),
    config,
    signal: options.signal ?? new AbortController().signal,
    log: { debug: logger("debug"), info: logger("info"), warn: logger("warn"), error: logger("error") },
    fetch: guardNetwork(plugin, config, { fetch: network, fetchPublic: network }, onDenied),
    async callSocket(path, call) {
      if (!sockets.some((socket) => socket.path === path)) throw deny(`routes ${path}`);
      return options.callSocket?.(path, call) ?? notGiven("callSocket");
    },
  };
  const services = guardServices(plugin, mockServices(options.services), onDenied);
  return { ...storage, records, context, services, network, deny };
}
