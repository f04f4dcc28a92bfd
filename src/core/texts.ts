import { type Cap, defineTexts, LANGUAGES, type Language, type ModelErrorKind, type Role } from "nahida-sdk";

/** The catalogue's language for a BCP 47 tag, if it has one. */
export function languageOf(tag: string | undefined): Language | undefined {
  const primary = tag?.toLowerCase().split(/[-_]/)[0];
  return LANGUAGES.find((language) => language === primary);
}

/** The same message in every language, for a reader whose language is known only where it arrives. */
export function inEveryLanguage<Message>(write: (text: Texts) => Message): Record<Language, Message> {
  return { en: write(texts.en), zh: write(texts.zh) };
}

export type Texts = (typeof texts)["en"];

/** What the core says in chats. Entries are Markdown, so arguments must come escaped. */
export const texts = defineTexts({
  en: {
    pairingCode: (code: string) =>
      `This bot is private. I have asked its owner to let you in. Your pairing code is \`${code}\`.`,
    pairingFull: "This bot is private, and too many people are waiting to be let in. Try again tomorrow.",
    unclaimed: (prefix: string) =>
      `This bot has no owner yet. If you set it up, send \`${prefix}claim CODE\` with the code that set-up gave you.`,
    badClaim: "That claim code is wrong, used or expired. Run set-up again for a new one.",
    badLink: "That link code is wrong, used or expired. Ask for a new one on your other account.",
    pairingRequest: (name: string, identity: string) => `${name} (${identity}) asks to use this bot.`,
    admitted: "You have been let in. Send your message again, and I will answer it.",
    approvalRequest: (tool: string, name: string, identity: string, session: string) =>
      `May I run ${tool} for ${name} (${identity}) in ${session}?`,
    decideWith: (prefix: string, code: string) =>
      `Send \`${prefix}approve ${code}\` or \`${prefix}deny ${code}\`.`,
    approve: "Approve",
    deny: "Deny",
    unknownCommand: (typed: string, prefix: string) =>
      `There is no command ${typed}. \`${prefix}help\` lists them.`,
    didYouMean: (typed: string, meant: string) => `There is no command ${typed}. Did you mean ${meant}?`,
    needsRole: (command: string, role: Role | "admin") => {
      const who = {
        guest: "a guest",
        member: "a member or an owner",
        admin: "an owner or an admin",
        owner: "an owner",
      };
      return `Only ${who[role]} can use ${command} here.`;
    },
    busy: "I have too many messages waiting here. Ask me again in a little while.",
    paused: (name: string) =>
      `${name}, that was a lot of quick messages. In case you are a bot, I will not answer you for five minutes.`,
    usingTools: (names: string) => `⏳ Using ${names}…`,
    commandFailed: (command: string) => `${command} failed.`,
    commandTimedOut: (command: string) => `${command} took too long and was stopped.`,
    commandInterrupted: (command: string) =>
      `I was restarted during ${command}, and cannot tell whether it finished.`,
    noModel: "I have no model to answer with yet. Commands still work.",
    addModel:
      "To add one, set a key such as `OPENAI_API_KEY`, `ANTHROPIC_API_KEY` or `DEEPSEEK_API_KEY`. For another service, set `OPENAI_COMPATIBLE_BASE_URL`, `OPENAI_COMPATIBLE_API_KEY` and `NAHIDA_MODEL=openai-compatible/<model>`. Put them in `.dev.vars` and restart, or use `wrangler secret put` when deployed.",
    modelFailed: {
      auth: "I cannot sign in to my model, so I could not answer.",
      quota: "My model's account is out of credit, so I could not answer.",
      rate_limit: "My model is getting too many requests. Try again in a little while.",
      unavailable: "I could not reach my model. Try again in a little while.",
      timeout: "My model took too long to answer. Try again.",
      overflow: "That is more than my model can read at once. Try something shorter.",
      signature: "My model rejected this request. Try again.",
      refused: "My model's provider refused this request.",
      request: "My model rejected this request, so I could not answer.",
      malformed: "My model sent something that I could not read. Try again.",
    } satisfies Record<ModelErrorKind, string>,
    runFailed: "Something went wrong on my side, so I could not answer. Try again.",
    gaveUp: "I was restarted three times while working on this, so I have given up on it.",
    emptyAnswer: "My model gave an empty answer. Try asking again.",
    refusal: "My model declined to answer this.",
    cutShort: "The answer was cut off at my model's output limit.",
    stepLimit:
      "I used all the steps that I am allowed without reaching an answer. Tell me if I should go on.",
    capReached: {
      bot: "I have used my model allowance for today.",
      others: "The allowance that guests and members share is used up for today.",
      person: "You have used your allowance for today.",
      chat: "This chat has used its allowance for today.",
      job: "This job has used its allowance for today.",
    } satisfies Record<Cap["scope"], string>,
    capRenews: (time: string) => `Until ${time} I answer commands only.`,
    raiseCap: (setting: string) => `To allow more, raise the setting \`${setting}\`.`,
    startedAfresh: "My model rejected this chat's earlier messages, so I have left them out.",
    cause: (cause: string) => `Cause: ${cause}`,
    pluginFailed: (id: string) => `The plugin ${id} is in error.`,
    pluginRetried: "It will be tried again.",
    pluginStaysOff: (command: string) => `It stays so until its config changes, or you use ${command}.`,
    faultIn: (session: string) => `I could not answer in ${session}.`,
    agentTimedOut: (id: number, label: string) => `Sub-agent ${id} (${label}) ran out of time.`,
    agentFailed: (id: number, label: string) => `Sub-agent ${id} (${label}) failed.`,
    agentsCapped: (reason: string) => `Sub-agents had to stop. ${reason}`,
    jobUndeliverable: (name: string, session: string) =>
      `${name} in ${session} is paused, since its messages cannot be delivered there.`,
    theJob: (id: number, label: string) => `Job ${id} (${label})`,
    theHeartbeat: "The heartbeat",
    jobLate: (time: string, missed: number) =>
      `This is late: it was due at ${time}.${missed > 0 ? ` Runs missed since then: ${missed}.` : ""}`,
    jobPaused: (name: string, reason: string, resume: string) =>
      `${name} is paused. ${reason}\n\nTo resume it: \`${resume}\``,
    jobFailed: (cause: string) => `Its last run failed: ${cause}`,
    jobTimedOut: "Its last run ran out of time.",
    jobNeedsRole: "Whoever made it is no longer a member.",
    jobCapReached: "A daily allowance that it needs is used up.",
    jobRests: (name: string) => `${name} rests for now.`,
  },
  zh: {
    pairingCode: (code) => `这是一个私人机器人。我已请主人批准你使用，你的配对码是 \`${code}\`。`,
    pairingFull: "这是一个私人机器人，目前等待批准的人太多，请明天再试。",
    unclaimed: (prefix) =>
      `这个机器人还没有主人。如果是你部署的，请发送 \`${prefix}claim 认领码\`，认领码在初始化时给出。`,
    badClaim: "认领码有误、已用过或已过期。请重新初始化以获取新的认领码。",
    badLink: "关联码有误、已用过或已过期。请在你的另一个账号上重新获取。",
    pairingRequest: (name, identity) => `${name}（${identity}）申请使用这个机器人。`,
    admitted: "主人已批准你使用。请重新发送消息，我就会回答。",
    approvalRequest: (tool, name, identity, session) =>
      `可以在 ${session} 为 ${name}（${identity}）运行 ${tool} 吗？`,
    decideWith: (prefix, code) =>
      `请发送 \`${prefix}approve ${code}\` 批准，或 \`${prefix}deny ${code}\` 拒绝。`,
    approve: "批准",
    deny: "拒绝",
    unknownCommand: (typed, prefix) => `没有 ${typed} 这个命令。发送 \`${prefix}help\` 查看全部命令。`,
    didYouMean: (typed, meant) => `没有 ${typed} 这个命令。你是想用 ${meant} 吗？`,
    needsRole: (command, role) => {
      const who = { guest: "访客", member: "成员或主人", admin: "主人或群管理员", owner: "主人" };
      return `在这里只有${who[role]}可以使用 ${command}。`;
    },
    busy: "这里排队的消息太多了，请稍后再问我。",
    paused: (name) => `${name}，你连续快速发了很多条消息。为防止机器人之间互相回复，我五分钟内不会再回答你。`,
    usingTools: (names) => `⏳ 正在使用 ${names}…`,
    commandFailed: (command) => `${command} 执行失败。`,
    commandTimedOut: (command) => `${command} 耗时过长，已停止。`,
    commandInterrupted: (command) => `执行 ${command} 时我被重启了，无法确定它是否已完成。`,
    noModel: "我还没有可用的模型，暂时无法回答。命令仍可使用。",
    addModel:
      "要添加模型，请设置一个密钥，例如 `OPENAI_API_KEY`、`ANTHROPIC_API_KEY` 或 `DEEPSEEK_API_KEY`。使用其他服务时，请设置 `OPENAI_COMPATIBLE_BASE_URL`、`OPENAI_COMPATIBLE_API_KEY` 和 `NAHIDA_MODEL=openai-compatible/<model>`。本地运行时写入 `.dev.vars` 后重启；已部署时使用 `wrangler secret put`。",
    modelFailed: {
      auth: "模型认证失败，我无法回答。",
      quota: "模型账户的额度已用完，我无法回答。",
      rate_limit: "模型收到的请求太多，请稍后再试。",
      unavailable: "我连接不上模型，请稍后再试。",
      timeout: "模型响应超时，请再试一次。",
      overflow: "内容超出了模型一次能读的长度，请缩短后再试。",
      signature: "模型没有接受这次请求，请再试一次。",
      refused: "模型服务商拒绝了这次请求。",
      request: "模型没有接受这次请求，我无法回答。",
      malformed: "模型返回的内容无法解析，请再试一次。",
    },
    runFailed: "我这边出了问题，没能回答，请再试一次。",
    gaveUp: "处理这条消息时我被连续重启了三次，只好放弃。",
    emptyAnswer: "模型返回了空的回答，请再问一次。",
    refusal: "模型拒绝回答这个问题。",
    cutShort: "回答达到了模型的输出上限，被截断了。",
    stepLimit: "我已用完允许的步数，还没有得出答案。需要继续的话请告诉我。",
    capReached: {
      bot: "我今天的模型额度已用完。",
      others: "访客和成员共用的今日额度已用完。",
      person: "你今天的额度已用完。",
      chat: "这个聊天今天的额度已用完。",
      job: "这个任务今天的额度已用完。",
    },
    capRenews: (time) => `在 ${time} 之前我只响应命令。`,
    raiseCap: (setting) => `如需更多额度，请调高设置 \`${setting}\`。`,
    startedAfresh: "模型不接受这个聊天较早的消息，我已将它们略去。",
    cause: (cause) => `原因：${cause}`,
    pluginFailed: (id) => `插件 ${id} 出错了。`,
    pluginRetried: "稍后会重试。",
    pluginStaysOff: (command) => `不会再自动重试，直到它的配置改变，或你使用 ${command}。`,
    faultIn: (session) => `我在 ${session} 没能作答。`,
    agentTimedOut: (id, label) => `子代理 ${id}（${label}）已超时。`,
    agentFailed: (id, label) => `子代理 ${id}（${label}）失败了。`,
    agentsCapped: (reason) => `子代理已中止。${reason}`,
    jobUndeliverable: (name, session) => `${session} 中的${name}已暂停，因为它的消息无法送达。`,
    theJob: (id, label) => `任务 ${id}（${label}）`,
    theHeartbeat: "心跳检查",
    jobLate: (time, missed) =>
      `这条消息迟到了，原定时间是 ${time}。${missed > 0 ? `此后还错过了 ${missed} 次。` : ""}`,
    jobPaused: (name, reason, resume) => `${name}已暂停。${reason}\n\n恢复方法：\`${resume}\``,
    jobFailed: (cause) => `上一次运行失败：${cause}`,
    jobTimedOut: "上一次运行超时。",
    jobNeedsRole: "创建者已不再是成员。",
    jobCapReached: "它需要的今日额度已用完。",
    jobRests: (name) => `${name}暂时不再运行。`,
  },
});
