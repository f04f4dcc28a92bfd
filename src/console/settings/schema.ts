export type Tree = Record<string, unknown>;
export type Path = string[];

/** The part of JSON Schema that forms are made from. Any other kind of value is edited as JSON. */
export interface Schema {
  type?: unknown;
  description?: string;
  default?: unknown;
  writeOnly?: boolean;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

export interface Setting {
  path: Path;
  schema: Schema;
}

export function isTree(value: unknown): value is Tree {
  return value instanceof Object && !Array.isArray(value);
}

export function valueAt(value: unknown, [key, ...rest]: Path): unknown {
  if (key === undefined) return value;
  return isTree(value) && Object.hasOwn(value, key) ? valueAt(value[key], rest) : undefined;
}

/** A copy with one value set. Undefined takes it out, along with the objects that this leaves empty. */
export function withValue(tree: unknown, [key = "", ...rest]: Path, value: unknown): Tree | undefined {
  const inner = rest.length > 0 ? withValue(valueAt(tree, [key]), rest, value) : value;
  const entries = Object.entries({ ...(isTree(tree) && tree), [key]: inner }).filter(
    ([, kept]) => kept !== undefined,
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function schemaAt(root: Schema, path: Path): Schema | undefined {
  return path.reduce<Schema | undefined>((schema, key) => schema?.properties?.[key], root);
}

/** The settings under a schema, through objects whose keys are fixed. A map is one setting. */
export function settingsIn(schema: Schema, path: Path = []): Setting[] {
  if (!schema.properties) return [{ path, schema }];
  return Object.entries(schema.properties).flatMap(([key, inner]) => settingsIn(inner, [...path, key]));
}

export function startsWith(path: Path, start: Path): boolean {
  return start.every((key, place) => path[place] === key);
}
