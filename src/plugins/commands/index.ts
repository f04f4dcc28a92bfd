import { definePlugin } from "nahida-sdk";
import { approve, deny } from "./approvals.ts";
import { claim, help, start, status, whoami } from "./basics.ts";
import { compact, context, newConversation, reset, stop } from "./conversation.ts";
import { language, timezone } from "./locale.ts";
import { model, reasoning } from "./model.ts";
import { usage } from "./usage.ts";

/** In the order in which `/help` lists them. */
const COMMANDS = [
  ...[help, newConversation, stop, status, model, reasoning, context, compact, usage, reset],
  ...[language, timezone, whoami, approve, deny, start, claim],
];

export default definePlugin({
  id: "commands",
  name: "Commands",
  version: "1.0.0",
  permissions: { services: ["session", "models", "approvals", "usage"] },
  setup(bot) {
    for (const command of COMMANDS) bot.registerCommand(command);
  },
});
