import { definePlugin } from "nahida-sdk";
import { approve, deny } from "./approvals.ts";
import { claim, help, start, status, whoami } from "./basics.ts";
import { compact, context, newConversation, reset, stop } from "./conversation.ts";
import { erase } from "./erase.ts";
import { ask, group } from "./group.ts";
import { language, timezone } from "./locale.ts";
import { model, reasoning } from "./model.ts";
import { ban, link, people, role, unban, unlink } from "./people.ts";
import { plugins } from "./plugins.ts";
import { usage } from "./usage.ts";

/** In the order in which `/help` lists them. */
const COMMANDS = [
  ...[help, ask, newConversation, stop, status, model, reasoning, context, compact, usage, reset],
  ...[
    language,
    timezone,
    whoami,
    link,
    unlink,
    erase,
    group,
    approve,
    deny,
    people,
    role,
    ban,
    unban,
    plugins,
    start,
    claim,
  ],
];

export default definePlugin({
  id: "commands",
  name: "Commands",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["session", "models", "approvals", "usage", "group", "people", "plugins"] },
  setup(bot) {
    for (const command of COMMANDS) bot.registerCommand(command);
  },
});
