import { type Command, defineTexts, inlineCode, REASONING_LEVELS, type ReasoningLevel } from "nahida-sdk";

const MAX_LISTED = 40;
const MAX_BUTTON_BYTES = 64;

const texts = defineTexts({
  en: {
    none: "There is no model yet.",
    current: (model: string) => `This chat uses ${model}.`,
    howToChoose: (prefix: string) =>
      `Choose with \`${prefix}model NAME\`, or go back with \`${prefix}model reset\`.`,
    level: (level: ReasoningLevel | undefined) => `Reasoning: ${level ?? "the bot's default"}.`,
    shown: (isShown: boolean): string => (isShown ? "It is shown." : "It is not shown."),
    usage: "Use",
  },
  zh: {
    none: "还没有可用的模型。",
    current: (model) => `这个聊天正在使用 ${model}。`,
    howToChoose: (prefix) => `发送 \`${prefix}model 名称\` 切换，或 \`${prefix}model reset\` 恢复默认。`,
    level: (level) => `推理：${level ?? "默认"}。`,
    shown: (isShown) => (isShown ? "会显示推理过程。" : "不显示推理过程。"),
    usage: "用法",
  },
});

const forMembers = { role: "member", immediate: true, retrySafe: true } as const;

export const model: Command = {
  name: "model",
  menu: true,
  aliases: ["models"],
  description: { en: "Show or choose the model", zh: "查看或切换模型" },
  ...forMembers,
  async run(args, { session, models, language, prefix }) {
    const text = texts[language];
    if (args) await session.choose({ model: /^(reset|default)$/i.test(args) ? null : args });
    const { model: current } = await session.status();
    if (!current) return text.none;
    const now = text.current(inlineCode(current));
    if (args) return now;

    const specs = (await models.list()).slice(0, MAX_LISTED);
    const buttons = specs
      .map((spec) => ({ label: spec === current ? `✓ ${spec}` : spec, command: `model ${spec}` }))
      .filter(({ command }) => new TextEncoder().encode(command).length <= MAX_BUTTON_BYTES);
    const list = specs.map((spec) => `- ${inlineCode(spec)}`).join("\n");
    return {
      markdown: [now, list, text.howToChoose(prefix)].join("\n\n"),
      buttons: buttons.map((button) => [button]),
    };
  },
};

export const reasoning: Command = {
  name: "reasoning",
  menu: true,
  aliases: ["think"],
  description: { en: "Set how hard the model thinks", zh: "设置模型的推理强度" },
  ...forMembers,
  async run(args, { session, language, prefix }) {
    const text = texts[language];
    const word = args.toLowerCase().replace(/^effort\s+/, "");
    const level = REASONING_LEVELS.find((known) => known === (word === "none" ? "off" : word));
    if (level) await session.choose({ reasoning: level });
    else if (word === "reset") await session.choose({ reasoning: null, showReasoning: null });
    else if (word === "show" || word === "hide") await session.choose({ showReasoning: word === "show" });

    const { choices } = await session.status();
    const now = `${text.level(choices.reasoning)} ${text.shown(choices.showReasoning ?? false)}`;
    if (level || ["reset", "show", "hide"].includes(word)) return now;
    const forms = ["on|off|reset", `effort ${REASONING_LEVELS.slice(2).join("|")}`, "show|hide"];
    return [
      `${now}\n\n${text.usage}:`,
      ...forms.map((form) => `- ${inlineCode(`${prefix}reasoning ${form}`)}`),
    ].join("\n");
  },
};
