import * as z from "zod";

const MAX_PAGE = 200;

export const time = z.number().describe("Milliseconds since 1970.");
export const tree = z.record(z.string(), z.unknown());
export const done = z.object({ done: z.literal(true) });
export const DONE = { done: true } as const;

/** The one shape of every failure. */
export const failure = z.object({
  error: z.object({ code: z.string(), message: z.string(), fix: z.string().optional() }),
});

/** A whole number in a query. */
export function whole(least = 0, most = Number.MAX_SAFE_INTEGER): z.ZodCoercedNumber<number> {
  return z.coerce.number<number>().int().min(least).max(most);
}

/** The input of every list, to be spread into its own. */
export const paging = {
  cursor: z.string().max(1000).optional().describe("The `next` of the page before."),
  limit: whole(1, MAX_PAGE).default(50),
};

export interface Paging {
  cursor?: string;
  limit: number;
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** The output of every list. */
export function page<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next: z.string().nullable().describe("Null on the last page.") });
}

export const space = z
  .string()
  .max(300)
  .regex(/^(shared|(person|group):[^\s:]+:\S+)$/, "expected shared, person:<identity> or group:<chat>")
  .default("shared")
  .describe("`shared`, `person:<identity>` or `group:<chat>`.");

export const tokens = {
  input: z.number(),
  output: z.number(),
  cached: z.number(),
  cacheWrite: z.number(),
  reasoning: z.number(),
};
