import { join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { explain, SettingsError } from "../sdk/errors.ts";
import type { Capability } from "./capability.ts";
import { deadRuleOf, type Policy, policySchema } from "./policy.ts";
import { type RelaySettings, relaysSchema } from "./relays/settings.ts";
import { readTextFile } from "./text-file.ts";

/** A capability as this machine's owner has set it up. */
export interface Offer {
  capability: Capability;
  settings: unknown;
  policy: Policy;
}

/** A heading with nothing under it reads as null. */
function withoutNulls(_key: unknown, value: unknown): unknown {
  return value ?? undefined;
}

function readYaml(path: string): unknown {
  const text = readTextFile(path) ?? "";
  try {
    return parse(text, withoutNulls) ?? {};
  } catch (error) {
    throw new SettingsError(`${path} is not valid YAML. ${explain(error)}`);
  }
}

function checked<Value>(path: string, schema: z.ZodType<Value>, value: unknown, where = ""): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new SettingsError(`${path} is wrong${where}.\n${z.prettifyError(parsed.error)}`);
}

/** Reads the `relays` of node.yaml. */
export function readRelays(home: string): Map<string, RelaySettings> {
  const path = join(home, "node.yaml");
  return new Map(Object.entries(checked(path, z.object({ relays: relaysSchema }), readYaml(path)).relays));
}

/** Reads node.yaml: a section for each capability, with its `policy` beside its own settings. */
export function readOffers(home: string, capabilities: Capability[]): Map<string, Offer> {
  const path = join(home, "node.yaml");
  if (readTextFile(join(home, "node.yml")) !== undefined) {
    throw new SettingsError(`${join(home, "node.yml")} would be ignored.`, { fix: `Name it ${path}.` });
  }
  const section = z.looseObject({ policy: policySchema.prefault({}) }).optional();
  const names = [...capabilities.map(({ name }) => name), "relays"];
  const file = z.strictObject(Object.fromEntries(names.map((name) => [name, section])));
  const sections = checked(path, file, readYaml(path));
  const offers = new Map<string, Offer>();
  for (const capability of capabilities) {
    const { policy = policySchema.parse({}), ...own } = sections[capability.name] ?? {};
    const settings = checked(path, capability.settings, own, ` under ${capability.name}`);
    const dead = deadRuleOf(policy, capability);
    if (dead) {
      throw new SettingsError(
        `${path}: the rule [${dead.join(", ")}] under ${capability.name} matches no call.`,
        {
          fix: `Start it with one of: ${capability.actions?.join(", ")}.`,
        },
      );
    }
    if (capability.isOffered?.(settings) ?? true)
      offers.set(capability.name, { capability, settings, policy });
  }
  return offers;
}
