import { type Command, defineTexts, escapeMarkdown, inlineCode, type PluginInfo } from "nahida-sdk";

const texts = defineTexts({
  en: {
    states: { enabled: "enabled", disabled: "disabled", waiting: "waiting", error: "in error" },
    labels: { needs: "Needs", may: "Permissions", adds: "Adds" },
    use: "Use:",
    forms: ["list", "show ID", "enable ID", "disable ID"],
    unknown: (id: string) => `There is no plugin ${id}.`,
  },
  zh: {
    states: { enabled: "已启用", disabled: "已停用", waiting: "等待依赖", error: "出错" },
    labels: { needs: "依赖", may: "权限", adds: "提供" },
    use: "用法：",
    forms: ["list", "show 插件ID", "enable 插件ID", "disable 插件ID"],
    unknown: (id) => `没有插件 ${id}。`,
  },
});

export const plugins: Command = {
  name: "plugins",
  description: { en: "List, enable or disable plugins", zh: "查看、启用或停用插件" },
  immediate: true,
  retrySafe: true,
  timeoutSeconds: 120,
  async run(args, { plugins, language, prefix }) {
    const text = texts[language];
    const [action = "", id, ...rest] = args.toLowerCase().split(/\s+/);

    function heading({ id, version, state, reason }: PluginInfo): string {
      const why = reason ? `. ${escapeMarkdown(reason)}` : "";
      return `${inlineCode(id)} ${escapeMarkdown(version)}: ${text.states[state]}${why}`;
    }

    function details(plugin: PluginInfo): string {
      const { needs, may, adds } = text.labels;
      const lists = { [needs]: plugin.dependencies, [may]: plugin.permissions, [adds]: plugin.registered };
      const lines = Object.entries(lists)
        .filter(([, items]) => items.length > 0)
        .map(([label, items]) => `- ${label}: ${items.map(inlineCode).join(", ")}`);
      return [heading(plugin), escapeMarkdown(plugin.description ?? plugin.name), ...lines].join("\n");
    }

    if (action === "" || action === "list")
      return (await plugins.list()).map((plugin) => `- ${heading(plugin)}`).join("\n");
    if (id && rest.length === 0) {
      if (action === "enable" || action === "disable") return heading(await plugins[action](id));
      if (action === "show") {
        const plugin = (await plugins.list()).find((one) => one.id === id);
        return plugin ? details(plugin) : text.unknown(inlineCode(id));
      }
    }
    return [text.use, ...text.forms.map((form) => `- ${inlineCode(`${prefix}plugins ${form}`)}`)].join("\n");
  },
};
