// A notifier: another system posts an alert to /webhooks/notifier, and the bot passes it on to a chat.
import { definePlugin, escapeMarkdown, InputError } from "nahida-sdk";
import * as z from "zod";

const alertSchema = z.object({
  /** An alert that is posted again with the same id is sent once. */
  id: z.string().min(1).max(100).optional(),
  title: z.string().trim().min(1).max(200),
  text: z.string().max(2000).default(""),
});

function readAlert(body: string): z.infer<typeof alertSchema> {
  try {
    return alertSchema.parse(JSON.parse(body));
  } catch (error) {
    throw new InputError(error instanceof z.ZodError ? z.prettifyError(error) : "The body is not JSON.");
  }
}

export default definePlugin({
  id: "notifier",
  name: "Notifier",
  version: "1.0.0",
  sdk: "^0.1.0",
  permissions: { routes: ["notifier"], secrets: ["NOTIFIER_TOKEN"], send: [{ config: "to" }] },
  config: z.object({ to: z.string().default("owners").describe("owners, an identity or a session's id.") }),
  setup(bot) {
    bot.registerWebhook({
      path: "notifier",
      auth: { variable: "NOTIFIER_TOKEN" },
      perMinute: 30,
      async handle(body, { config, send }) {
        const { id, title, text } = readAlert(body);
        await send(config.to, `**${escapeMarkdown(title)}**\n\n${escapeMarkdown(text)}`, { key: id });
      },
    });
  },
});
