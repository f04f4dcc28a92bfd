import { type Agent, type Command, defineTexts, escapeMarkdown, inlineCode, type Language } from "nahida-sdk";

/** Messages wait meanwhile. */
const WAIT_SECONDS = 20;

const texts = defineTexts({
  en: {
    none: "There are no sub-agents here.",
    running: (seconds: number) => `running for ${seconds} s`,
    endings: {
      done: "done",
      quiet: "done, with nothing to report",
      failed: "failed",
      "timed out": "timed out",
      stopped: "stopped",
      capped: "over a daily cap",
      skipped: "skipped",
    },
    stopped: (count: number) => (count === 0 ? "Nothing was running." : `Sub-agents stopped: ${count}.`),
    use: (form: string) => `Use ${form}.`,
  },
  zh: {
    none: "这里没有子代理。",
    running: (seconds) => `已运行 ${seconds} 秒`,
    endings: {
      done: "完成",
      quiet: "完成，无需汇报",
      failed: "失败",
      "timed out": "超时",
      stopped: "已停止",
      capped: "超出今日额度",
      skipped: "已跳过",
    },
    stopped: (count) => (count === 0 ? "没有正在运行的子代理。" : `已停止 ${count} 个子代理。`),
    use: (form) => `用法：${form}。`,
  },
});

const common = { role: "member", immediate: true, retrySafe: true } as const;

function line({ id, label, status, spawnedAt }: Agent, language: Language): string {
  const text = texts[language];
  const state =
    status === "running" ? text.running(Math.round((Date.now() - spawnedAt) / 1000)) : text.endings[status];
  return `${inlineCode(String(id))} ${escapeMarkdown(label)}: ${state}`;
}

function idIn(args: string): number | undefined {
  return /^#?\d{1,9}$/.test(args) ? Number(args.replace("#", "")) : undefined;
}

export const agents: Command = {
  name: "agents",
  description: { en: "List the sub-agents", zh: "列出子代理" },
  ...common,
  run: async (_, { agents, language }) =>
    (await agents.list()).map((agent) => `- ${line(agent, language)}`).join("\n") || texts[language].none,
};

export const agentStop: Command = {
  name: "agent_stop",
  description: { en: "Stop a sub-agent", zh: "停止子代理" },
  ...common,
  async run(args, { agents, language, prefix }) {
    const text = texts[language];
    const id = args.toLowerCase() === "all" ? "all" : idIn(args);
    return id === undefined
      ? text.use(inlineCode(`${prefix}agent_stop ID|all`))
      : text.stopped(await agents.stop(id));
  },
};

export const agentWait: Command = {
  name: "agent_wait",
  description: { en: "Wait a moment for a sub-agent", zh: "稍等子代理结束" },
  ...common,
  // Or /stop would wait behind it.
  immediate: false,
  async run(args, { agents, language, prefix }) {
    const id = idIn(args);
    if (id === undefined) return texts[language].use(inlineCode(`${prefix}agent_wait ID`));
    return line(await agents.wait(id, WAIT_SECONDS), language);
  },
};
