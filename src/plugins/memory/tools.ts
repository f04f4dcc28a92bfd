import { type BotApi, type Fact, InputError } from "nahida-sdk";
import * as z from "zod";

const FOUND = 10;
const NO_SUCH_FACT = "This chat has no fact with that id.";

const common = { role: "guest", retrySafe: true, queue: "memory" } as const;
const time = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()])
  .transform(Date.parse)
  .optional();

function line({ id, at, scope, text }: Fact): string {
  return `${id} (${new Date(at).toISOString().slice(0, 10)}, ${scope}): ${text}`;
}

export function registerTools(bot: BotApi): void {
  bot.registerTool({
    ...common,
    name: "memory_write",
    description:
      "Remember one lasting fact, as a sentence that stands alone. Relevant facts come back to you.",
    input: z.object({
      text: z.string(),
      shared: z.boolean().optional().describe("For every chat, if an owner asks."),
    }),
    needsApproval: ({ shared = false }, { memory }) => shared && memory.sharingNeedsApproval(),
    run: async ({ text, shared }, { memory }) =>
      `Remembered as ${(await memory.write(text, shared ? "shared" : "here")).id}.`,
  });
  bot.registerTool({
    ...common,
    name: "memory_search",
    description: "Search remembered facts by keywords.",
    input: z.object({ query: z.string().max(1000) }),
    run: async ({ query }, { memory }) =>
      (await memory.search(query, FOUND)).map(line).join("\n") || "Nothing matches.",
  });
  bot.registerTool({
    ...common,
    name: "memory_get",
    description: "Read a remembered fact by its id, or with no id the newest.",
    input: z.object({ id: z.int().optional() }),
    rare: true,
    async run({ id }, { memory }) {
      if (id === undefined)
        return (await memory.list(2 * FOUND)).map(line).join("\n") || "Nothing is remembered yet.";
      const fact = await memory.get(id);
      if (!fact) throw new InputError(NO_SUCH_FACT);
      return `${line(fact)} (${fact.source})`;
    },
  });
  bot.registerTool({
    ...common,
    name: "memory_forget",
    description: "Forget a fact by its id.",
    input: z.object({ id: z.int() }),
    rare: true,
    needsApproval: async ({ id }, { memory }) =>
      (await memory.get(id))?.scope === "shared" && memory.sharingNeedsApproval(),
    async run({ id }, { memory }) {
      if ((await memory.forget(id)) === 0) throw new InputError(NO_SUCH_FACT);
      return "Forgotten.";
    },
  });
  bot.registerTool({
    ...common,
    name: "history_search",
    description:
      "Search this chat's past messages by words and time. Times are ISO 8601, and a bare date is UTC.",
    input: z.object({ query: z.string().max(200).default(""), after: time, before: time }),
    rare: true,
    async run({ query, after, before }, { memory }) {
      const { messages, stoppedAt } = await memory.searchHistory({
        words: query.split(/\s+/).filter(Boolean),
        after,
        before,
      });
      const stamp = (at: number): string => new Date(at).toISOString();
      const found = messages.map(({ at, text }) => `${stamp(at)} ${text}`).join("\n\n") || "Nothing matches.";
      return stoppedAt === undefined
        ? found
        : `${found}\n\nFor older ones, search again with before=${stamp(stoppedAt)}.`;
    },
  });
}
