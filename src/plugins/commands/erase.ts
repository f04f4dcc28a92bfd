import { type Command, defineTexts, inlineCode } from "nahida-sdk";
import { identityIn } from "./people.ts";

const CONFIRMATION = /(?:\bconfirm|确认)$/i;

const texts = defineTexts({
  en: {
    you: "you",
    inPrivate: "This works in a private chat only.",
    confirm: (who: string, command: string) =>
      `This erases what I hold of ${who}, on every linked account: private chats, files, remembered facts, jobs, messages in groups, and the role, unless that is owner. A group keeps its files, my answers and the facts that I noticed there. It cannot be undone. To go on, send ${command}.`,
    erased: "It is erased. Messages in groups follow within minutes, and usage records when the day is over.",
    use: (form: string) => `Use ${form}.`,
  },
  zh: {
    you: "你",
    inPrivate: "此命令只能在私聊中使用。",
    confirm: (who, command) =>
      `这会清除我保存的关于${who}（含所有关联账号）的内容：私聊记录、文件、记忆、定时任务、群聊中的发言，以及角色（主人除外）。群里的文件、我的回复和我在群里自动记下的内容会保留。此操作无法撤销。确认请发送 ${command}。`,
    erased: "已清除。群聊中的发言会在几分钟内清除，用量记录会在今天结束后清除。",
    use: (form) => `用法：${form}。`,
  },
});

export const erase: Command = {
  name: "erase",
  description: { en: "Erase all that I hold of you", zh: "清除我保存的关于你的全部数据" },
  role: "guest",
  immediate: true,
  retrySafe: true,
  timeoutSeconds: 120,
  async run(args, context) {
    const { language, prefix, people, caller, chat } = context;
    const text = texts[language];
    if (chat.kind === "group") return text.inPrivate;
    const confirmed = CONFIRMATION.test(args);
    const target = args.replace(CONFIRMATION, "").trim();
    const identity = target === "" ? caller.identity : identityIn(target, context);
    if (!identity) return text.use(inlineCode(`${prefix}erase [ID]`));
    const command = inlineCode(`${prefix}erase ${target === "" ? "" : `${identity} `}confirm`);
    if (!confirmed) return text.confirm(target === "" ? text.you : inlineCode(identity), command);
    await people.erase(identity);
    return text.erased;
  },
};
