import type { BotApi } from "nahida-sdk";
import * as z from "zod";

const PATH = "PLAN.md";
const MARKS = { pending: " ", in_progress: "~", done: "x" };

const step = z.object({
  text: z.string().trim().min(1).max(300),
  status: z.enum(["pending", "in_progress", "done"]).default("pending"),
});

/** The plan is a workspace file, so it outlasts a cut or a new conversation, and people can ask for it. */
export function registerPlan(bot: BotApi): void {
  bot.registerTool({
    name: "plan",
    description:
      "Keep a checklist for a task of many steps. Give every step to replace it, or none to read it.",
    input: z.object({ steps: z.array(step).max(50).optional() }),
    role: "guest",
    rare: true,
    retrySafe: true,
    queue: "workspace",
    async run({ steps }, { workspace }) {
      const lines = steps?.map(({ text, status }) => `- [${MARKS[status]}] ${text.replace(/\s+/g, " ")}\n`);
      const content = lines?.join("");
      if (content !== undefined) await workspace.write(PATH, content);
      return (content ?? (await workspace.read(PATH))) || "There is no plan.";
    },
  });
}
