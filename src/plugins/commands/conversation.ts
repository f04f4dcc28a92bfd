import { type Command, type ContextReport, defineTexts, escapeMarkdown, inlineCode } from "nahida-sdk";
import { figure } from "./figures.ts";

const texts = defineTexts({
  en: {
    started: "This is a new conversation.",
    erased: "I have erased this chat's history. Its files are still there.",
    stop: {
      stopped: "Stopped.",
      idle: "I am not working on anything.",
      "not-yours": "That is someone else's request.",
    },
    nothing: "There is nothing to summarise yet.",
    compacted: (before: string, after: string) =>
      `I have summarised this conversation, from about ${before} tokens to ${after}.`,
    noModel: "There is no model yet.",
    total: (used: string, budget: string, model: string) => `About ${used} of ${budget} tokens, on ${model}:`,
    tools: (count: number) => `Tools (${count})`,
    summary: "Summary",
    messages: (count: number) => `Messages (${count})`,
    images: ({ attached, described, degraded }: ContextReport["images"]) =>
      `Images: ${attached} attached now. So far ${described} described, and ${degraded} unavailable.`,
  },
  zh: {
    started: "已开始新的对话。",
    erased: "已清除这个聊天的历史记录，文件仍然保留。",
    stop: { stopped: "已停止。", idle: "现在没有进行中的任务。", "not-yours": "这是别人的请求。" },
    nothing: "还没有可以总结的内容。",
    compacted: (before, after) => `已总结这段对话，从约 ${before} token 缩减到 ${after}。`,
    noModel: "还没有可用的模型。",
    total: (used, budget, model) => `约 ${used} / ${budget} token，模型 ${model}：`,
    tools: (count) => `工具（${count}）`,
    summary: "摘要",
    messages: (count) => `消息（${count}）`,
    images: ({ attached, described, degraded }) =>
      `图片：当前附带 ${attached} 张；累计转述 ${described} 次，不可用 ${degraded} 次。`,
  },
});

const ownChatOnly = { role: "guest", groupRole: "admin", retrySafe: true } as const;

export const newConversation: Command = {
  name: "new",
  menu: true,
  description: { en: "Start a new conversation", zh: "开始新的对话" },
  ...ownChatOnly,
  async run(_, { session, language }) {
    await session.startConversation();
    return texts[language].started;
  },
};

export const reset: Command = {
  name: "reset",
  description: { en: "Erase this chat's history", zh: "清除这个聊天的历史记录" },
  ...ownChatOnly,
  async run(_, { session, language }) {
    await session.eraseHistory();
    return texts[language].erased;
  },
};

export const stop: Command = {
  name: "stop",
  menu: true,
  aliases: ["cancel"],
  description: { en: "Stop what I am doing", zh: "停止当前的任务" },
  role: "guest",
  immediate: true,
  run: async (_, { session, language }) => texts[language].stop[await session.stop()],
};

export const compact: Command = {
  name: "compact",
  description: { en: "Replace the conversation with a summary", zh: "把对话压缩成摘要" },
  ...ownChatOnly,
  timeoutSeconds: 300,
  async run(_, { session, language }) {
    const sizes = await session.compact();
    const text = texts[language];
    return sizes ? text.compacted(figure(sizes.tokensBefore), figure(sizes.tokensAfter)) : text.nothing;
  },
};

export const context: Command = {
  name: "context",
  description: { en: "Show what the prompt holds", zh: "查看提示词的组成" },
  role: "guest",
  immediate: true,
  retrySafe: true,
  async run(_, { session, language }) {
    const text = texts[language];
    const report = await session.context();
    if (!report) return text.noModel;
    const { tools, messages, images } = report;
    const items = [
      ...report.system,
      { name: text.tools(tools.count), tokens: tools.tokens },
      { name: text.summary, tokens: report.summary },
      { name: text.messages(messages.count), tokens: messages.tokens },
    ];
    const used = items.reduce((sum, item) => sum + item.tokens, 0);
    return [
      text.total(figure(used), figure(report.budget), inlineCode(report.model)),
      ...items.map(({ name, tokens }) => `- ${escapeMarkdown(name)}: ${figure(tokens)}`),
      ...(Object.values(images).some(Boolean) ? ["", text.images(images)] : []),
    ].join("\n");
  },
};
