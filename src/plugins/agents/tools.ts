import type { BotApi } from "nahida-sdk";
import * as z from "zod";

const LONGEST_WAIT = 120;

const common = { role: "member", rare: true, retrySafe: true, inherited: "never" } as const;
/** So that a yield comes after the spawns that the model wrote before it. */
const inTurn = { ...common, queue: "agents" };

const id = z.int().min(1);
const names = z.array(z.string()).max(100).optional();

export function registerAgentTools(bot: BotApi): void {
  bot.registerTool({
    ...inTurn,
    name: "agent_spawn",
    description:
      "Give a long task to a sub-agent that works in parallel. It returns at once, and the result comes later in a note.",
    input: z.object({
      task: z
        .string()
        .describe("All that it needs to know. By default it sees nothing of this conversation."),
      instructions: z.string().optional().describe("How it should work or answer."),
      context: z
        .enum(["isolated", "fork"])
        .default("isolated")
        .describe("With fork it is shown the end of this conversation."),
      model: z.string().optional(),
      tools: names.describe(
        "The only tools that it gets. An owner's tools, such as exec, go only to one that names them.",
      ),
      without_tools: names,
      timeout_seconds: z.number().optional(),
    }),
    async run(
      { without_tools: withoutTools, timeout_seconds: timeoutSeconds, ...request },
      { agents, callId },
    ) {
      const agent = await agents.spawn({ ...request, withoutTools, timeoutSeconds }, callId);
      return `Sub-agent ${agent.id} has started. Go on, or call agent_yield to wait for it.`;
    },
  });
  bot.registerTool({
    ...inTurn,
    name: "agent_yield",
    description:
      "End this turn until sub-agents finish. What you say beside the call is sent. Their results start your next turn.",
    input: z.object({
      ids: z.array(id).max(100).optional().describe("Defaults to all of yours."),
      until: z.enum(["all", "any"]).default("all"),
      timeout_seconds: z
        .number()
        .min(1)
        .max(86_400)
        .optional()
        .describe("Go on after this long. They are not stopped."),
    }),
    async run({ ids, until, timeout_seconds: seconds }, { agents }) {
      const running = await agents.yield({ ids, all: until === "all", seconds });
      return running.length > 0
        ? `Waiting for ${until} of ${running.join(", ")}.`
        : "There is nothing to wait for. Any new results follow.";
    },
  });
  bot.registerTool({
    ...common,
    name: "agent_wait",
    description: "Wait briefly for a sub-agent's result. If it takes longer, it goes on.",
    input: z.object({ id, timeout_seconds: z.number().min(0).max(LONGEST_WAIT).default(30) }),
    timeoutSeconds: LONGEST_WAIT + 10,
    async run({ id, timeout_seconds: seconds }, { agents, callId }) {
      const { status } = await agents.wait(id, seconds);
      if (status === "running") return `Sub-agent ${id} is still running.`;
      if (status === "stopped") return `Sub-agent ${id} was stopped.`;
      return (
        (await agents.takeResult(id, callId)) ??
        `Sub-agent ${id} has ended as ${status}, and you have been given its result.`
      );
    },
  });
  bot.registerTool({
    ...common,
    name: "agent_list",
    description: "List this chat's sub-agents.",
    input: z.object({}),
    run: async (_, { agents }) =>
      (await agents.list())
        .map(({ id, status, label }) => `${id}: ${status}, ${JSON.stringify(label)}`)
        .join("\n") || "There are no sub-agents.",
  });
  bot.registerTool({
    ...inTurn,
    name: "agent_stop",
    description: "Stop a sub-agent.",
    input: z.object({ id }),
    run: async ({ id }, { agents }) =>
      `Sub-agent ${id} ${(await agents.stop(id)) > 0 ? "is stopped" : "had ended already"}.`,
  });
}
