import type { Finding } from "../../sdk/findings.ts";

// The doctor writes English. These say in Chinese what each of its codes means, and its own words follow as the detail.

export const AREAS: Partial<Record<string, string>> = {
  settings: "设置",
  storage: "存储",
  models: "模型",
  access: "访问",
  nodes: "节点",
  plugins: "插件",
};

const FINE: Partial<Record<string, string>> = {
  settings: "设置有效。",
  database: "D1 已是最新结构。",
  bucket: "R2 可用。",
  model: "模型能回复。",
  model_untried: "未调用模型。",
  channel: "已连接。",
  polling: "通过轮询接收消息。",
  webhook: "Webhook 已就绪。",
  privacy_mode: "隐私模式已开启，只影响群聊。",
  access: "陌生人不能直接使用。",
  nodes: "有节点在线。",
  plugins: "插件已加载。",
};

const RECONNECT = "请到“初始设置”重新连接 Telegram。";

const TROUBLES: Partial<Record<string, string>> = {
  check_failed: "这项检查没能完成，请重试。",
  settings_invalid: "设置无法使用，修正之前机器人不提供服务。",
  settings_unread: "读不到设置，修正之前机器人不提供服务。",
  setting_wrong: "有一项设置不对，请在设置它的地方修正。",
  variable_overridden: "有环境变量被已保存的设置覆盖。请在“设置”中重置该项，或删除该变量。",
  binding_missing: "缺少绑定。请在 wrangler.toml 中补回，再重新部署。",
  bucket_missing: "有文件存放在已解绑的 R2 存储桶里，请把它重新绑定为 BLOBS。",
  bucket_failing: "R2 出错，请确认账号已启用 R2。",
  schema_newer: "数据库来自更新的版本。除非其更新日志允许回退，否则请换回那个版本。",
  tables_missing: "D1 缺少数据表，请把备份恢复到新的数据库。",
  cron_silent: "定时触发器似乎没有运行，请检查 wrangler.toml 中的 crons。",
  undelivered: "有回复未送达，请到“会话”中重发或丢弃。",
  no_model: "还没有模型，请到“初始设置”选择。",
  model_setting: "模型设置有误，请到“设置”中修正。",
  model_failing: "模型调用失败，请检查密钥、地址和模型名称。",
  provider_plain: "发给服务商的对话没有加密，请改用 https 地址。",
  no_channel: "目前只有网页对话，可到“初始设置”连接聊天平台。",
  channel_failing: "连不上聊天平台，请检查令牌，以及它的服务是否在运行。",
  webhook_missing: `没有注册 Webhook，因此收不到消息。${RECONNECT}`,
  webhook_elsewhere: "Telegram 把消息发往了别的地址。请重新连接，或给这个机器人换一个令牌。",
  webhook_failing: "Telegram 投递消息失败。请重新连接，并确认防火墙放行 /webhooks/。",
  webhook_narrow: `Webhook 漏收了部分类型的更新。${RECONNECT}`,
  privacy_mode: "隐私模式可能让机器人收不到群里的 @。请把它设为管理员，或在 @BotFather 关闭后重新拉进群。",
  webhook_closed: "未设置 MILKY_WEBHOOK_TOKEN，所有事件都会被拒绝。请设置它，并填入服务端的 Webhook 地址。",
  server_unguarded: "Milky 服务端可能没有访问令牌。请设置一个，并填入 MILKY_ACCESS_TOKEN。",
  socket_closed: "OneBot 服务端无法连接，请设置环境变量 ONEBOT_ACCESS_TOKEN。",
  no_owner: "聊天平台上还没有主人，请到“初始设置”生成认领码。",
  identity_unknown: "设置中有身份不属于任何聊天平台，请照 /whoami 的结果填写。",
  access_open: "任何人都能使用机器人。若非有意，请把 access 改为 pairing。",
  owners_unreserved: "其他人可能用光每日额度，请把 spending.othersShare 调到 1 以下。",
  secrets_equal: "管理令牌与加密密钥相同，请给 NAHIDA_ADMIN_TOKEN 换一个随机值。",
  node_offline: "有节点离线。请在那台机器上启动它，或到“节点”中撤销。",
  plugin_waiting: "有插件在等待它依赖的插件。请启用依赖，或停用它。",
  plugin_failed: "有插件出错。请排除原因后到“插件”中重启，或停用它。",
  tool_server: "读不到某个工具服务器的工具，请检查它的地址和请求头。",
};

/** Undefined for a code of someone else's plugin. */
export function inChinese({ code, level }: Pick<Finding, "code" | "level">): string | undefined {
  return (level === "ok" ? FINE : TROUBLES)[code];
}
