import { type Command, codeBlock, defineTexts, inlineCode, type NodeInfo } from "nahida-sdk";
import type { Config } from "./config.ts";

const texts = defineTexts({
  en: {
    none: "No node is paired.",
    states: { online: "online", connecting: "connecting", offline: "offline" },
    labels: { system: "System", offers: "Offers", relays: "Relays", seen: "Last seen", running: "Running" },
    paste: (name: string) =>
      `To pair ${name}, run this on the machine within ten minutes. It needs Node 20 or later, and works once.`,
    revoked: (name: string) => `${name} is revoked.`,
    cancelled: (count: number) => `Calls cancelled: ${count}.`,
    use: "Use:",
    forms: ["list", "describe NAME", "pair [NAME] [RELAY]...", "stop NAME", "revoke NAME"],
  },
  zh: {
    none: "还没有配对的节点。",
    states: { online: "在线", connecting: "连接中", offline: "离线" },
    labels: { system: "系统", offers: "能力", relays: "中继", seen: "最近在线", running: "运行中" },
    paste: (name) =>
      `请在十分钟内在那台机器上运行以下命令来配对 ${name}。需要 Node 20 或更高版本，仅可使用一次。`,
    revoked: (name) => `已吊销 ${name}。`,
    cancelled: (count) => `已取消 ${count} 个调用。`,
    use: "用法：",
    forms: ["list", "describe 名称", "pair [名称] [中继]...", "stop 名称", "revoke 名称"],
  },
});

export const nodesCommand: Command<Config> = {
  name: "nodes",
  description: { en: "List, pair or revoke your machines", zh: "查看、配对或吊销你的机器" },
  immediate: true,
  async run(args, { nodes, config, language, prefix, timeZone }) {
    const text = texts[language];
    const [word = "", name, ...relays] = args.split(/\s+/);
    const action = word.toLowerCase();
    const heading = (node: NodeInfo): string => `${inlineCode(node.name)}: ${text.states[node.state]}`;

    function details({ platform, version, capabilities, relays, lastSeenAt, calls }: NodeInfo): string[] {
      const { labels } = text;
      const lines = [
        [labels.system, platform && `${platform}, ${version}`],
        [labels.offers, capabilities.join(", ")],
        [labels.relays, relays.join(", ")],
        [labels.seen, lastSeenAt && new Date(lastSeenAt).toLocaleString(language, { timeZone })],
        ...calls.map(({ summary }) => [labels.running, summary]),
      ];
      return lines.flatMap(([label, value]) => (value ? [`- ${label}: ${inlineCode(String(value))}`] : []));
    }

    if (action === "" || action === "list") {
      return (await nodes.list()).map((node) => `- ${heading(node)}`).join("\n") || text.none;
    }
    if (action === "pair") {
      const pairing = await nodes.pair(name ?? "home", { relays, url: config.url });
      return `${text.paste(inlineCode(pairing.name))}\n${codeBlock(pairing.command, "sh")}`;
    }
    if (name && relays.length === 0) {
      if (action === "stop") return text.cancelled(await nodes.cancel(name));
      if (action === "revoke") return nodes.revoke(name).then(() => text.revoked(inlineCode(name)));
      if (action === "describe") {
        const node = await nodes.describe(name);
        return [heading(node), ...details(node)].join("\n");
      }
    }
    return [text.use, ...text.forms.map((form) => `- ${inlineCode(`${prefix}nodes ${form}`)}`)].join("\n");
  },
};
