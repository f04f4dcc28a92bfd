import * as z from "zod";

/** One of OpenRouter's `reasoning_details`. Fields that we do not know go back unchanged too. */
export const Detail = z.looseObject({
  type: z.string().nullish(),
  index: z.number().nullish(),
  text: z.string().nullish(),
  summary: z.string().nullish(),
});
export type Detail = z.infer<typeof Detail>;

export const ChatNative = z.object({
  /** The reasoning came as `reasoning_content`, from a server that we know nothing else about. */
  echo: z.literal(true).optional(),
  /** Gemini's thought signatures, by the position of the call. */
  signatures: z.array(z.string().nullable()).optional(),
  details: z.array(Detail).optional(),
  /** The detail whose `text` is left out because it equals the message's reasoning, and its length. */
  shared: z.object({ at: z.number(), chars: z.number() }).optional(),
});
export type ChatNative = z.infer<typeof ChatNative>;

export function packDetails(details: Detail[], reasoning: string): ChatNative {
  const at = reasoning ? details.findIndex((detail) => detail.text === reasoning) : -1;
  if (at < 0) return { details };
  return { details: details.with(at, { ...details[at], text: "" }), shared: { at, chars: reasoning.length } };
}

/** Undefined if the reasoning that the details were signed with is no longer whole. */
export function unpackDetails({ details, shared }: ChatNative, reasoning = ""): Detail[] | undefined {
  if (!shared) return details;
  if (reasoning.length !== shared.chars) return undefined;
  return details?.map((detail, at) => (at === shared.at ? { ...detail, text: reasoning } : detail));
}
