type Schema = Record<string, unknown>;

const KEPT = ["description", "required", "minimum", "maximum", "minItems", "maxItems", "pattern"];

const isSchema = (value: unknown): value is Schema => typeof value === "object" && value !== null;

/**
 * A JSON Schema cut down to the keywords of Gemini's function declarations, which refuse any other. It only
 * guides the model: the tool's own schema still checks the call.
 */
export function plainSchema(schema: unknown): Schema {
  if (!isSchema(schema)) return {};
  const plain = Object.fromEntries(Object.entries(schema).filter(([keyword]) => KEPT.includes(keyword)));
  plain.type = [schema.type].flat().find((type) => type !== "null");

  const values = "const" in schema ? [schema.const] : schema.enum;
  if (Array.isArray(values) && values.every((value) => typeof value === "string")) plain.enum = values;

  const options = schema.anyOf ?? schema.oneOf;
  if (Array.isArray(options)) {
    plain.anyOf = options.filter((option) => option?.type !== "null").map(plainSchema);
  }
  if (plain.type === "array") plain.items = plainSchema(schema.items);
  if (isSchema(schema.properties)) {
    const properties = Object.entries(schema.properties).map(([name, value]) => [name, plainSchema(value)]);
    plain.properties = Object.fromEntries(properties);
  }
  return plain;
}
