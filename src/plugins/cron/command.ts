import {
  type Command,
  type CommandContext,
  defineTexts,
  escapeMarkdown,
  inlineCode,
  type Job,
  type JobRequest,
  type TaskRecord,
  type TaskStatus,
} from "nahida-sdk";

const MAX_SHOWN = 60;

const texts = defineTexts({
  en: {
    none: "There are no jobs here.",
    noRuns: "Nothing has run yet.",
    heartbeat: "The heartbeat",
    next: (time: string, zone: string) => `next on ${time} (${zone})`,
    paused: "paused",
    set: (id: number, next: string) => `Job ${id} is set: ${next}.`,
    isPaused: (id: number) => `Job ${id} is paused.`,
    resumed: (id: number) => `Job ${id} is resumed.`,
    cancelled: (id: number) => `Job ${id} is cancelled.`,
    statuses: {
      queued: "waiting",
      running: "running",
      done: "done",
      quiet: "nothing to say",
      failed: "failed",
      "timed out": "timed out",
      stopped: "stopped",
      capped: "over a daily cap",
      skipped: "skipped, as the run before went on",
    } satisfies Record<TaskStatus, string>,
    late: (minutes: number) => `${minutes} min late`,
    missed: (count: number) => `${count} more missed`,
    use: "Use:",
    forms: [
      "add in 20m | Tea is ready",
      "add 0 9 * * 1 | Weekly meeting",
      "ask every 1d | Sum up the news",
      "list",
      "runs [ID]",
      "pause|resume|cancel ID",
    ],
  },
  zh: {
    none: "这里没有定时任务。",
    noRuns: "还没有运行记录。",
    heartbeat: "心跳检查",
    next: (time, zone) => `下次运行 ${time}（${zone}）`,
    paused: "已暂停",
    set: (id, next) => `任务 ${id} 已设置，${next}。`,
    isPaused: (id) => `任务 ${id} 已暂停。`,
    resumed: (id) => `任务 ${id} 已恢复。`,
    cancelled: (id) => `任务 ${id} 已取消。`,
    statuses: {
      queued: "排队中",
      running: "运行中",
      done: "完成",
      quiet: "无需通知",
      failed: "失败",
      "timed out": "超时",
      stopped: "已停止",
      capped: "超出今日额度",
      skipped: "上一次尚未结束，已跳过",
    },
    late: (minutes) => `迟了 ${minutes} 分钟`,
    missed: (count) => `另错过 ${count} 次`,
    use: "用法：",
    forms: [
      "add 20分钟后 | 茶泡好了",
      "add 0 9 * * 1 | 周会",
      "ask 每天 | 总结今天的新闻",
      "list",
      "runs [编号]",
      "pause|resume|cancel 编号",
    ],
  },
});

const KINDS = new Map<string, JobRequest["kind"]>([
  ["add", "reminder"],
  ["ask", "prompt"],
]);

function dateOf(at: number, timeZone: string, { language }: CommandContext): string {
  const locale = language === "zh" ? "zh-CN" : "en-GB";
  return new Date(at).toLocaleString(locale, { timeZone, dateStyle: "full", timeStyle: "short" });
}

function nextOf({ next, timeZone, isPaused }: Job, context: CommandContext): string {
  const text = texts[context.language];
  if (next) return text.next(dateOf(next.at, timeZone, context), escapeMarkdown(timeZone));
  return isPaused ? text.paused : text.statuses.running;
}

function jobLine(job: Job, context: CommandContext): string {
  const words = [...job.text.replace(/\s+/g, " ")];
  const label = words.slice(0, MAX_SHOWN).join("") + (words.length > MAX_SHOWN ? "…" : "");
  const name = job.kind === "heartbeat" ? texts[context.language].heartbeat : escapeMarkdown(label);
  return `- ${inlineCode(String(job.id))} ${name}: ${inlineCode(job.when)}, ${nextOf(job, context)}`;
}

function runLine(
  { job, status, dueAt, queuedAt, missed, fault }: TaskRecord,
  context: CommandContext,
): string {
  const text = texts[context.language];
  const late = Math.floor((queuedAt - (dueAt ?? queuedAt)) / 60_000);
  const details = [
    text.statuses[status],
    late > 0 && text.late(late),
    missed > 0 && text.missed(missed),
    fault && escapeMarkdown(fault),
  ];
  return `- ${inlineCode(String(job))} ${dateOf(dueAt ?? queuedAt, context.timeZone, context)}: ${details.filter(Boolean).join(", ")}`;
}

export const cronCommand: Command = {
  name: "cron",
  aliases: ["jobs"],
  description: { en: "Set, list or cancel reminders and jobs", zh: "设置、查看或取消提醒和定时任务" },
  role: "guest",
  immediate: true,
  async run(args, context) {
    const { jobs, prefix } = context;
    const text = texts[context.language];
    const use = [text.use, ...text.forms.map((form) => `- ${inlineCode(`${prefix}cron ${form}`)}`)].join(
      "\n",
    );
    const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args) ?? [];
    const action = word.toLowerCase();
    const id = /^#?\d{1,9}$/.test(rest) ? Number(rest.replace("#", "")) : undefined;

    if (action === "" || action === "list")
      return (await jobs.list()).map((job) => jobLine(job, context)).join("\n") || `${text.none} ${use}`;
    if (action === "runs" && (rest === "" || id !== undefined))
      return (await jobs.runs(id)).map((run) => runLine(run, context)).join("\n") || text.noRuns;
    const kind = KINDS.get(action);
    const [, when, said] = /^([^|｜]+)[|｜](.+)$/s.exec(rest) ?? [];
    if (kind && when && said) {
      const job = await jobs.create({ kind, when: when.trim(), text: said });
      return text.set(job.id, nextOf(job, context));
    }
    if (id === undefined) return use;
    if (action === "pause" || action === "resume") {
      const job = await jobs.change(id, { isPaused: action === "pause" });
      if (job.next) return text.set(id, nextOf(job, context));
      return job.isPaused ? text.isPaused(id) : text.resumed(id);
    }
    if (!["cancel", "delete", "remove"].includes(action)) return use;
    await jobs.cancel(id);
    return text.cancelled(id);
  },
};
