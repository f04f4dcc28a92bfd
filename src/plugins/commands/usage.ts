import { type Cap, type Command, defineTexts, inlineCode, USAGE_GROUPINGS, type UsageLine } from "nahida-sdk";
import { figure } from "./figures.ts";

const MAX_LINES = 15;
const MAX_DAYS = 366;

const texts = defineTexts({
  en: {
    caps: "Today's caps, in counted tokens:",
    scopes: {
      bot: "The bot",
      others: "Guests and members",
      chat: "This chat",
      person: "You",
      job: "This job",
    } satisfies Record<Cap["scope"], string>,
    period: (days: number) => (days === 1 ? "Today (UTC):" : `The last ${days} days (UTC):`),
    nothing: "No model calls.",
    line: ({ calls, input, cached, output, reasoning }: UsageLine) =>
      `${figure(calls)} ${calls === 1 ? "call" : "calls"}, ${figure(input)} in (${figure(cached)} cached), ${figure(output)} out (${figure(reasoning)} reasoning)`,
    cost: (cost: string) => `, cost ${cost}`,
    usage: (form: string) => `Use ${form}.`,
  },
  zh: {
    caps: "今日额度（计入的 token）：",
    scopes: { bot: "机器人", others: "访客和成员", chat: "这个聊天", person: "你", job: "这个任务" },
    period: (days) => (days === 1 ? "今天（UTC）：" : `最近 ${days} 天（UTC）：`),
    nothing: "没有模型调用。",
    line: ({ calls, input, cached, output, reasoning }) =>
      `${figure(calls)} 次调用，输入 ${figure(input)}（缓存 ${figure(cached)}），输出 ${figure(output)}（推理 ${figure(reasoning)}）`,
    cost: (cost) => `，费用 ${cost}`,
    usage: (form) => `用法：${form}。`,
  },
});

export const usage: Command = {
  name: "usage",
  menu: true,
  description: { en: "Show the tokens used and the caps", zh: "查看用量和额度" },
  role: "guest",
  immediate: true,
  retrySafe: true,
  async run(args, { usage, language, prefix, caller, chat }) {
    const text = texts[language];
    const words = args.toLowerCase().split(/\s+/).filter(Boolean);
    const by = USAGE_GROUPINGS.find((grouping) => words.includes(grouping));
    const [count = by === "day" ? "7" : "1", ...rest] = words.filter((word) => word !== by);
    const days = Number(count);
    if (rest.length > 0 || !Number.isInteger(days) || days < 1 || days > MAX_DAYS) {
      return text.usage(inlineCode(`${prefix}usage [${USAGE_GROUPINGS.join("|")}] [1-${MAX_DAYS}]`));
    }

    // What the bot as a whole, or one person, uses elsewhere is not a group's business.
    const isShown = ({ scope }: Cap): boolean =>
      chat.kind === "group" ? scope === "chat" : caller.role === "owner" || scope === "person";
    const caps = (await usage.caps()).filter(isShown);
    const capLines = caps.map(
      ({ scope, used, limit }) => `- ${text.scopes[scope]}: ${figure(used)} / ${figure(limit)}`,
    );
    const lines = (await usage.report(by ?? "model", days)).slice(0, MAX_LINES).map((line) => {
      const cost = line.cost > 0 ? text.cost(line.cost.toFixed(4)) : "";
      return `- ${inlineCode(line.key)}: ${text.line(line)}${cost}`;
    });
    const report = [text.period(days), ...(lines.length > 0 ? lines : [text.nothing])];
    return [...report, ...(caps.length > 0 ? ["", text.caps, ...capLines] : [])].join("\n");
  },
};
