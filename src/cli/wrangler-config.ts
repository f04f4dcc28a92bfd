import { join } from "node:path";
import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { readTextFile } from "../node/text-file.ts";
import { SettingsError } from "../sdk/errors.ts";
import { PACKAGE_ROOT } from "./project.ts";

const bindings = z.array(z.object({ binding: z.string() })).default([]);

/** The part of wrangler.toml that a local run and a deploy follow. Loading wrangler to read it would double the start. */
const schema = z.object({
  name: z.string().default("nahida"),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()).default([]),
  vars: z.record(z.string(), z.json()).default({}),
  triggers: z.object({ crons: z.array(z.string()).default([]) }).prefault({}),
  routes: z
    .array(z.string().or(z.object({ pattern: z.string(), custom_domain: z.boolean().optional() })))
    .default([]),
  d1_databases: bindings,
  r2_buckets: bindings,
  durable_objects: z
    .object({ bindings: z.array(z.object({ name: z.string(), class_name: z.string() })).default([]) })
    .prefault({}),
});

export type WranglerConfig = z.infer<typeof schema>;

export function readWranglerText(path: string): string {
  const text = readTextFile(path);
  if (text !== undefined) return text;
  throw new SettingsError(`There is no ${path}.`, {
    fix: "Run this in the bot's folder, or make one with `nahida init`.",
  });
}

export function readWranglerConfig(path = join(PACKAGE_ROOT, "wrangler.toml")): WranglerConfig {
  return parseWranglerConfig(path, readWranglerText(path));
}

export function parseWranglerConfig(path: string, text: string): WranglerConfig {
  try {
    return schema.parse(parse(text));
  } catch (error) {
    if (error instanceof z.ZodError) throw new SettingsError(`${path}:\n${z.prettifyError(error)}`);
    if (!(error instanceof TomlError)) throw error;
    throw new SettingsError(`${path}:${error.line}:${error.column}: ${error.message.split("\n")[0]}`);
  }
}
