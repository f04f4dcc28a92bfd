import {
  checkManifest,
  EVENT_NAMES,
  listPermissions,
  type Manifest,
  MODEL_TAGS,
  PluginError,
  ROLES,
  type Rule,
} from "nahida-sdk";
import * as z from "zod";
import { constantCase } from "../../core/settings/layers.ts";
import { isTree } from "../../core/settings/shape.ts";
import { byKind, chat } from "./answers.ts";
import { defaultsUnder } from "./config-schema.ts";
import { FORMAT } from "./wire.ts";

/** Every isolate of the bot reads the declaration of every installed plugin. */
export const MAX_DECLARATION = 200_000;

const name = z.string().max(100);
const text = z.string().max(4000);
const flag = z.boolean().optional();
const role = z.enum(ROLES);
const seconds = z.number().positive().max(840);
const tokens = z.int().positive().optional();
const jsonSchema = z.record(z.string(), z.unknown());
/** A function of the plugin's. */
const has = z.literal(true).optional();
const needs = z.literal(true, "expected a function");
const list = <Item extends z.ZodType>(item: Item): z.ZodArray<Item> => z.array(item).max(200);
const none = z.array(z.unknown()).max(0, "only a bundled plugin can have these");

const tool = z.object({
  name,
  description: text,
  input: jsonSchema.refine(({ type }) => type === "object", "expected an object's schema"),
  role: role.optional(),
  retrySafe: flag,
  queue: name.optional(),
  channels: list(name).optional(),
  rare: flag,
  timeoutSeconds: seconds.optional(),
  inherited: z.enum(["always", "if named", "never"]).optional(),
  polling: z.object({ everySeconds: z.number().min(1), isOver: needs, collect: needs }).optional(),
  ...{ run: needs, isConfigured: has, charge: has, needsApproval: has },
});

const command = z.object({
  name,
  aliases: list(name).optional(),
  description: z.union([text, z.object({ en: text, zh: text })]),
  role: role.optional(),
  groupRole: z.enum([...ROLES, "admin"]).optional(),
  ...{ menu: flag, prompts: flag, immediate: flag, retrySafe: flag },
  timeoutSeconds: seconds.optional(),
  run: needs,
});

const channel = z
  .object({
    id: name,
    limits: z.object({ length: z.int().min(100), spans: z.int().min(0) }),
    privateChat: chat,
    promptHint: byKind(text.optional()),
    previews: z.object({ show: needs, retract: needs }).optional(),
    ...{ send: needs, sendFile: has, typing: has, download: has, expand: has, backfill: has },
    ...{ isAdmin: has, setMenu: has, account: has, check: has, registerWebhook: has, poll: has },
  })
  .refine(({ id, privateChat }) => privateChat.channel === id, "its privateChat is on another channel");

const provider = z.object({
  id: name,
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .max(300)
    .optional(),
  auth: z.enum(
    ["key", "optional-key"],
    "expected key or optional-key: the AI binding is for bundled plugins",
  ),
  models: z
    .record(
      name,
      z.object({
        ...{ contextTokens: tokens, maxOutputTokens: tokens, tools: flag, images: flag },
        tags: list(z.enum(MODEL_TAGS)).optional(),
      }),
    )
    .optional(),
  ...{ complete: needs, transcribe: has, embed: has },
});

const webhook = z.object({
  path: name,
  auth: z.object({
    variable: z.string().max(128),
    header: name.regex(/^[\w-]+$/).optional(),
    query: name.optional(),
  }),
  perMinute: z.int().min(1).optional(),
  handle: needs,
});

const schema = z.object({
  format: z.literal(FORMAT, "it was bundled by another version of nahida"),
  manifest: z.custom<Manifest>(isTree),
  config: jsonSchema.optional(),
  tools: list(tool),
  commands: list(command),
  channels: list(channel),
  providers: list(provider),
  webhooks: list(webhook),
  schedules: list(
    z.object({
      name,
      when: z.union([name, z.object({ config: name })]),
      timeoutSeconds: seconds.optional(),
      run: needs,
    }),
  ),
  lifecycles: z.array(z.object({ start: has, stop: has })).max(5),
  listeners: z
    .array(
      z.object({
        name: z.enum(EVENT_NAMES),
        phase: z.enum(["ordered", "parallel"]),
        priority: z.number(),
        timeoutSeconds: seconds,
      }),
    )
    .max(20),
  // The host asks these things that cannot wait for an isolate, and cannot be asked beforehand.
  ...{ sockets: none, policies: none, toolSources: none },
});

/** What a plugin said of itself when it was uploaded. It is stored, and the plugin is never asked again. */
export type Declaration = z.infer<typeof schema>;

export function readDeclaration(said: unknown): Declaration {
  if (JSON.stringify(said ?? null).length > MAX_DECLARATION)
    throw new PluginError(`Its descriptions and schemas have more than ${MAX_DECLARATION} characters.`);
  const { data, error } = schema.safeParse(said);
  if (error) {
    const faults = error.issues.slice(0, 10).map(({ path, message }) => `${path.join(".")}: ${message}.`);
    throw new PluginError(faults.join(" "));
  }
  checkManifest(data.manifest);
  return { ...data, manifest: { ...data.manifest, builtIn: undefined } };
}

/** In printable ASCII, so that no line can hide a part of itself or of another from the owner. */
function visible(line: string): string {
  return line.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** What an owner has to grant: the manifest's permissions, and what the plugin would reach without naming it. */
export function grantsOf({ manifest, config, providers }: Declaration): string[] {
  const { network = [], send = [] } = manifest.permissions ?? {};
  const byDefault = (rules: Rule[], line: (value: string) => string): string[] =>
    rules.flatMap((rule) =>
      typeof rule === "string"
        ? []
        : defaultsUnder(config, rule.config).map((value) => `${line(value)} (default of ${rule.config})`),
    );
  const defaults = [
    // The host alone, since `https://example.com@other.org` reads like another.
    ...byDefault(network, (value) => `network ${URL.parse(value)?.host ?? value}`),
    ...byDefault(send, (value) => `send ${value}`),
  ];
  const connections = providers.flatMap(({ id, baseUrl }) => [
    `secrets ${constantCase(id)}_API_KEY`,
    ...(baseUrl ? [`network ${new URL(baseUrl).host} (provider ${id})`] : []),
  ]);
  return [...new Set([...listPermissions(manifest), ...defaults, ...connections].map(visible))];
}
