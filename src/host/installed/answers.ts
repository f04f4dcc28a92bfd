// What an isolate may hand to the host. The host's own code trusts its types, so all of it is parsed here.
import type {
  ChannelEvent,
  Chat,
  ChatChange,
  CommandResult,
  IncomingMessage,
  ModelResponse,
  Verdict,
} from "nahida-sdk";
import * as z from "zod";
import type { Failure } from "./wire.ts";

const MAX_FAILURE = 2000;
const name = z.string().max(1000);
const count = z.number().min(0).max(1e9);

export const byKind = <Value extends z.ZodType>(value: Value): z.ZodObject<Record<Chat["kind"], Value>> =>
  z.object({ private: value, group: value });

export const chat = z.object({
  channel: name,
  id: z.string().min(1).max(200),
  kind: z.enum(["private", "group"]),
  topic: z.string().max(200).optional(),
}) satisfies z.ZodType<Chat>;

const sender = z.object({
  id: z.string().min(1).max(200),
  name,
  language: name.optional(),
  isBot: z.boolean().optional(),
  isAdmin: z.boolean().optional(),
});

const change = z.union([
  z.object({ type: z.literal("moved"), chat, to: name }),
  z.object({ type: z.enum(["left", "joined"]), chat }),
]) satisfies z.ZodType<ChatChange>;

const event = { key: name, chat, sender, messageId: name.optional() };

export const message = z.object({
  ...event,
  type: z.literal("message"),
  text: z.string(),
  sentAt: z.number(),
  addressed: z.boolean(),
  quote: z.object({ sender: sender.optional(), text: z.string().max(100_000) }).optional(),
  forwardedFrom: name.optional(),
  attachments: z
    .array(
      z.object({
        kind: z.enum(["image", "speech", "video", "file"]),
        ref: z.string().max(4000),
        bytes: z.number().min(0).optional(),
        name: name.optional(),
      }),
    )
    .max(50)
    .optional(),
  album: name.optional(),
  edited: z.boolean().optional(),
  sequence: z.int().optional(),
  unexpanded: z.string().max(100_000).optional(),
}) satisfies z.ZodType<IncomingMessage>;

export const channelEvent = z.discriminatedUnion("type", [
  message,
  z.object({ ...event, type: z.literal("command"), line: z.string().max(100_000) }),
  ...change.options,
]) satisfies z.ZodType<ChannelEvent | ChatChange>;

/** A button runs with the rights of whoever presses it, under any label. So it may run only `ownCommands`. */
export function commandResult(ownCommands: string[]): z.ZodType<CommandResult> {
  const command = name.refine(
    (line) => ownCommands.includes(line.split(/\s/)[0] ?? ""),
    "a button may run only a command of its own plugin",
  );
  const buttons = z.array(z.array(z.object({ label: name, command })).max(20)).max(100);
  return z.union([z.string(), z.object({ markdown: z.string(), buttons: buttons.optional() })]).optional();
}

export const verdict = z
  .union([z.object({ markdown: z.string() }), z.object({ veto: name })])
  .optional() satisfies z.ZodType<Verdict | undefined>;

export const sent = z.object({ sequence: z.int().optional() });

const usage = z
  .object({ input: count, output: count, cached: count, cacheWrite: count, reasoning: count })
  .optional();

export const modelResponse = z.object({
  text: z.string(),
  toolCalls: z.array(z.object({ id: name, name, arguments: z.string() })).max(1000),
  reasoning: z.string().optional(),
  native: z.unknown().optional(),
  finish: z.enum(["stop", "length", "refusal"]),
  usage,
}) satisfies z.ZodType<ModelResponse>;

export const transcription = z.object({ text: z.string(), usage });
export const embedding = z.object({ vectors: z.array(z.array(z.number())).max(32), usage });

const sentence = z.string().transform((text) => text.slice(0, MAX_FAILURE));

export const failure = z.object({
  name,
  message: sentence,
  fix: sentence.optional(),
  kind: z
    .enum([
      ...["auth", "quota", "rate_limit", "unavailable", "timeout"],
      ...["overflow", "signature", "refused", "request", "malformed"],
    ] as const)
    .optional(),
  retryAfterMs: count.optional(),
  permanent: z.boolean().optional(),
  mayHaveArrived: z.boolean().optional(),
  change: change.optional(),
}) satisfies z.ZodType<Failure>;

/** What the hooks that cannot wait for an isolate have said under one config, in the order of registration. */
export const consultation = z.object({
  tools: z.array(z.boolean()).max(200),
  channels: z
    .array(
      z.object({
        isConfigured: z.boolean(),
        pace: byKind(z.object({ burst: count.min(1), intervalMs: count.max(60_000) })),
        previews: byKind(z.boolean()),
      }),
    )
    .max(200),
  /** Why it could not be asked, or what is wrong with the config. */
  problem: z.string().max(MAX_FAILURE).optional(),
});

export type Consultation = z.infer<typeof consultation>;
