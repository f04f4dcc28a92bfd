import type { BotApi } from "nahida-sdk";
import * as z from "zod";

const common = { role: "member", rare: true, retrySafe: true, inherited: "if named" } as const;

const session = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .describe("A session's id. A sub-agent's is <this session>/<its number>.");

const timeOf = (at: number): string => `${new Date(at).toISOString().slice(0, 16)}Z`;

export function registerSessionTools(bot: BotApi): void {
  bot.registerTool({
    ...common,
    name: "sessions_list",
    description: "List the chats within your reach.",
    input: z.object({}),
    run: async (_, { sessions }) =>
      (await sessions.list())
        .map(
          ({ id, kind, name, activeAt }) =>
            `${id}: ${kind}${name && ` with "${name}"`}, active around ${timeOf(activeAt)}`,
        )
        .join("\n") || "There are none.",
  });
  bot.registerTool({
    ...common,
    name: "sessions_history",
    description: "Read another session's last messages.",
    input: z.object({ session, limit: z.int().min(1).max(50).default(20) }),
    needsApproval: ({ session }, { sessions }) => sessions.needsApproval(session, "read"),
    run: async ({ session, limit }, { sessions }) =>
      (await sessions.history(session, limit)).messages
        .map(({ at, from, text }) => `${timeOf(at)} ${from}: ${text}`)
        .join("\n\n") || "It has no messages.",
  });
  bot.registerTool({
    ...common,
    name: "sessions_send",
    description:
      "Tell another session's agent something. It is marked as yours, and no answer comes back here.",
    input: z.object({
      session,
      text: z.string(),
      mode: z
        .enum(["record_only", "enqueue"])
        .default("record_only")
        .describe(
          "With record_only it reads it at its next turn. With enqueue it runs now, and answers in its own chat.",
        ),
    }),
    inherited: "never",
    needsApproval: ({ session }, { sessions }) => sessions.needsApproval(session, "send"),
    async run({ session: to, ...message }, { sessions, callId }) {
      await sessions.send({ to, ...message }, callId);
      return `${to} has it.`;
    },
  });
  bot.registerTool({
    ...common,
    name: "session_status",
    description: "Show what a session is doing.",
    input: z.object({ session: session.optional() }),
    needsApproval: ({ session }, { sessions }) =>
      session !== undefined && sessions.needsApproval(session, "read"),
    run: ({ session }, { sessions }) => sessions.status(session),
  });
}
