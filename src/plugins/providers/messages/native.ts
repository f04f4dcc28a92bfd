import * as z from "zod";

export const Thinking = z.object({
  type: z.literal("reasoning"),
  /** The block's text, as a range of the message's reasoning. */
  from: z.number(),
  to: z.number(),
  signature: z.string(),
});
export type Thinking = z.infer<typeof Thinking>;

export const Slot = z.union([
  Thinking,
  z.object({ type: z.literal("reasoning"), redacted: z.string() }),
  z.object({ type: z.literal("text"), from: z.number() }),
  z.object({ type: z.literal("call") }),
]);
export type Slot = z.infer<typeof Slot>;

export const MessagesNative = z.object({
  /** The length of the reasoning, which shows whether it is still whole. */
  chars: z.number(),
  slots: z.array(Slot),
});
export type MessagesNative = z.infer<typeof MessagesNative>;
