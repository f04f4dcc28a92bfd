import * as z from "zod";
import { defineRoute } from "../route.ts";
import { tree } from "../shapes.ts";

const common = {
  model: z.string().nullable(),
  problems: z.array(z.string()).describe("What is wrong but does not stop the bot."),
};

export const readStatus = defineRoute({
  method: "get",
  path: "/status",
  summary: "What the bot has, whether it has an owner, and what is wrong with it",
  output: z.object({ version: z.string(), channels: z.array(z.string()), claimed: z.boolean(), ...common }),
});

export const setUp = defineRoute({
  method: "post",
  path: "/setup",
  summary: "Register the webhooks and, while the bot has no owner, make a new claim code",
  input: z.strictObject({
    settings: tree.optional().describe("Saved first, as by PATCH /settings."),
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The bot's public address, if it is not this one."),
    registerWebhooks: z.boolean().default(true),
  }),
  output: z.object({
    claimCode: z.string().nullable(),
    channels: z.array(
      z.object({
        id: z.string(),
        account: z.string().optional(),
        claimLink: z.string().optional(),
        webhook: z.string().optional(),
        error: z.string().optional(),
      }),
    ),
    ...common,
  }),
});

export const pollChannel = defineRoute({
  method: "post",
  path: "/channels/:id/poll",
  summary: "Wait for a channel's events and receive them, for a bot with no public address",
  input: z.strictObject({ cursor: z.string().max(200).optional() }),
  output: z.discriminatedUnion("status", [
    z.object({ status: z.literal("polled"), cursor: z.string().optional() }),
    z.object({ status: z.literal("off"), reason: z.string() }),
  ]),
});
