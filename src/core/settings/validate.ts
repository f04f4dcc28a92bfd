import { SettingsError } from "nahida-sdk";
import type * as z from "zod";
import { nearest } from "../nearest.ts";
import { childOf, fieldsOf } from "./shape.ts";

const MAX_FAULTS = 10;

/** Says where the value at a path came from, such as a variable's name. */
export type SourceOf = (path: PropertyKey[]) => string | undefined;

function unknownKey(schema: z.ZodType, parent: PropertyKey[], key: string): string {
  const container = parent.reduce<z.core.$ZodType | undefined>((at, step) => at && childOf(at, step), schema);
  const known = Object.keys(container ? fieldsOf(container) : {});
  const meant = nearest(key, known);
  return `there is no such setting. ${meant ? `Did you mean ${meant}?` : `The keys here are: ${known.join(", ")}.`}`;
}

/** Parses settings, or throws a `SettingsError` that names each bad key, its source and the likely fix. */
export function validate<Value>(schema: z.ZodType<Value>, value: unknown, sourceOf: SourceOf): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;

  const line = (path: PropertyKey[], fault: string): string => {
    const source = sourceOf(path);
    return `${path.join(".")}${source ? ` (from ${source})` : ""}: ${fault}`;
  };
  const faults = parsed.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys
          .slice(0, MAX_FAULTS)
          .map((key) => line([...issue.path, key], unknownKey(schema, issue.path, key)))
      : [line(issue.path, issue.message)],
  );
  throw new SettingsError(`Bad settings.\n${faults.slice(0, MAX_FAULTS).join("\n")}`);
}
