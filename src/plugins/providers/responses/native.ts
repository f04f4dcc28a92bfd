import * as z from "zod";

const id = z.string().optional();

export const Slot = z.discriminatedUnion("type", [
  /** Without `encrypted`, the item held the message's reasoning in the clear. */
  z.object({ type: z.literal("reasoning"), id: z.string(), encrypted: z.string().optional() }),
  z.object({
    type: z.literal("text"),
    from: z.number(),
    id,
    phase: z.enum(["commentary", "final_answer"]).optional(),
  }),
  z.object({ type: z.literal("call"), id }),
]);
export type Slot = z.infer<typeof Slot>;

export const ResponsesNative = z.array(Slot);
