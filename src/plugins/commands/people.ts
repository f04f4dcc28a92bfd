import {
  type Command,
  type CommandContext,
  defineTexts,
  escapeMarkdown,
  inlineCode,
  type Person,
  ROLES,
} from "nahida-sdk";

const texts = defineTexts({
  en: {
    roles: { guest: "a guest", member: "a member", owner: "an owner", banned: "banned", none: "not let in" },
    now: (identity: string, role: string) => `${identity} is now ${role}.`,
    unbanned: (identity: string) => `${identity} is no longer banned.`,
    notBanned: (identity: string) => `${identity} is not banned.`,
    bySettings: "The settings give them that role, and a command cannot lower it.",
    use: (form: string) => `Use ${form}, or send it without the id in reply to their message.`,
    nobody: "Nobody has been let in or banned by command. The settings may name more people.",
    linkCode: (command: string) =>
      `Within ten minutes, send me ${command} in a private chat from your other account. It will then have your role and your files. Give this code to nobody else.`,
    badLink:
      "That link code is wrong, used or expired, or comes from an account with a lower role than this one.",
    unlinked: "This account is no longer linked with any other.",
    notLinked: "This account is not linked with any other.",
  },
  zh: {
    roles: { guest: "访客", member: "成员", owner: "主人", banned: "已封禁", none: "未获批准" },
    now: (identity, role) => `${identity} 现在的状态：${role}。`,
    unbanned: (identity) => `${identity} 已解除封禁。`,
    notBanned: (identity) => `${identity} 没有被封禁。`,
    bySettings: "这个角色来自设置，命令无法降低它。",
    use: (form) => `用法：${form}；也可以回复对方的消息并省略 ID。`,
    nobody: "还没有通过命令批准或封禁任何人。设置中可能另有名单。",
    linkCode: (command) =>
      `请在十分钟内，用你的另一个账号私聊我发送 ${command}。之后它将拥有你的角色和文件。请勿把这个代码告诉别人。`,
    badLink: "关联码有误、已用过、已过期，或来自角色比当前账号低的账号。",
    unlinked: "这个账号已解除所有关联。",
    notLinked: "这个账号没有关联其他账号。",
  },
});

const atOnce = { immediate: true, retrySafe: true } as const;

/** `target` is an identity, an id on this channel, or empty for whoever is replied to. */
export function identityIn(target: string, { chat, repliedTo }: CommandContext): string | undefined {
  if (target === "") return repliedTo;
  const id = /^@?(\d+)$/.exec(target)?.[1];
  return id ? `${chat.channel}:${id}` : /^\S+:\S+$/.exec(target)?.[0].toLowerCase();
}

async function assign(
  target: string,
  role: Person["role"] | null,
  form: string,
  context: CommandContext,
): Promise<string> {
  const text = texts[context.language];
  const identity = identityIn(target, context);
  if (!identity) return text.use(inlineCode(context.prefix + form));
  const actual = await context.people.setRole(identity, role);
  const now = text.now(inlineCode(identity), text.roles[actual ?? "none"]);
  return role && actual !== role ? `${now} ${text.bySettings}` : now;
}

export const role: Command = {
  name: "role",
  description: { en: "Give someone a role", zh: "设置某人的角色" },
  ...atOnce,
  run(args, context) {
    const form = `role ID ${ROLES.join("|")}|none`;
    const words = args.toLowerCase().split(/\s+/);
    const chosen = [...ROLES, "none" as const].find((known) => words.includes(known));
    if (!chosen) return texts[context.language].use(inlineCode(context.prefix + form));
    return assign(
      words.filter((word) => word !== chosen).join(" "),
      chosen === "none" ? null : chosen,
      form,
      context,
    );
  },
};

export const ban: Command = {
  name: "ban",
  description: { en: "Ignore someone everywhere", zh: "在所有地方忽略某人" },
  ...atOnce,
  run: (args, context) => assign(args, "banned", "ban ID", context),
};

export const unban: Command = {
  name: "unban",
  description: { en: "Lift a ban", zh: "解除封禁" },
  ...atOnce,
  async run(args, context) {
    const text = texts[context.language];
    const identity = identityIn(args, context);
    if (!identity) return text.use(inlineCode(`${context.prefix}unban ID`));
    return text[(await context.people.unban(identity)) ? "unbanned" : "notBanned"](inlineCode(identity));
  },
};

export const people: Command = {
  name: "people",
  description: { en: "List who has a role or is banned", zh: "列出有角色或被封禁的人" },
  ...atOnce,
  async run(_, { people, language }) {
    const text = texts[language];
    const line = ({ identity, name, role }: Person): string =>
      `- ${inlineCode(identity)} ${escapeMarkdown(name)}: ${text.roles[role]}`;
    return (await people.list()).map(line).join("\n") || text.nobody;
  },
};

/** A good code never gets here: the session redeems it before it checks who may give commands. */
export const link: Command = {
  name: "link",
  description: { en: "Join your accounts on different channels", zh: "关联你在不同平台的账号" },
  role: "guest",
  ...atOnce,
  async run(args, { people, language, prefix }) {
    const text = texts[language];
    return args ? text.badLink : text.linkCode(inlineCode(`${prefix}link ${await people.linkCode()}`));
  },
};

export const unlink: Command = {
  name: "unlink",
  description: { en: "Part this account from your others", zh: "解除这个账号的关联" },
  role: "guest",
  ...atOnce,
  run: async (_, { people, language }) => texts[language][(await people.unlink()) ? "unlinked" : "notLinked"],
};
