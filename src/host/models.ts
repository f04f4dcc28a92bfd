import { type AiBinding, type Connection, type Provider, SettingsError } from "nahida-sdk";
import {
  type Catalogue,
  canChat,
  findModel,
  type Model,
  taggedModel,
  unlistedModel,
} from "../agent/routing.ts";
import { suggestion } from "../core/nearest.ts";
import { constantCase } from "../core/settings/layers.ts";
import type { ProviderSettings, Settings } from "../core/settings/schema.ts";
import type { Owned } from "./registry.ts";

const HEADER_VALUE = /^[ -~]*$/;
const HEADER_NAME = /^[\w-]+$/;

export interface Connected {
  provider: Provider;
  connection: Connection;
}

export interface Models extends Catalogue {
  connections: Map<string, Connected>;
  /** Absent while no model is configured. */
  primary: Model | undefined;
  fallbacks: Model[];
  speech: Model | undefined;
  /** Absent unless the operator has chosen one that can work. */
  embedding: Model | undefined;
  problems: string[];
}

type Kinds = Map<string, Owned<Provider>>;

function connect(id: string, given: ProviderSettings, kinds: Kinds, ai: AiBinding | undefined): Connected {
  const { type = id, apiKey, headers } = given;
  const variable = constantCase(id);
  const provider = kinds.get(type)?.item;
  if (!provider) {
    const hint =
      suggestion(type, [...kinds.keys()]) || ` Set providers.${id}.type, to openai-compatible for one.`;
    throw new SettingsError(`There is no provider type ${type}.${hint}`);
  }
  if (provider.auth === "ai-binding") {
    if (!ai) throw new SettingsError("It needs the AI binding, which only a deployed bot has.");
    return { provider, connection: { baseUrl: "", headers, ai } };
  }

  const baseUrl = (given.baseUrl ?? provider.baseUrl)?.replace(/\/+$/, "");
  if (!baseUrl)
    throw new SettingsError(`It has no address. Set providers.${id}.baseUrl or ${variable}_BASE_URL.`);
  const url = URL.parse(baseUrl);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new SettingsError(
      `providers.${id}.baseUrl must start with https:// or http://, and hold no password.`,
    );
  }
  // A gateway that holds the key takes a header of its own instead.
  if (provider.auth === "key" && !apiKey && Object.keys(headers).length === 0) {
    throw new SettingsError(`It has no key. Set providers.${id}.apiKey or ${variable}_API_KEY.`);
  }
  const isSendable = ([name, value]: [string, string]): boolean =>
    HEADER_NAME.test(name) && HEADER_VALUE.test(value);
  if (!Object.entries({ ...headers, key: apiKey ?? "" }).every(isSendable)) {
    throw new SettingsError("Its key or a header holds a character that HTTP does not allow. Copy it again.");
  }
  return { provider, connection: { baseUrl, apiKey, headers } };
}

/** The operator's models first, so that the first of them is the default. What they declare wins. */
function modelsOf(id: string, given: ProviderSettings, { models: presets = {} }: Provider): Model[] {
  return [...new Set([...Object.keys(given.models), ...Object.keys(presets)])].map((name) => {
    const { tags: presetTags = [], ...preset } = presets[name] ?? {};
    const { tags = [], ...declared } = given.models[name] ?? {};
    const sees = tags.includes("vision") ? { images: true } : {};
    return { ...unlistedModel(id, name), ...preset, ...sees, ...declared, tags, presetTags };
  });
}

/** Those in the settings, those that a model spec names, and those that need only a binding. */
function wantedProviders(
  settings: Settings,
  kinds: Kinds,
  ai: AiBinding | undefined,
): Map<string, ProviderSettings> {
  const wanted = new Map(Object.entries(settings.providers));
  const specs = [settings.model, settings.speechModel, settings.embeddingModel, ...settings.fallbackModels];
  for (const [id, { item }] of kinds) {
    const isNamed = specs.some((spec) => spec?.startsWith(`${id}/`));
    if (!wanted.has(id) && (isNamed || (item.auth === "ai-binding" && ai)))
      wanted.set(id, { headers: {}, models: {} });
  }
  return wanted;
}

/** The setting, or else the operator's tag. A preset never chooses one, since facts are sent to it. */
function embeddingModel(
  spec: string | undefined,
  catalogue: Catalogue,
  connections: Map<string, Connected>,
): { model?: Model; problem?: string } {
  const model =
    spec === undefined ? taggedModel(catalogue, "embedding", undefined) : findModel(catalogue, spec);
  const provider = model && connections.get(model.provider)?.provider;
  const known = model && provider?.models?.[model.id];
  const isChatModel = known && !known.tags?.includes("embedding");
  if (provider?.embed && !isChatModel) return { model };
  const rule = "an embedding model of a provider that has them";
  if (spec !== undefined)
    return { problem: `embeddingModel is ${spec}. Give it as <provider>/<model>, ${rule}.` };
  return { problem: model && `${model.spec} is tagged embedding. Tag only ${rule}.` };
}

/** Connects every provider that is properly set up, and says what is wrong with the others. */
export function connectModels(kinds: Kinds, settings: Settings, ai: AiBinding | undefined): Models {
  const connections = new Map<string, Connected>();
  const models: Model[] = [];
  const problems: string[] = [];
  const wanted = wantedProviders(settings, kinds, ai);
  for (const [id, given] of wanted) {
    try {
      const connected = connect(id, given, kinds, ai);
      connections.set(id, connected);
      models.push(...modelsOf(id, given, connected.provider));
    } catch (error) {
      if (!(error instanceof SettingsError)) throw error;
      problems.push(`The provider ${id} is skipped. ${error.message}`);
    }
  }

  const catalogue = { providers: [...connections.keys()], models };
  const { model: embedding, problem } = embeddingModel(settings.embeddingModel, catalogue, connections);
  if (problem) problems.push(problem);
  // If it is listed, to give it a price, it must not be taken for a model that chats.
  if (embedding) embedding.tags = [...embedding.tags, "embedding"];
  const [only, second] = Object.keys(settings.providers).filter((id) => connections.has(id));
  function resolve(setting: string, spec: string, near: Model | undefined): Model | undefined {
    // With one provider, a name that it does not list can only be one of its own.
    const isOnlys = only && !second && !wanted.has(spec.split("/")[0] ?? "");
    const model =
      findModel(catalogue, spec, near) ?? (isOnlys ? findModel(catalogue, `${only}/${spec}`) : undefined);
    if (!model) {
      const hint =
        suggestion(
          spec,
          models.map((known) => known.spec),
        ) || " Give it as <provider>/<model>.";
      problems.push(`${setting} is ${spec}, which no working provider has.${hint}`);
    } else if (!models.includes(model)) {
      models.push(model);
    }
    return model;
  }

  const usual = taggedModel(catalogue, "primary", undefined) ?? models.find(canChat);
  const primary =
    (settings.model === undefined ? undefined : resolve("model", settings.model, usual)) ?? usual;
  const fallbacks = settings.fallbackModels.flatMap((spec) => resolve("fallbackModels", spec, primary) ?? []);
  for (const id of primary ? [] : catalogue.providers) {
    problems.push(
      `The provider ${id} has no model. Set NAHIDA_MODEL=${id}/<model>, or list providers.${id}.models.`,
    );
  }
  const speech = settings.speechModel === undefined ? undefined : findModel(catalogue, settings.speechModel);
  if (settings.speechModel !== undefined && !connections.get(speech?.provider ?? "")?.provider.transcribe) {
    problems.push(
      `speechModel is ${settings.speechModel}. Give it as <provider>/<model>, of a provider that transcribes.`,
    );
  }
  return {
    ...catalogue,
    connections,
    speech,
    embedding,
    primary: primary ?? fallbacks[0],
    fallbacks,
    problems,
  };
}
