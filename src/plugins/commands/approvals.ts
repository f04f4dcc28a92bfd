import {
  type ApprovalRequest,
  type Command,
  type CommandContext,
  type CommandResult,
  defineTexts,
  escapeMarkdown,
  inlineCode,
} from "nahida-sdk";

const texts = defineTexts({
  en: {
    none: "Nothing is waiting for a decision.",
    waiting: (prefix: string) => `Decide with \`${prefix}approve CODE\` or \`${prefix}deny CODE\`:`,
    unknown: "No request with that code is waiting. It may have expired or been decided.",
    approve: (what: string) => `Approved: ${what}`,
    deny: (what: string) => `Denied: ${what}`,
  },
  zh: {
    none: "没有等待处理的请求。",
    waiting: (prefix) => `发送 \`${prefix}approve 代码\` 批准，或 \`${prefix}deny 代码\` 拒绝：`,
    unknown: "没有这个代码对应的请求，它可能已过期或已处理。",
    approve: (what) => `已批准：${what}`,
    deny: (what) => `已拒绝：${what}`,
  },
});

function describe({ label, subject }: ApprovalRequest): string {
  return `${escapeMarkdown(label)} (${inlineCode(subject)})`;
}

/** With no code it lists what waits. It never guesses, since a new request may have come since the last look. */
async function decide(
  decision: "approve" | "deny",
  code: string,
  context: CommandContext,
): Promise<CommandResult> {
  const { approvals, language, prefix } = context;
  const text = texts[language];
  if (code) {
    const request = await approvals.decide(code, decision);
    return request ? text[decision](describe(request)) : text.unknown;
  }
  const lines = (await approvals.list()).map(
    (request) => `- ${inlineCode(request.code)} ${describe(request)}`,
  );
  return lines.length > 0 ? [text.waiting(prefix), ...lines].join("\n") : text.none;
}

export const approve: Command = {
  name: "approve",
  menu: true,
  description: { en: "Approve a person or a tool call", zh: "批准一个人或一次工具调用" },
  immediate: true,
  retrySafe: true,
  run: (code, context) => decide("approve", code, context),
};

export const deny: Command = {
  name: "deny",
  description: { en: "Deny a person or a tool call", zh: "拒绝一个人或一次工具调用" },
  immediate: true,
  retrySafe: true,
  run: (code, context) => decide("deny", code, context),
};
