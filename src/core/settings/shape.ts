import * as z from "zod";

type Schema = z.core.$ZodType;
export type Tree = Record<string, unknown>;

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function wrapped(schema: Schema): Schema | undefined {
  if (schema instanceof z.ZodPipe) return schema.in;
  const isWrapper =
    schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return isWrapper ? schema.unwrap() : undefined;
}

/** The schema under any defaults, optionals and transforms. */
export function bare(schema: Schema): Schema {
  const inner = wrapped(schema);
  return inner ? bare(inner) : schema;
}

export function isSecret(schema: Schema): boolean {
  const inner = wrapped(schema);
  return z.globalRegistry.get(schema)?.writeOnly === true || (inner !== undefined && isSecret(inner));
}

/** The fixed keys of an object schema, with their schemas. Empty for any other schema. */
export function fieldsOf(schema: Schema): Record<string, Schema> {
  const inner = bare(schema);
  return inner instanceof z.ZodObject ? inner.shape : {};
}

export function childOf(schema: Schema, key: PropertyKey): Schema | undefined {
  const inner = bare(schema);
  if (inner instanceof z.ZodRecord) return inner.valueType;
  if (inner instanceof z.ZodArray) return inner.element;
  const fields = fieldsOf(inner);
  return typeof key === "string" && Object.hasOwn(fields, key) ? fields[key] : undefined;
}

/** Every setting that has a fixed path. A record counts as one setting. */
export function fixedSettings(schema: Schema, path: string[] = []): { path: string[]; schema: Schema }[] {
  if (!(bare(schema) instanceof z.ZodObject)) return [{ path, schema }];
  return Object.entries(fieldsOf(schema)).flatMap(([key, field]) => fixedSettings(field, [...path, key]));
}

/**
 * Copies `value`, passing each part that the schema knows through `visit`, parents first. A part for which
 * it returns `undefined` is left out.
 */
export function mapKnown(
  schema: Schema,
  value: unknown,
  visit: (schema: Schema, value: unknown) => unknown,
): unknown {
  const visited = visit(schema, value);
  const mapChild = (key: PropertyKey, child: unknown): unknown => {
    const childSchema = childOf(schema, key);
    return childSchema ? mapKnown(childSchema, child, visit) : child;
  };
  if (Array.isArray(visited)) {
    return visited.map((item, index) => mapChild(index, item)).filter((item) => item !== undefined);
  }
  if (!isTree(visited)) return visited;
  const entries = Object.entries(visited).map(([key, child]) => [key, mapChild(key, child)]);
  return Object.fromEntries(entries.filter(([, child]) => child !== undefined));
}
