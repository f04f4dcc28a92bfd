import { Badge, Stack, Text, TextInput } from "@mantine/core";
import { IconDevicesPc } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import type { Output } from "../../api/route.ts";
import { listNodes, pairNode, revokeNode } from "../../api/routes/nodes.ts";
import { api, useList } from "../api.ts";
import { fromNow } from "../format.ts";
import { texts } from "../language.ts";
import { Copyable, DANGER, DialogButton, type Fields } from "../ui/actions.tsx";
import { Facts, Page, Panel, Row, When } from "../ui/layout.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";

const REFRESH_MS = { pairing: 3000, otherwise: 30_000 };

const t = texts({
  lead: [
    "Your own machines, which dial in to run commands for owners.",
    "你自己的机器。它们主动连接机器人，为主人执行命令。",
  ],
  pair: ["Pair a machine", "配对机器"],
  makeCode: ["Make a code", "生成配对码"],
  relays: ["Relays", "中继"],
  relaysWhy: [
    "Optional: services on its network that the bot may reach, separated by commas.",
    "可选：允许机器人通过它访问的内网服务，用逗号分隔。",
  ],
  run: [(name: string) => `Run this on ${name}`, (name: string) => `在 ${name} 上运行`],
  expires: [
    (when: string) => `The code works once, and expires ${when}.`,
    (when: string) => `配对码只能用一次，${when}过期。`,
  ],
  none: ["No machine is paired", "还没有配对的机器"],
  noneWhy: [
    "A node lets the bot run commands, read files and drive a browser on a computer of yours.",
    "有了节点，机器人就能在你的电脑上执行命令、读取文件和操作浏览器。",
  ],
  seen: [(when: string) => `last seen ${when}`, (when: string) => `最后在线：${when}`],
  revoke: ["Revoke", "撤销"],
  revokeWhy: [
    (name: string) => `${name} is cut off at once, and needs a new code to come back.`,
    (name: string) => `${name} 会立即断开，需要新的配对码才能重新连接。`,
  ],
  online: ["Online", "在线"],
  connecting: ["Connecting", "连接中"],
  offline: ["Offline", "离线"],
});

const COLORS = { online: "leaf", connecting: "orange", offline: "gray" };

export default function Nodes(): ReactNode {
  const [pairing, setPairing] = useState<Output<typeof pairNode>>();
  const nodes = useList(listNodes, {}, { everyMs: pairing ? REFRESH_MS.pairing : REFRESH_MS.otherwise });
  if (pairing && nodes.data?.some(({ name, state }) => name === pairing.name && state === "online"))
    setPairing(undefined);

  async function pair(field: Fields): Promise<void> {
    const relays = field("relays")
      .split(/[\s,，]+/)
      .filter(Boolean);
    setPairing(await api.call(pairNode, { name: field("name"), relays }));
  }

  return (
    <Page
      title={pageNames.nodes}
      lead={t.lead}
      actions={
        <DialogButton label={t.pair} confirm={t.makeCode} run={pair}>
          <TextInput name="name" label={words.name} placeholder="laptop" required data-autofocus />
          <TextInput name="relays" label={t.relays} description={t.relaysWhy} />
        </DialogButton>
      }
    >
      {pairing && (
        <Panel title={t.run(pairing.name)} lead={t.expires(fromNow(pairing.expiresAt))}>
          <Stack p="md">
            <Copyable>{pairing.command}</Copyable>
          </Stack>
        </Panel>
      )}
      <Panel>
        <Listed
          list={nodes}
          empty={
            <Empty icon={IconDevicesPc} title={t.none}>
              {t.noneWhy}
            </Empty>
          }
        >
          {({ name, state, platform, version, lastSeenAt, capabilities, relays, calls }) => (
            <Row
              key={name}
              title={name}
              badges={<Badge color={COLORS[state]}>{t[state]}</Badge>}
              facts={[
                platform,
                version && `v${version}`,
                state !== "online" && lastSeenAt && t.seen(fromNow(lastSeenAt)),
                capabilities.join(", "),
                relays.length > 0 && `${t.relays}: ${relays.join(", ")}`,
              ]}
              actions={
                <DialogButton label={t.revoke} look={DANGER} run={() => api.call(revokeNode, { name })}>
                  <Text size="sm">{t.revokeWhy(name)}</Text>
                </DialogButton>
              }
            >
              {calls.map(({ id, summary, startedAt }) => (
                <Facts key={id}>
                  {[<code key="call">{summary}</code>, <When key="at" at={startedAt} />]}
                </Facts>
              ))}
            </Row>
          )}
        </Listed>
      </Panel>
    </Page>
  );
}
