import { InputError } from "nahida-sdk";
import * as z from "zod";
import { nearest } from "../nearest.ts";
import { bare, fixedSettings, isTree, mapKnown, type Tree } from "./shape.ts";

export type Variables = (name: string) => string | undefined;

const MAX_DEPTH = 16;

/** Reads string variables without the spaces that pasting leaves around them. Blank means unset. */
export function variablesOf(env: object): Variables {
  return (name) => {
    const value: unknown = Reflect.get(env, name);
    if (value === undefined || value === null) return undefined;
    // Variables in wrangler.toml may be numbers, lists or tables.
    return (typeof value === "string" ? value.trim() : JSON.stringify(value)) || undefined;
  };
}

/** Lays `patch` over `base` as a JSON merge patch: objects merge, `null` removes, the rest replaces. */
export function merge(base: Tree, patch: Tree, depth = 0): Tree {
  if (depth > MAX_DEPTH) throw new InputError(`Settings are nested more than ${MAX_DEPTH} levels deep.`);
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(patch)) {
    const old = merged.get(key);
    if (value === null) merged.delete(key);
    else merged.set(key, isTree(value) ? merge(isTree(old) ? old : {}, value, depth + 1) : value);
  }
  return Object.fromEntries(merged);
}

const BOOLEANS = new Map([
  ...["true", "yes", "on", "1"].map((word) => [word, true] as const),
  ...["false", "no", "off", "0"].map((word) => [word, false] as const),
]);

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Gives text the type that its setting has. What cannot be converted stays, for the schema to refuse. */
function convert(schema: z.core.$ZodType, value: unknown): unknown {
  const type = bare(schema);
  if (["number", "boolean"].includes(typeof value) && type instanceof z.ZodString) return String(value);
  if (typeof value !== "string") return value;
  const text = value.trim();
  if (text === "") return undefined;
  if (type instanceof z.ZodNumber) return Number.isNaN(Number(text)) ? text : Number(text);
  if (type instanceof z.ZodBoolean) return BOOLEANS.get(text.toLowerCase()) ?? text;
  if (type instanceof z.ZodEnum) return type.options.includes(text) ? text : text.toLowerCase();
  if (type instanceof z.ZodArray) return text.startsWith("[") ? parseJson(text) : text.split(/[\s,，;]+/);
  return type instanceof z.ZodRecord ? parseJson(text) : text;
}

export function typed(schema: z.ZodType, layer: Tree): Tree {
  const converted = mapKnown(schema, layer, convert);
  return isTree(converted) ? converted : {};
}

/** Fills in `${NAME}` and `${NAME:-fallback}`. A value that needs an unset variable is left unset. */
export function fileLayer(
  schema: z.ZodType,
  file: Tree,
  variables: Variables,
): { layer: Tree; problems: string[] } {
  const unset = new Set<string>();
  const filled = mapKnown(schema, file, (_, value) => {
    if (typeof value !== "string") return value;
    let complete = true;
    const text = value.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_match, name: string, fallback?: string) => {
      const found = variables(name) ?? fallback;
      if (found === undefined) {
        complete = false;
        unset.add(name);
      }
      return found ?? "";
    });
    return complete ? text : undefined;
  });
  return {
    layer: typed(schema, merge({}, isTree(filled) ? filled : {})),
    problems: [...unset].map((name) => `nahida.yaml uses the variable ${name}, which is not set.`),
  };
}

export function constantCase(name: string): string {
  return name
    .replace(/([a-z0-9])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toUpperCase();
}

/** `agent.maxSteps` is `NAHIDA_AGENT_MAX_STEPS`; `plugins.a.b` is `NAHIDA_PLUGIN_A_B`. */
export function variableFor([first, ...rest]: string[]): string {
  return constantCase(["nahida", first === "plugins" ? "plugin" : first, ...rest].join("_"));
}

/** Variable names and the settings that they set. A later entry wins over an earlier one. */
export type VariableMap = Map<string, string[]>;

export function variableMap(schema: z.ZodType, aliases: VariableMap): VariableMap {
  return new Map([
    ...aliases,
    ...fixedSettings(schema).map(({ path }) => [variableFor(path), path] as const),
  ]);
}

export function environmentLayer(schema: z.ZodType, map: VariableMap, variables: Variables): Tree {
  let layer: Tree = {};
  for (const [name, path] of map) {
    const value = variables(name);
    if (value === undefined) continue;
    const nested = path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), value);
    if (isTree(nested)) layer = merge(layer, typed(schema, nested));
  }
  return layer;
}

/** Variables that set nothing but are a slip away from one that does. */
export function misspeltVariables(names: string[], map: VariableMap): string[] {
  return names
    .filter((name) => name.startsWith("NAHIDA_") && !map.has(name))
    .flatMap((name) => {
      const meant = nearest(name, [...map.keys()]);
      return meant ? [`The variable ${name} sets nothing. Did you mean ${meant}?`] : [];
    });
}
