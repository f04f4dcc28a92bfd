import { type Command, defineTexts, escapeMarkdown, type Fact, inlineCode } from "nahida-sdk";

const LISTED = 20;

const texts = defineTexts({
  en: {
    none: "I remember nothing of that.",
    shared: "shared",
    added: (id: number) => `Remembered as ${id}.`,
    forgotten: (count: number) => (count === 1 ? "I have forgotten it." : `I have forgotten ${count} facts.`),
    use: "Use:",
    forms: ["list", "search WORDS", "add FACT", "share FACT", "forget ID|all"],
  },
  zh: {
    none: "我没有相关的记忆。",
    shared: "共享",
    added: (id) => `已记住，编号 ${id}。`,
    forgotten: (count) => `已忘记 ${count} 条。`,
    use: "用法：",
    forms: ["list", "search 关键词", "add 内容", "share 内容", "forget 编号|all"],
  },
});

export const memoryCommand: Command = {
  name: "memory",
  description: { en: "List, search, add or forget facts", zh: "查看、搜索、添加或删除记忆" },
  role: "guest",
  immediate: true,
  retrySafe: true,
  async run(args, { memory, language, prefix }) {
    const text = texts[language];
    const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(args) ?? [];
    const action = word.toLowerCase();
    const line = ({ id, scope, text: fact }: Fact): string =>
      `- ${inlineCode(String(id))} ${escapeMarkdown(fact)}${scope === "shared" ? ` (${text.shared})` : ""}`;
    const listed = (facts: Fact[]): string => facts.map(line).join("\n") || text.none;

    if (action === "" || action === "list") return listed(await memory.list(LISTED));
    if (action === "search" && rest) return listed(await memory.search(rest, LISTED));
    if ((action === "add" || action === "share") && rest) {
      return text.added((await memory.write(rest, action === "share" ? "shared" : "here")).id);
    }
    if (action === "forget" && /^(\d{1,15}|all)$/i.test(rest)) {
      const count = await memory.forget(/\d/.test(rest) ? Number(rest) : "all");
      return count > 0 ? text.forgotten(count) : text.none;
    }
    return [text.use, ...text.forms.map((form) => `- ${inlineCode(`${prefix}memory ${form}`)}`)].join("\n");
  },
};
