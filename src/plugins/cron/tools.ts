import type { BotApi, Job, TaskRecord } from "nahida-sdk";
import * as z from "zod";

const common = { role: "guest", queue: "cron", inherited: "never" } as const;
const rare = { ...common, rare: true, retrySafe: true };

const id = z.int().min(0);
const when = z
  .string()
  .describe('"in 20m", "09:00", "2030-03-01 09:00", "every 2h" or cron, as "0 9 * * 1".');
const timeZone = z.string().optional().describe("IANA name, if not the chat's.");

function line({ id, kind, when, timeZone, isPaused, next }: Job): string {
  const state = next ? `next at ${next.local}` : isPaused ? "paused" : "with no next time set";
  return `Job ${id} (${kind}, ${when}), ${state}, in the zone ${timeZone}`;
}

function runLine({ job, status, dueAt, queuedAt, missed, fault }: TaskRecord): string {
  const late = Math.round((queuedAt - (dueAt ?? queuedAt)) / 1000);
  const details = [late > 0 && `${late} s late`, missed > 0 && `${missed} more missed`, fault];
  return [`Job ${job}, due ${new Date(dueAt ?? queuedAt).toISOString()}: ${status}`, ...details]
    .filter(Boolean)
    .join(", ");
}

export function registerTools(bot: BotApi): void {
  bot.registerTool({
    ...common,
    name: "cron_create",
    description:
      "Schedule a reminder or a job for this chat. Tell the person the date, weekday and zone that it returns.",
    input: z.object({
      when,
      text: z.string(),
      kind: z
        .enum(["reminder", "prompt"])
        .default("reminder")
        .describe("A reminder is sent as it is. A prompt is run by a model that sees nothing else."),
      time_zone: timeZone,
      model: z.string().optional(),
      tools: z
        .array(z.string())
        .max(100)
        .optional()
        .describe("Only these, such as exec. Omit for the usual."),
    }),
    run: async ({ time_zone: timeZone, ...request }, { jobs }) =>
      `${line(await jobs.create({ ...request, timeZone }))}.`,
  });
  bot.registerTool({
    ...rare,
    name: "cron_list",
    description: "List this chat's jobs.",
    input: z.object({}),
    run: async (_, { jobs }) =>
      (await jobs.list())
        .map((job) => `${line(job)}, by ${job.by}: ${JSON.stringify(job.text)}`)
        .join("\n") || "There are no jobs.",
  });
  bot.registerTool({
    ...rare,
    name: "cron_update",
    description: "Change, pause or resume a job.",
    input: z.object({
      id,
      when: when.optional(),
      text: z.string().optional(),
      time_zone: timeZone,
      paused: z.boolean().optional(),
    }),
    run: async ({ id, time_zone: timeZone, paused: isPaused, ...change }, { jobs }) =>
      `${line(await jobs.change(id, { ...change, timeZone, isPaused }))}.`,
  });
  bot.registerTool({
    ...rare,
    name: "cron_cancel",
    description: "Cancel a job.",
    input: z.object({ id }),
    async run({ id }, { jobs }) {
      await jobs.cancel(id);
      return `Job ${id} is cancelled.`;
    },
  });
  bot.registerTool({
    ...rare,
    name: "cron_runs",
    description: "Show how jobs last ran.",
    input: z.object({ id: id.optional() }),
    run: async ({ id }, { jobs }) => (await jobs.runs(id)).map(runLine).join("\n") || "Nothing has run yet.",
  });
}
