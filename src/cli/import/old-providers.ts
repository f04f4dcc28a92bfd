import * as z from "zod";
import type { ProviderSettings } from "../../core/settings/schema.ts";
import { isTree } from "../../core/settings/shape.ts";
import { MODEL_TAGS, type ModelTag } from "../../sdk/provider.ts";
import type { OldConfig } from "./old-config.ts";

const TYPES = [
  "openai-compatible",
  "openai-responses",
  "anthropic",
  "deepseek",
  "glm",
  "groq",
  "minimax",
] as const;

const text = z.union([z.string(), z.number().transform(String)]);
const flag = z.union([z.boolean(), z.stringbool()]);
const model = z.looseObject({
  name: text.pipe(z.string().min(1)),
  tags: z.array(z.string()).nullish(),
  capabilities: z.looseObject({ image_input: flag.optional(), tool_calling: flag.optional() }).nullish(),
});
const provider = z.looseObject({
  type: z.enum(TYPES).default("openai-compatible"),
  api_key: text.nullish(),
  base_url: z.string().nullish(),
  model: text.nullish(),
  models: z.array(z.preprocess((given) => (isTree(given) ? given : { name: given }), model)).nullish(),
});

type Converted = Omit<ProviderSettings, "headers">;
interface Listed {
  /** Its old provider's id, and its spec here. */
  provider: string;
  name: string;
  spec: string;
  tags: string[];
  entry: Converted["models"][string];
}

export function noteIfLocal(config: OldConfig, what: string, address: unknown): void {
  if (/^(localhost|127\.|10\.|192\.168\.|\[::1\])/.test(URL.parse(String(address))?.hostname ?? ""))
    config.plan.notes.push({
      what,
      why: "A deployed bot cannot reach this address. Relay it through a node.",
    });
}

function readProvider(config: OldConfig, old: string): Listed[] {
  const from = `providers.${old}`;
  const given = config.take(["providers", old]);
  if (given === undefined) return [];
  const { data, error } = provider.safeParse(given);
  if (error) return config.leave(from, z.prettifyError(error).replace(/\s+/g, " ").slice(2)) ?? [];
  const id = old.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  if (
    !/[a-z0-9]/.test(id) ||
    config.plan.settings.some(({ path }) => path[0] === "providers" && path[1] === id)
  )
    return config.leave(from, "Give it an id of its own, in Latin letters and digits.") ?? [];

  const { type, api_key: apiKey, base_url: baseUrl, model: only, models, ...rest } = data;
  const unknown = new Set(Object.keys(rest).filter((key) => key !== "stream_responses"));
  const all = models?.length ? models : only ? [model.parse({ name: only })] : [];
  const listed = all.map(({ name, tags, capabilities, ...more }): Listed => {
    const { image_input: images, tool_calling: tools, ...others } = capabilities ?? {};
    for (const key of Object.keys({ ...more, ...others })) unknown.add(key);
    for (const tag of tags ?? [])
      if (!MODEL_TAGS.some((known) => known === tag)) unknown.add(`the tag ${tag}`);
    const kept = MODEL_TAGS.filter((tag) => tags?.includes(tag));
    const entry = { images, tools, tags: kept.length > 0 ? kept : undefined };
    return { provider: old, name, spec: `${id}/${name}`, tags: tags ?? [], entry };
  });
  const isOpenAi = !baseUrl || URL.parse(baseUrl)?.hostname === "api.openai.com";
  const value: Converted = {
    type: type === "openai-responses" ? (isOpenAi ? "openai" : "responses-compatible") : type,
    baseUrl: baseUrl || undefined,
    apiKey: apiKey || undefined,
    models: Object.fromEntries(listed.map(({ name, entry }) => [name, entry])),
  };
  config.plan.settings.push({ from, path: ["providers", id], value });
  if (unknown.size > 0) config.leave(`${from}: ${[...unknown].join(", ")}`, "There is no such setting here.");
  noteIfLocal(config, from, baseUrl);
  return listed;
}

/** The providers, and the settings that choose among their models. */
export function readProviders(config: OldConfig): void {
  const { providers } = config.rest;
  const ids = isTree(providers) ? Object.keys(providers) : [];
  const listed = ids.flatMap((id) => readProvider(config, id));
  const take = (key: string): unknown => config.take(key.split("."));

  /** A spec is a tag, `provider/model` or a model's bare name. An older key may name the provider. */
  function chosen(key: string, providerKey: string): Listed | undefined {
    const [spec, within] = [take(key), take(providerKey)];
    if (spec === undefined) return undefined;
    const found = listed.find(
      ({ provider: id, name, tags }) =>
        (within ?? id) === id && [name, `${id}/${name}`, ...tags].includes(String(spec)),
    );
    return found ?? config.leave(key, "No provider that was carried over lists this model.");
  }
  function tag(one: Listed | undefined, name: ModelTag): void {
    if (one) one.entry.tags = [...new Set([...(one.entry.tags ?? []), name])];
  }

  const first = take("default_provider") ?? ids[0];
  const primary = listed.find(({ provider: id }) => id === String(first));
  if (primary) config.plan.settings.push({ from: "default_provider", path: ["model"], value: primary.spec });
  else if (first !== undefined) config.leave("default_provider", "No model of it was carried over.");
  tag(chosen("multimodal.image_fallback_model", "multimodal.image_fallback_provider"), "vision");
  tag(chosen("scheduler.memory_dreaming_model", "scheduler.memory_dreaming_provider_id"), "memory");

  // Here the tag alone sends facts to that provider. There it also took a switch.
  const embedding = chosen("memory.embedding.model", "memory.embedding.provider_id");
  if (flag.safeParse(take("memory.embedding.enabled")).data) return void tag(embedding, "embedding");
  for (const { entry, spec } of listed.filter(({ tags }) => tags.includes("embedding"))) {
    entry.tags = entry.tags?.filter((name) => name !== "embedding");
    config.leave(`the tag embedding of ${spec}`, "Embedding was off. Set embeddingModel to use it.");
  }
}
