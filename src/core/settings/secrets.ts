import type * as z from "zod";
import { orphansIn, withoutConfigs } from "./plugin-configs.ts";
import { isSecret, isTree, mapKnown, type Tree } from "./shape.ts";

/** What the API shows in place of a secret. */
export const SECRET_PLACEHOLDER = "********";

export function secretValues(schema: z.ZodType, settings: unknown): string[] {
  const values: string[] = [];
  mapKnown(schema, settings, (part, value) => {
    // The key of a header such as `Bearer KEY` may be quoted without its scheme.
    if (typeof value === "string" && isSecret(part)) values.push(value, value.replace(/^\w+ +/, ""));
    return value;
  });
  return values;
}

export function maskSecrets(schema: z.ZodType, settings: unknown): Tree {
  // Nothing says any more which keys of a plugin that is gone are secret.
  const known = isTree(settings) ? withoutConfigs(settings, orphansIn(schema, settings)) : settings;
  const masked = mapKnown(schema, known, (part, value) => (isSecret(part) ? SECRET_PLACEHOLDER : value));
  return isTree(masked) ? masked : {};
}

/** Leaves out the placeholders of settings that were read and sent back, so that those secrets stay. */
export function dropPlaceholders(schema: z.ZodType, patch: Tree): Tree {
  const kept = mapKnown(schema, patch, (_, value) => (value === SECRET_PLACEHOLDER ? undefined : value));
  return isTree(kept) ? kept : {};
}
