import * as z from "zod";

/** Servers differ in whether they leave a field out or send null. */
export const text = z.string().nullish();

/** A number of tokens. A bad one is not worth losing the answer for. */
export const count = z.number().nonnegative().nullish().catch(undefined);
