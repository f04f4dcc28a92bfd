import { type Command, defineTexts, inlineCode, type Language } from "nahida-sdk";

const NAMES = new Map<string, Language | null>([
  ...["en", "english", "英文", "英语"].map((name) => [name, "en"] as const),
  ...["zh", "zh-cn", "cn", "chinese", "中文"].map((name) => [name, "zh"] as const),
  ["reset", null],
]);

const texts = defineTexts({
  en: {
    language: "My own messages here are in English.",
    followsApp: "My own messages here follow each person's app again.",
    timeZone: (zone: string) => `This chat's time zone is ${zone}.`,
    zoneReset: "This chat uses the bot's time zone again.",
    change: (example: string) => `To change it: ${example}`,
  },
  zh: {
    language: "我在这里的提示消息使用中文。",
    followsApp: "我在这里的提示消息已恢复为跟随每个人的客户端语言。",
    timeZone: (zone) => `这个聊天的时区是 ${zone}。`,
    zoneReset: "这个聊天已恢复使用机器人的时区。",
    change: (example) => `修改方法：${example}`,
  },
});

const ownChatOnly = { role: "guest", groupRole: "admin", immediate: true, retrySafe: true } as const;

export const language: Command = {
  name: "language",
  aliases: ["lang"],
  description: { en: "Choose the language of my own messages", zh: "选择提示消息的语言" },
  ...ownChatOnly,
  async run(args, context) {
    const text = texts[context.language];
    const chosen = NAMES.get(args.toLowerCase());
    if (chosen === undefined)
      return `${text.language} ${text.change(inlineCode(`${context.prefix}language en|zh|reset`))}`;
    await context.session.choose({ language: chosen });
    return chosen ? texts[chosen].language : text.followsApp;
  },
};

export const timezone: Command = {
  name: "timezone",
  aliases: ["tz"],
  description: { en: "Choose this chat's time zone", zh: "设置这个聊天的时区" },
  ...ownChatOnly,
  async run(args, { session, language, prefix, timeZone }) {
    const text = texts[language];
    if (!args)
      return `${text.timeZone(inlineCode(timeZone))} ${text.change(inlineCode(`${prefix}timezone Asia/Shanghai`))}`;
    const chosen = args.toLowerCase() === "reset" ? null : args.replace(/\s+/g, "_");
    await session.choose({ timeZone: chosen });
    return chosen ? text.timeZone(inlineCode(chosen)) : text.zoneReset;
  },
};
