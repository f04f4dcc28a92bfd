import * as z from "zod";

export const MAX_WAIT_SECONDS = 600;

export const config = z.strictObject({
  url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Where a machine reaches the bot, for `/nodes pair`. Defaults to where it was last set up."),
  waitSeconds: z
    .number()
    .positive()
    .max(MAX_WAIT_SECONDS)
    .default(120)
    .describe("How long a run waits for a command. A longer one goes on in the background."),
});

export type Config = z.infer<typeof config>;
