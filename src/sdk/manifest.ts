import * as z from "zod";
import { PluginError } from "./errors.ts";
import { EVENT_NAMES } from "./events.ts";
import type { Permissions } from "./permissions.ts";
import { SERVICE_NAMES } from "./services.ts";

/** The version of the contract between plugins and the bot. */
export const SDK_VERSION = "0.1.0";

/** What a plugin says of itself. It is JSON. */
export interface Manifest {
  /** Lower case letters, digits and `-`. */
  id: string;
  name: string;
  /** Such as `1.2.0`. */
  version: string;
  description?: string;
  /** The versions of the SDK that it works with, as an npm range. Defaults to any. */
  sdk?: string;
  /** The plugins that must be enabled before it, each with an npm range: `{ memory: "^1.0.0" }`. */
  dependencies?: Record<string, string>;
  permissions?: Permissions;
  /** Variables that set config keys, besides `NAHIDA_PLUGIN_<ID>_<KEY>`: `{ apiKey: "WEATHER_KEY" }`. */
  env?: Record<string, string>;
  /** It comes with the bot, and its tools keep their place in the prompt however many others there are. */
  builtIn?: boolean;
}

export const ID_FORM = /^[a-z][a-z0-9-]{0,63}$/;
const PART_OF_SERVICE =
  /^(workspace:(manage|(read|write)(:(chat|shared|instructions))?)|memory:(read|write)|nodes:(manage|call(:[\w.-]+)?))$/;

const id = z.string().regex(ID_FORM, "expected lower case letters, digits and -, with a letter first");
const text = z.string().min(1).max(300);
const variable = z
  .string()
  .regex(/^[A-Z][A-Z0-9_]{0,127}$/, "expected a variable's name, such as WEATHER_KEY")
  .refine((name) => !name.startsWith("NAHIDA_"), "variables that start with NAHIDA_ are the bot's own");
const host = z
  .string()
  .regex(/^(\*\.)?[a-z0-9.-]{1,253}$/, "expected a host name in lower case, with no scheme, port or path");
const scope = z
  .string()
  .refine(
    (name) => SERVICE_NAMES.some((known) => known === name) || PART_OF_SERVICE.test(name),
    `expected one of ${SERVICE_NAMES.join(", ")}, or a part such as memory:read`,
  );
const list = (item: z.ZodType): z.ZodType => z.array(item).max(100).optional();
const rules = (item: z.ZodType): z.ZodType => list(z.union([item, z.strictObject({ config: text })]));

const manifestSchema = z.strictObject({
  id,
  name: z.string().min(1).max(64),
  version: z.string().regex(/^\d+\.\d+\.\d+([-+][\w.+-]{1,64})?$/, "expected a version such as 1.0.0"),
  description: text.optional(),
  sdk: text.optional(),
  dependencies: z.record(id, text).optional(),
  permissions: z
    .strictObject({
      network: rules(host),
      services: list(scope),
      routes: list(id),
      channels: list(id),
      providers: list(id),
      secrets: list(variable),
      events: list(z.enum(EVENT_NAMES)),
      send: rules(text),
      model: z.boolean().optional(),
      storage: z.boolean().optional(),
    })
    .optional(),
  env: z.record(text, variable).optional(),
  builtIn: z.boolean().optional(),
});

/**
 * Throws a `PluginError` that names each fault. The host checks the ranges, against what it has.
 *
 * @example checkManifest(JSON.parse(text))
 */
export function checkManifest(manifest: unknown): asserts manifest is Manifest {
  const faults = manifestSchema.safeParse(manifest).error?.issues ?? [];
  const lines = faults
    .slice(0, 10)
    .map(({ path, message }) => `${path.join(".") || "manifest"}: ${message}.`);
  if (lines.length > 0) throw new PluginError(`Its manifest is wrong. ${lines.join(" ")}`);
}
