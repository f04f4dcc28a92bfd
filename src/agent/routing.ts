import type { ModelCapabilities, ModelTag } from "nahida-sdk";

export interface Price {
  input: number;
  output: number;
  cached?: number;
  cacheWrite?: number;
}

export interface Model extends ModelCapabilities {
  /** `provider/model` */
  spec: string;
  provider: string;
  id: string;
  /** Those that the operator gave it. */
  tags: ModelTag[];
  /** Those that its preset suggests. */
  presetTags: ModelTag[];
  price?: Price;
}

/** The working providers, in order of preference, and their listed models. */
export interface Catalogue {
  providers: string[];
  models: Model[];
}

/** A model of which nothing is declared. Nearly all can call tools, and an overflow is recovered from. */
export function unlistedModel(provider: string, id: string): Model {
  const capabilities = { contextTokens: 32_768, maxOutputTokens: 4096, tools: true, images: false };
  return { spec: `${provider}/${id}`, provider, id, ...capabilities, tags: [], presetTags: [] };
}

export function canChat(model: Model): boolean {
  return ![...model.tags, ...model.presetTags].includes("embedding");
}

/** The operator's choice for a tag, or else what the preset of the provider in use suggests. */
export function taggedModel({ models }: Catalogue, tag: string, near: Model | undefined): Model | undefined {
  const has = (tags: string[]): boolean => tags.includes(tag);
  return (
    models.find((model) => has(model.tags)) ??
    models.find((model) => model.provider === near?.provider && has(model.presetTags))
  );
}

/** Finds a model by `provider/model`, by its bare name or by a tag. The first form need not be listed. */
export function findModel(catalogue: Catalogue, spec: string, near?: Model): Model | undefined {
  const named = (name: (model: Model) => string): Model | undefined =>
    catalogue.models.find((model) => name(model).toLowerCase() === spec.toLowerCase());
  const [, provider = "", id] = /^([^/]+)\/(\S{1,200})$/.exec(spec) ?? [];
  return (
    named((model) => model.spec) ??
    (id && catalogue.providers.includes(provider) ? unlistedModel(provider, id) : undefined) ??
    named((model) => model.id) ??
    taggedModel(catalogue, spec, near) ??
    (spec === "primary" ? near : undefined) ??
    (spec === "vision" ? catalogue.models.find((model) => model.images) : undefined)
  );
}

/** The models to try, in order, each once. */
export function chainOf(models: (Model | undefined)[]): Model[] {
  return [...new Map(models.flatMap((model) => (model ? [[model.spec, model] as const] : []))).values()];
}
