import { type Command, defineTexts, escapeMarkdown, inlineCode, type ToolLists } from "nahida-sdk";
import type { Config } from "./config.ts";

const texts = defineTexts({
  en: {
    none: (key: string) => `No MCP server is set up. Add one under ${key} in the settings.`,
    unknown: (names: string) => `There is no such server. There are: ${names}.`,
    tools: (count: number) => `${count} ${count === 1 ? "tool" : "tools"}`,
    unlisted: "no tools listed yet",
    role: (role: string) => `role ${role}`,
    failed: "The last attempt failed:",
    usage: (form: string) => `Use ${form} to see a server's tools, or to fetch them again.`,
  },
  zh: {
    none: (key) => `还没有配置 MCP 服务器。请在设置的 ${key} 下添加。`,
    unknown: (names) => `没有这个服务器。现有：${names}。`,
    tools: (count) => `${count} 个工具`,
    unlisted: "尚未获取工具列表",
    role: (role) => `角色 ${role}`,
    failed: "上次获取失败：",
    usage: (form) => `用 ${form} 查看某个服务器的工具，或重新获取。`,
  },
});

export function mcpCommand(lists: ToolLists): Command<Config> {
  return {
    name: "mcp",
    description: { en: "Show the MCP servers, or refresh their tools", zh: "查看 MCP 服务器或刷新工具列表" },
    immediate: true,
    retrySafe: true,
    // Enough for every server to run out of time.
    timeoutSeconds: 90,
    async run(args, { config, language, prefix }) {
      const text = texts[language];
      const names = Object.keys(config.servers).filter((name) => config.servers[name]?.enabled);
      if (names.length === 0) return text.none(inlineCode("plugins.mcp.servers"));
      const typed = args.replace(/^refresh(\s+|$)/i, "");
      const named = names.includes(typed)
        ? typed
        : names.find((name) => name.toLowerCase() === typed.toLowerCase());
      const usage = text.usage(inlineCode(`${prefix}mcp [refresh] [server]`));
      if (typed && !named) return `${text.unknown(names.map(inlineCode).join(", "))} ${usage}`;

      const states = await (typed === args ? lists.states() : lists.refresh(named));
      const lines = states
        .filter(({ server }) => server === (named ?? server))
        .flatMap(({ server, tools, error, problems }) => {
          const role = text.role(config.servers[server]?.role ?? "owner");
          const details = [
            ...(error ? [`${text.failed} ${error}`] : []).concat(problems).map(escapeMarkdown),
            ...(named ? (tools ?? []).map(inlineCode) : []),
          ];
          return [
            `- ${inlineCode(server)}: ${tools ? text.tools(tools.length) : text.unlisted}, ${role}`,
            ...details.map((detail) => `  - ${detail}`),
          ];
        });
      return [...lines, ...(args ? [] : ["", usage])].join("\n");
    },
  };
}
