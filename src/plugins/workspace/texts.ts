import { defineTexts, type WorkspaceRefusal } from "nahida-sdk";

const TEMPLATES = "`blank`, `team`, `research`, `tutor`, `helpdesk`";

const refusals: Record<WorkspaceRefusal, string> = {
  unknown: "There is no workspace of that name.",
  "no-template": `There is no such template. Use ${TEMPLATES} or \`copy:NAME\`.`,
  "bad-name": "A name has up to 32 letters, digits, `-` and `_`.",
  "too-long": "A description has up to 200 characters.",
  "too-many": "A bot has up to 50 workspaces, those that can still be restored included.",
  taken: "A workspace has that name, perhaps a deleted one that can still be restored.",
  "is-default": "The default workspace cannot be deleted. Make another the default first.",
  "in-group": "Do that in a private chat with me.",
};

export const texts = defineTexts({
  en: {
    refusals,
    here: (name: string) => `This chat is in the workspace ${name}.`,
    isDefault: "default",
    template: (name: string) => `template ${name}`,
    made: (day: string, by: string) => `made ${day}${by && ` by ${by}`}`,
    active: (day: string | undefined) => (day ? `last used ${day}` : "never used"),
    deleted: (day: string) => `deleted, restorable until ${day}`,
    created: (name: string, use: string) => `Made ${name}. Put a chat in it with ${use}.`,
    switched: "The files of the workspace it was in stay there.",
    madeDefault: (name: string) =>
      `${name} is now the default. A chat that chose a workspace, or has files of its own in one, stays there.`,
    confirm: (name: string, files: number, audiences: number, command: string) =>
      `Files in ${name}: ${files}. People and groups with files of their own there: ${audiences}. ` +
      `They will lose sight of them. To delete it, send ${command}.`,
    gone: (name: string, restore: string) =>
      `Deleted ${name}, and its chats have left it. For 30 days, ${restore} brings it back with its files.`,
    restored: (name: string) => `Restored ${name}.`,
    use: "Use:",
    forms: [
      "list",
      "new NAME [TEMPLATE [DESCRIPTION]]",
      "use NAME",
      "default NAME",
      "delete NAME",
      "restore NAME",
    ],
    templates: `Templates: ${TEMPLATES}, or \`copy:NAME\` for another workspace's shared files.`,
  },
  zh: {
    refusals: {
      unknown: "没有这个名字的工作空间。",
      "no-template": `没有这个模板。可用：${TEMPLATES} 或 \`copy:名称\`。`,
      "bad-name": "名称最多 32 个字符，只能包含文字、数字、`-` 和 `_`。",
      "too-long": "描述最多 200 个字符。",
      "too-many": "最多只能有 50 个工作空间，仍可恢复的也算在内。",
      taken: "这个名称已被占用，可能属于一个已删除但仍可恢复的工作空间。",
      "is-default": "不能删除默认工作空间。请先把另一个设为默认。",
      "in-group": "请在私聊中进行这项操作。",
    },
    here: (name) => `当前聊天使用工作空间 ${name}。`,
    isDefault: "默认",
    template: (name) => `模板 ${name}`,
    made: (day, by) => `${day}${by && ` 由 ${by}`} 创建`,
    active: (day) => (day ? `最近使用 ${day}` : "尚未使用"),
    deleted: (day) => `已删除，${day} 前可恢复`,
    created: (name, use) => `已创建 ${name}。发送 ${use} 即可切换过去。`,
    switched: "原工作空间的文件仍保留在原处。",
    madeDefault: (name) => `${name} 已设为默认。已选定工作空间或已有自己文件的聊天仍留在原处。`,
    confirm: (name, files, audiences, command) =>
      `${name} 中有 ${files} 个文件，${audiences} 个用户或群组在其中存有自己的文件，删除后他们将看不到这些文件。` +
      `确认删除请发送 ${command}。`,
    gone: (name, restore) => `已删除 ${name}，其中的聊天已移出。30 天内发送 ${restore} 可连同文件一起恢复。`,
    restored: (name) => `已恢复 ${name}。`,
    use: "用法：",
    forms: ["list", "new 名称 [模板 [描述]]", "use 名称", "default 名称", "delete 名称", "restore 名称"],
    templates: `模板：${TEMPLATES}，或用 \`copy:名称\` 复制另一个工作空间的共享文件。`,
  },
});
