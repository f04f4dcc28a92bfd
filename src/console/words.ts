import { texts } from "./language.ts";

/** The words that several pages use. */
export const words = texts({
  add: ["Add", "添加"],
  all: ["All", "全部"],
  approve: ["Approve", "批准"],
  cancel: ["Cancel", "取消"],
  close: ["Close", "关闭"],
  delete: ["Delete", "删除"],
  deny: ["Deny", "拒绝"],
  edit: ["Edit", "编辑"],
  history: ["History", "历史"],
  model: ["Model", "模型"],
  name: ["Name", "名称"],
  noMatch: ["Nothing matches", "没有匹配的结果"],
  restore: ["Restore", "恢复"],
  save: ["Save", "保存"],
  saved: ["Saved", "已保存"],
  search: ["Search", "搜索"],
  stop: ["Stop", "停止"],
  tokens: [(amount: string) => `${amount} tokens`, (amount: string) => `${amount} token`],
});

export const pageNames = texts({
  dashboard: ["Dashboard", "概览"],
  chat: ["Chat", "对话"],
  sessions: ["Sessions", "会话"],
  people: ["People", "成员"],
  workspace: ["Workspace", "工作区"],
  memory: ["Memory", "记忆"],
  jobs: ["Jobs and tasks", "定时与任务"],
  nodes: ["Nodes", "节点"],
  plugins: ["Plugins", "插件"],
  settings: ["Settings", "设置"],
  audit: ["Audit log", "审计日志"],
  doctor: ["Doctor", "诊断"],
  setup: ["Set-up", "初始设置"],
});
