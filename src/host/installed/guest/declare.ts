import type { Chat, Plugin, Registrations } from "nahida-sdk";
import * as z from "zod";
import { FORMAT, PLACEHOLDER } from "../wire.ts";

function jsonSchemaOf(schema: z.ZodType): object {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  return rest;
}

function byKind<Value>(channel: string, of: (chat: Chat) => Value): Record<Chat["kind"], Value> {
  return {
    private: of({ channel, id: "1", kind: "private" }),
    group: of({ channel, id: "1", kind: "group" }),
  };
}

/** A copy in which each function, a method of its class too, is `true`. */
function outline(value: unknown): unknown {
  if (typeof value === "function") return true;
  if (value instanceof z.ZodType) return jsonSchemaOf(value);
  if (Array.isArray(value)) return value.map(outline);
  if (!(value instanceof Object)) return value;
  const parent = Object.getPrototypeOf(value);
  const methods = parent === Object.prototype ? [] : Object.getOwnPropertyNames(parent);
  const keys = [...Object.keys(value), ...methods.filter((key) => key !== "constructor")];
  return Object.fromEntries(keys.map((key) => [key, outline(Reflect.get(value, key))]));
}

/** All that the host has to know of a plugin without running it. */
export function declare({ setup: _, config, ...manifest }: Plugin, registrations: Registrations): unknown {
  const channels = registrations.channels.map((channel) =>
    Object.assign({}, outline(channel), {
      privateChat: channel.privateChat(PLACEHOLDER),
      promptHint: byKind(channel.id, (chat) => channel.promptHint?.(chat)),
    }),
  );
  return Object.assign({}, outline(registrations), {
    format: FORMAT,
    manifest,
    config: config && jsonSchemaOf(config),
    channels,
  });
}

/** What the hooks that cannot wait for an isolate say under one config. */
export function consult({ tools, channels }: Registrations, config: unknown): unknown {
  return {
    tools: tools.map((tool) => Boolean(tool.isConfigured?.(config) ?? true)),
    channels: channels.map((channel) => ({
      isConfigured: Boolean(channel.isConfigured(config)),
      pace: byKind(channel.id, (chat) => channel.pace(chat, config)),
      previews: byKind(channel.id, (chat) => Boolean(channel.previews?.isOn(chat, config))),
    })),
  };
}
