import { secret, valuesAt } from "nahida-sdk";
import * as z from "zod";
import { isTree, type Tree } from "../../core/settings/shape.ts";

const MAX_DEPTH = 8;

const treeOf = (value: unknown): Tree => (isTree(value) ? value : {});
const holdsSecret = (node: unknown): boolean => JSON.stringify(node).includes('"writeOnly":true');

function numberSchema({ type, minimum, maximum }: Tree): z.ZodType {
  let schema = type === "integer" ? z.number().int() : z.number();
  if (typeof minimum === "number") schema = schema.min(minimum);
  return typeof maximum === "number" ? schema.max(maximum) : schema;
}

function objectSchema({ properties, additionalProperties, required }: Tree, depth: number): z.ZodType {
  if (!properties && additionalProperties) return z.record(z.string(), convert(additionalProperties, depth));
  const fields = Object.entries(treeOf(properties)).map(([key, node]) => {
    const isOptional = !(Array.isArray(required) && required.includes(key));
    const field = convert(node, depth);
    // A secret's default would have the bot blank out any word that the plugin likes.
    const fallback = holdsSecret(node) ? undefined : treeOf(node).default;
    if (fallback !== undefined) return [key, field.prefault(fallback)];
    return [key, isOptional ? field.optional() : field];
  });
  return z.strictObject(Object.fromEntries(fields));
}

function bareSchema(node: Tree, depth: number): z.ZodType {
  const { type, enum: options } = node;
  if (depth < MAX_DEPTH && type === "object") return objectSchema(node, depth + 1);
  if (depth < MAX_DEPTH && type === "array") return z.array(convert(node.items, depth + 1));
  if (holdsSecret(node)) return type === "string" ? secret() : z.unknown().meta({ writeOnly: true });
  if (type === "number" || type === "integer") return numberSchema(node);
  if (type === "boolean") return z.boolean();
  if (type !== "string") return z.unknown();
  if (Array.isArray(options)) return z.enum(options.map(String));
  return node.format === "uri" ? z.url() : z.string();
}

function convert(given: unknown, depth: number): z.ZodType {
  const node = treeOf(given);
  const schema = bareSchema(node, depth);
  return typeof node.description === "string" ? schema.describe(node.description) : schema;
}

/**
 * The shape of a plugin's settings: enough to read variables, hide secrets and draw a form. The plugin checks
 * the rest in its isolate. `z.fromJSONSchema` would run its patterns here, where one could hang the bot.
 */
export function configSchema(jsonSchema: Tree): z.ZodType {
  return objectSchema({ ...jsonSchema, properties: treeOf(jsonSchema.properties) }, 1);
}

function defaultsAt(given: unknown, path: string[]): string[] {
  if (!isTree(given)) return [];
  const [key, ...rest] = path;
  const properties = Object.entries(treeOf(given.properties));
  const named = properties.filter(([name]) => key === undefined || key === "*" || key === name);
  const children = [...named.map(([, node]) => node), given.additionalProperties, given.items];
  return [
    ...valuesAt(given.default, path).map(String),
    ...children.flatMap((child) => defaultsAt(child, rest)),
  ];
}

/** The values that a setting can have without the owner choosing them. */
export function defaultsUnder(jsonSchema: Tree | undefined, path: string): string[] {
  return defaultsAt(jsonSchema, path.split("."));
}
