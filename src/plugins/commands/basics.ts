import { type Command, defineTexts, escapeMarkdown, inlineCode, type Role } from "nahida-sdk";

const texts = defineTexts({
  en: {
    hello: (name: string, help: string) =>
      `Hello, ${name}. Write to me, and I will answer. ${help} lists my commands.`,
    owner: "You are my owner.",
    noClaim: "A claim code works once, in a private chat, and this one did not. Set-up gives a new one.",
    roles: { guest: "guest", member: "member", owner: "owner" } satisfies Record<Role, string>,
    whoami: (identity: string, role: string, session: string) =>
      `Identity: ${identity}\nRole: ${role}\nSession: ${session}`,
    linked: (person: string) => `Linked to: ${person}`,
    model: (model: string | undefined) => `Model: ${model ?? "none"}`,
    conversation: (count: number) => `Conversation: ${count}`,
    idle: "Idle.",
    running: (seconds: number, step: number) => `Working for ${seconds} s, on step ${step}.`,
    waiting: (count: number) => `Waiting in line: ${count}`,
    operations: (count: number) => `Pending calls: ${count}`,
    undelivered: (count: number) => `Messages that could not be delivered: ${count}`,
  },
  zh: {
    hello: (name, help) => `你好，${name}。直接给我发消息，我就会回答。发送 ${help} 查看命令。`,
    owner: "你是我的主人。",
    noClaim: "认领码只能在私聊中使用一次，这个认领码无效。重新初始化可获取新的认领码。",
    roles: { guest: "访客", member: "成员", owner: "主人" },
    whoami: (identity, role, session) => `身份：${identity}\n角色：${role}\n会话：${session}`,
    linked: (person) => `已关联到：${person}`,
    model: (model) => `模型：${model ?? "无"}`,
    conversation: (count) => `对话：第 ${count} 段`,
    idle: "空闲中。",
    running: (seconds, step) => `已工作 ${seconds} 秒，正在第 ${step} 步。`,
    waiting: (count) => `排队中：${count}`,
    operations: (count) => `待完成的调用：${count}`,
    undelivered: (count) => `未能送达的消息：${count}`,
  },
});

const forAnyone = { role: "guest", immediate: true, retrySafe: true } as const;

export const start: Command = {
  name: "start",
  description: { en: "Say hello", zh: "打个招呼" },
  ...forAnyone,
  run(_, { caller, language, prefix }) {
    const text = texts[language];
    const hello = text.hello(escapeMarkdown(caller.name), escapeMarkdown(`${prefix}help`));
    return caller.role === "owner" ? `${hello}\n\n${text.owner}` : hello;
  },
};

/** A good code never gets here: the session redeems it before it checks who may give commands. */
export const claim: Command = {
  name: "claim",
  description: { en: "Become the owner, with the code from set-up", zh: "用初始化时的认领码成为主人" },
  ...forAnyone,
  run: (_, { caller, language }) => texts[language][caller.role === "owner" ? "owner" : "noClaim"],
};

export const help: Command = {
  name: "help",
  menu: true,
  aliases: ["commands"],
  description: { en: "List the commands", zh: "列出命令" },
  ...forAnyone,
  run: async (_, { commands, prefix }) =>
    (await commands())
      .map(({ name, description }) => escapeMarkdown(`${prefix}${name} – ${description}`))
      .join("\n"),
};

export const whoami: Command = {
  name: "whoami",
  aliases: ["id"],
  description: { en: "Show your identity and role", zh: "查看你的身份和角色" },
  ...forAnyone,
  async run(_, { caller, chat, language, session }) {
    const text = texts[language];
    const { identity, person, role } = caller;
    const lines = text.whoami(
      inlineCode(identity),
      text.roles[role],
      inlineCode((await session.status()).id),
    );
    return person !== identity && chat.kind === "private"
      ? `${lines}\n${text.linked(inlineCode(person))}`
      : lines;
  },
};

export const status: Command = {
  name: "status",
  menu: true,
  description: { en: "Show what I am doing here", zh: "查看当前状态" },
  ...forAnyone,
  async run(_, { language, session }) {
    const text = texts[language];
    const { run, model, conversation, ...counts } = await session.status();
    return [
      run ? text.running(Math.round((Date.now() - run.startedAt) / 1000), run.steps + 1) : text.idle,
      text.model(model && inlineCode(model)),
      text.conversation(conversation),
      ...(["waiting", "operations", "undelivered"] as const).flatMap((name) =>
        counts[name] > 0 ? text[name](counts[name]) : [],
      ),
    ].join("\n");
  },
};
