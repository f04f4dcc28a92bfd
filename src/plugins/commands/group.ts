import { type Command, defineTexts, inlineCode, TRIGGERS, type Trigger } from "nahida-sdk";

const SWITCH = new Map([
  ...["enable", "on"].map((word) => [word, true] as const),
  ...["disable", "off"].map((word) => [word, false] as const),
]);

const texts = defineTexts({
  en: {
    enabled: "Everyone in this group may use me.",
    disabled: "Only people who have been let in may use me here.",
    triggers: {
      mention: "I answer when I am mentioned, named or replied to.",
      command: "I answer commands only.",
      always: "I read every message, and answer when I have something to add.",
    } satisfies Record<Trigger, string>,
    use: (form: string) => `Use ${form}.`,
    question: "question",
  },
  zh: {
    enabled: "这个群里的所有人都可以使用我。",
    disabled: "在这里只有已获批准的人可以使用我。",
    triggers: {
      mention: "被提及、叫到名字或被回复时我会回答。",
      command: "我只响应命令。",
      always: "我会阅读每条消息，并在有话可说时回答。",
    },
    use: (form) => `用法：${form}。`,
    question: "问题",
  },
});

export const ask: Command = {
  name: "ask",
  menu: true,
  description: { en: "Ask me something, in any trigger mode", zh: "向我提问，任何触发模式下都可用" },
  role: "guest",
  immediate: true,
  retrySafe: true,
  prompts: true,
  run: (_, { language, prefix }) =>
    texts[language].use(inlineCode(`${prefix}ask <${texts[language].question}>`)),
};

export const group: Command = {
  name: "group",
  description: {
    en: "Open a group to its members, or set what wakes me",
    zh: "向群成员开放，或设置触发方式",
  },
  groupRole: "admin",
  immediate: true,
  retrySafe: true,
  async run(args, { group, language, prefix }) {
    const text = texts[language];
    const word = args.toLowerCase().replace(/^(trigger|mode)\s+/, "");
    const changes = { enabled: SWITCH.get(word), trigger: TRIGGERS.find((trigger) => trigger === word) };
    const isChange = changes.enabled !== undefined || changes.trigger !== undefined;
    const { enabled, trigger } = await (isChange ? group.change(changes) : group.read());
    const now = `${enabled ? text.enabled : text.disabled} ${text.triggers[trigger]}`;
    return isChange
      ? now
      : `${now}\n\n${text.use(inlineCode(`${prefix}group enable|disable|${TRIGGERS.join("|")}`))}`;
  },
};
