import * as z from "zod";
import { excerpt, failure, parseJson } from "./failure.ts";

/** Servers differ in whether they leave a field out or send null. */
export const text = z.string().nullish();

/** A number of tokens. A bad one is not worth losing the answer for. */
export const count = z.number().nonnegative().nullish().catch(undefined);

/** How MiniMax reports a failure inside an answer. */
export const baseResponse = z.object({ status_code: z.number().nullish(), status_msg: text }).nullish();

/** The error for a body, or the JSON text of an event, that is not in the protocol's form. */
export function unexpected(value: unknown): Error {
  const words = excerpt(typeof value === "string" ? value : JSON.stringify(value));
  return failure("malformed", `The provider's answer is not in the expected form: ${words}`);
}

export function expect<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(typeof value === "string" ? parseJson(value) : value);
  if (result.success) return result.data;
  throw unexpected(value);
}
