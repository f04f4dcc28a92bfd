import * as z from "zod";
import { type Caller, type Chat, hasRole, type Part } from "../chat.ts";
import { type CommandResult, leastRole, mayUse, summaryOf } from "../command.ts";
import type { CallContext } from "../context.ts";
import { InputError, PermissionDenied } from "../errors.ts";
import type { BotEvents, Verdict } from "../events.ts";
import type { Facilities } from "../facilities.ts";
import { guardFetch } from "../guards.ts";
import type { Plugin } from "../plugin.ts";
import type { Connection, ModelRequest, ModelResponse } from "../provider.ts";
import { type Registrations, registrationsOf } from "../registrations.ts";
import type { Language } from "../texts.ts";
import type { InboundContext } from "../webhook.ts";
import { type MockOptions, type Records, surroundingsOf } from "./surroundings.ts";

/** Who calls, and where. By default an owner, in private, in English. */
export interface CallOptions {
  caller?: Partial<Caller>;
  chat?: Partial<Chat>;
  language?: Language;
  timeZone?: string;
}

/** Each method calls a handler as the bot would, and rejects with whatever that throws. */
export interface MockBot<Config = unknown> extends Records, Pick<Facilities, "store" | "blobs"> {
  /** All that `setup` registered, for handlers that have no method here. */
  registered: Registrations;
  /** A context to call such a handler with. */
  context(options?: CallOptions): CallContext<Config> & InboundContext<Config>;
  /** Checks the role and the input first. A call that needs approval rejects, unless it is `approved`. */
  callTool(name: string, input?: unknown, options?: CallOptions & { approved?: boolean }): Promise<unknown>;
  /** `line` is what a person types, such as `/weather Oslo`. */
  command(line: string, options?: CallOptions): Promise<CommandResult>;
  /** Delivers a request that has passed the bot's check of the secret. Any body but a string goes as JSON. */
  webhook(path: string, body: unknown): Promise<void>;
  /** Runs the listeners in their order. For `message.sending` it gives the veto, or the last change. */
  emit<Name extends keyof BotEvents>(name: Name, event: BotEvents[Name]): Promise<Verdict | undefined>;
  runSchedule(name: string, at?: number): Promise<void>;
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Has the chat's channel send one part. */
  deliver(chat: Chat, part: string | Part): Promise<void>;
  /** Makes one model call. `streamed` is what the provider passed to `onText`. */
  complete(
    provider: string,
    request: Partial<ModelRequest> & Pick<ModelRequest, "messages">,
    connection?: Partial<Connection>,
  ): Promise<ModelResponse & { streamed: string }>;
}

function find<Item>(kind: string, name: string, items: Item[], namesOf: (item: Item) => string[]): Item {
  const found = items.find((item) => namesOf(item).includes(name));
  if (found) return found;
  throw new InputError(
    `There is no ${kind} "${name}". There are: ${items.flatMap(namesOf).join(", ") || "none"}.`,
  );
}

/**
 * Loads a plugin as the bot does, with the same checks of its manifest and of each call that it makes.
 *
 * @example
 * const bot = mockBot(weather, { fetch: () => Response.json({ current: { temperature_2m: 21 } }) });
 * await bot.callTool("weather_now", { latitude: 60, longitude: 11 }, { caller: { role: "guest" } });
 */
export function mockBot<Config>(plugin: Plugin<Config>, options: MockOptions = {}): MockBot<Config> {
  const registered = registrationsOf(plugin, () => ({ states: async () => [], refresh: async () => [] }));
  const around = surroundingsOf(plugin, registered, options);
  const { records, store, blobs } = around;
  const { config, signal } = around.context;

  function context(given: CallOptions = {}): CallContext<Config> & InboundContext<Config> {
    const identity = given.caller?.identity ?? "mock:1";
    return {
      ...around.context,
      ...around.services,
      caller: { identity, person: identity, name: "Tester", role: "owner", ...given.caller },
      chat: { channel: "mock", id: "1", kind: "private", ...given.chat },
      language: given.language ?? "en",
      timeZone: given.timeZone ?? "UTC",
      ...inbound,
    };
  }

  const inbound: Pick<InboundContext, "receive" | "finishOperation"> = {
    async receive(event) {
      const { channel } = event.chat;
      if (!registered.channels.some(({ id }) => id === channel)) throw around.deny(`channels ${channel}`);
      records.received.push(structuredClone(event));
    },
    async finishOperation(handle, result) {
      const open = records.operations.find((one) => one.handle === handle && one.result === undefined);
      if (open) open.result = result;
      return open !== undefined;
    },
  };

  async function defer(_: number, ticket?: string): Promise<string> {
    const handle = crypto.randomUUID();
    records.operations.push({ handle, ticket });
    return handle;
  }

  return {
    ...records,
    store,
    blobs,
    registered,
    context,

    async callTool(name, json = {}, given = {}) {
      const call = context(given);
      const offered = registered.tools.filter(
        (tool) =>
          (tool.isConfigured?.(config) ?? true) && (tool.channels?.includes(call.chat.channel) ?? true),
      );
      const tool = find("tool", name, offered, (one) => [one.name]);
      const { role = "owner" } = tool;
      if (!hasRole(call.caller.role, role)) throw new PermissionDenied(`${name} needs the role ${role}.`);
      // A model's arguments have been through JSON.
      const { data: input, error } = tool.input.safeParse(JSON.parse(JSON.stringify(json)));
      if (error) throw new InputError(`The arguments of ${name} are wrong.\n${z.prettifyError(error)}`);
      if (!given.approved && (await tool.needsApproval?.(input, call)))
        throw new PermissionDenied(`This call of ${name} needs an owner's approval.`);
      return tool.run(input, { ...call, callId: crypto.randomUUID(), defer });
    },

    async command(line, given) {
      const call = context(given);
      const [, name = "", args = ""] = /^\/?(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
      const { commands } = registered;
      const command = find("command", name.toLowerCase(), commands, (one) => [
        one.name,
        ...(one.aliases ?? []),
      ]);
      const { kind } = call.chat;
      if (!mayUse(command, kind, call.caller))
        throw new PermissionDenied(`/${name} needs the role ${leastRole(command, kind)}.`);
      const usable = commands.filter((one) => mayUse(one, kind, call.caller));
      return command.run(args, {
        ...call,
        prefix: "/",
        commands: async () => usable.map((one) => summaryOf(one, call.language)),
      });
    },

    async webhook(path, body) {
      const webhook = find("webhook", path, registered.webhooks, (one) => [one.path]);
      const text = typeof body === "string" ? body : JSON.stringify(body);
      await webhook.handle(text, { ...around.context, ...inbound });
    },

    async emit(name, event) {
      const listeners = registered.listeners
        .filter((one) => one.name === name)
        .sort((a, b) => a.priority - b.priority);
      let change: Verdict | undefined;
      const heard = () => ({ ...structuredClone(event), ...change });
      for (const { listener } of listeners.filter(({ phase }) => phase === "ordered")) {
        const { veto, markdown } = Object(await listener(heard(), around.context));
        if (name !== "message.sending") continue;
        if (typeof veto === "string") return { veto };
        if (typeof markdown === "string" && markdown.trim()) change = { markdown };
      }
      const parallel = listeners.filter(({ phase }) => phase === "parallel");
      await Promise.all(parallel.map(({ listener }) => listener(heard(), around.context)));
      return change;
    },

    async runSchedule(name, at = Date.now()) {
      await find("schedule", name, registered.schedules, (one) => [one.name]).run({ at }, around.context);
    },
    async start() {
      for (const lifecycle of registered.lifecycles) await lifecycle.start?.(around.context);
    },
    async stop() {
      for (const lifecycle of registered.lifecycles.toReversed()) await lifecycle.stop?.(around.context);
    },

    async deliver(chat, part) {
      const configured = registered.channels.filter((channel) => channel.isConfigured(config));
      const channel = find("configured channel", chat.channel, configured, (one) => [one.id]);
      await channel.send(chat, typeof part === "string" ? { text: part, spans: [] } : part, around.context);
    },

    async complete(id, request, given) {
      const provider = find("provider", id, registered.providers, (one) => [one.id]);
      const connection = { baseUrl: provider.baseUrl ?? "https://model.example", headers: {}, ...given };
      const [model = "model"] = Object.keys(provider.models ?? {});
      const fetch = guardFetch((url) => {
        if (url.origin === URL.parse(connection.baseUrl)?.origin) return around.network;
        throw around.deny(`network ${url.host}`);
      });
      const deltas: string[] = [];
      const response = await provider.complete(
        { model, system: "", tools: [], toolChoice: "auto", maxOutputTokens: 1024, ...request },
        { connection, fetch, signal, onText: (delta) => void deltas.push(delta) },
      );
      return { ...response, streamed: deltas.join("") };
    },
  };
}
