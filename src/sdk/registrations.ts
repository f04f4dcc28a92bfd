import * as z from "zod";
import type { Channel } from "./channel.ts";
import type { Command } from "./command.ts";
import type { PluginContext } from "./context.ts";
import { PermissionDenied, PluginError } from "./errors.ts";
import type { BotEvents, ListenerOptions } from "./events.ts";
import type { Lifecycle, Schedule } from "./lifecycle.ts";
import { checkManifest, ID_FORM } from "./manifest.ts";
import { mayReadVariable } from "./permissions.ts";
import type { BotApi, Plugin } from "./plugin.ts";
import type { Provider } from "./provider.ts";
import type { Policy } from "./sessions.ts";
import type { Tool } from "./tool.ts";
import type { ToolLists, ToolSource } from "./tool-source.ts";
import type { Socket, Webhook } from "./webhook.ts";

export interface Subscription extends Required<ListenerOptions> {
  name: keyof BotEvents;
  listener(event: BotEvents[keyof BotEvents], context: PluginContext): unknown;
}

/** All that one plugin's `setup` has registered. */
export interface Registrations {
  tools: Tool[];
  toolSources: ToolSource[];
  commands: Command[];
  channels: Channel[];
  providers: Provider[];
  webhooks: Webhook[];
  sockets: Socket[];
  schedules: Schedule[];
  policies: Policy[];
  lifecycles: Lifecycle[];
  listeners: Subscription[];
  /** Such as `tool weather_now`, aliases included. */
  names: string[];
}

const TOOL_NAME = /^[A-Za-z][\w-]{0,63}$/;
const SOURCE_ID = /^[a-z][a-z0-9]{0,7}$/;
const COMMAND_NAME = /^[a-z0-9_]{1,32}$/;
const MAX_NAMES = 200;

function secondsWithin(seconds: number, most: number, what: string): number {
  if (seconds > 0 && seconds <= most) return seconds;
  throw new PluginError(`The timeoutSeconds of ${what} must be above 0, and ${most} at most.`);
}

/**
 * Checks a plugin's manifest, runs its `setup`, and checks what that registers against the manifest. Throws a
 * `PluginError` or `PermissionDenied` for the first fault.
 *
 * @example const { tools } = registrationsOf(plugin, listsOf);
 */
export function registrationsOf(plugin: Plugin, listsOf: (source: string) => ToolLists): Registrations {
  const { setup: _, config, ...manifest } = plugin;
  checkManifest(manifest);
  if (config && !config.safeParse({}).success)
    throw new PluginError(
      "Its config must accept an empty object. Make each key optional, or give it a default.",
    );
  const all: Registrations = {
    ...{ tools: [], toolSources: [], commands: [], channels: [], providers: [], webhooks: [], sockets: [] },
    ...{ schedules: [], policies: [], lifecycles: [], listeners: [], names: [] },
  };

  function claim(kind: string, name: string, form = ID_FORM): void {
    if (typeof name !== "string" || !form.test(name))
      throw new PluginError(`The name of the ${kind} "${name}" must match ${form}.`);
    if (all.names.includes(`${kind} ${name}`)) throw new PluginError(`It has the ${kind} "${name}" twice.`);
    if (all.names.push(`${kind} ${name}`) > MAX_NAMES)
      throw new PluginError(`It registers more than ${MAX_NAMES} names.`);
  }
  function need(kind: "routes" | "channels" | "providers" | "events", name: string): void {
    if (!manifest.permissions?.[kind]?.some((held) => held === name))
      throw new PermissionDenied(`Its permissions.${kind} does not name "${name}".`);
  }
  function claimRoute(kind: string, { path, auth }: Webhook | Socket): void {
    claim(kind, path);
    need("routes", path);
    if (!mayReadVariable(manifest, auth.variable))
      throw new PermissionDenied(`Its permissions.secrets does not name "${auth.variable}".`);
  }

  const bot: BotApi = {
    registerTool(tool) {
      claim("tool", tool.name, TOOL_NAME);
      if (!(tool.input instanceof z.ZodObject))
        throw new PluginError(`The input of the tool "${tool.name}" must be a z.object.`);
      all.tools.push(tool);
    },
    registerToolSource(source) {
      claim("tool-source", source.id, SOURCE_ID);
      all.toolSources.push(source);
      return listsOf(source.id);
    },
    registerCommand(command) {
      for (const name of [command.name, ...(command.aliases ?? [])]) claim("command", name, COMMAND_NAME);
      all.commands.push(command);
    },
    registerChannel(channel) {
      claim("channel", channel.id);
      need("channels", channel.id);
      all.channels.push(channel);
    },
    registerProvider(provider) {
      claim("provider", provider.id);
      need("providers", provider.id);
      all.providers.push(provider);
    },
    registerWebhook(webhook) {
      claimRoute("webhook", webhook);
      all.webhooks.push(webhook);
    },
    registerSocket(socket) {
      claimRoute("socket", socket);
      all.sockets.push(socket);
    },
    registerSchedule(schedule) {
      claim("schedule", schedule.name);
      secondsWithin(schedule.timeoutSeconds ?? 1, 120, `the schedule "${schedule.name}"`);
      all.schedules.push(schedule);
    },
    registerPolicy: (policy) => void all.policies.push(policy),
    registerLifecycle: (lifecycle) => void all.lifecycles.push(lifecycle),
    on(name, listener, { phase, priority = 0, timeoutSeconds = 5 } = {}) {
      need("events", name);
      all.listeners.push({
        name,
        listener,
        priority,
        phase: phase ?? (name === "message.sending" ? "ordered" : "parallel"),
        timeoutSeconds: secondsWithin(timeoutSeconds, 30, `a listener of ${name}`),
      });
    },
  };
  const returned: unknown = plugin.setup(bot);
  if (returned instanceof Promise) {
    returned.catch(() => undefined);
    throw new PluginError("Its setup must not be async. Do I/O in the start of registerLifecycle.");
  }
  return all;
}
