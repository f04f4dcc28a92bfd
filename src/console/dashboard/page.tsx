import {
  Alert,
  Badge,
  Button,
  Group,
  Progress,
  SegmentedControl,
  SimpleGrid,
  Stack,
  Text,
} from "@mantine/core";
import { IconAlertTriangle, IconRocket } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link, Redirect, useLocation } from "wouter";
import type { Output } from "../../api/route.ts";
import { readQuotas } from "../../api/routes/metrics.ts";
import { listRequests } from "../../api/routes/people.ts";
import { listSessions } from "../../api/routes/sessions.ts";
import { readStatus } from "../../api/routes/setup.ts";
import { useList, useRead } from "../api.ts";
import { bytes, compact, fromNow } from "../format.ts";
import { texts } from "../language.ts";
import { Facts, Page, Panel } from "../ui/layout.tsx";
import { optionsOf } from "../ui/pickers.tsx";
import { Loaded } from "../ui/states.tsx";
import { pageNames } from "../words.ts";
import { Charts, type Span } from "./charts.tsx";

const t = texts({
  healthy: ["Running", "运行中"],
  troubled: ["Needs attention", "需要处理"],
  noModel: ["No model", "未设置模型"],
  unfinished: [
    "The bot still lacks a model, a chat platform or an owner.",
    "机器人还缺少模型、聊天平台或主人。",
  ],
  finish: ["Finish the set-up", "继续设置"],
  problems: ["Problems", "问题"],
  doctor: ["Open the doctor", "打开诊断"],
  requests: [
    (count: number) => `Waiting for your approval: ${count}`,
    (count: number) => `等待你批准：${count}`,
  ],
  undelivered: ["Some replies were not delivered", "有回复未送达"],
  quotas: ["Free plan", "免费额度"],
  estimate: [
    (when: string) => `An estimate for this bot alone. The daily quotas reset ${when}.`,
    (when: string) => `仅为本机器人的估算。每日额度将在${when}重置。`,
  ],
});

const spans = texts<Record<Span, string>>({
  day: ["24 hours", "24 小时"],
  week: ["7 days", "7 天"],
  month: ["30 days", "30 天"],
});

const quotaNames = texts({
  workerRequests: ["Worker requests", "Worker 请求"],
  objectRequests: ["Object requests", "对象请求"],
  objectDuration: ["Object duration, GB-s", "对象运行时长（GB-s）"],
  objectRowsWritten: ["Object rows written", "对象写入行数"],
  objectRowsRead: ["Object rows read", "对象读取行数"],
  d1RowsWritten: ["D1 rows written", "D1 写入行数"],
  d1RowsRead: ["D1 rows read", "D1 读取行数"],
  d1Storage: ["D1 storage", "D1 存储"],
});

type Status = Output<typeof readStatus>;

function Health({ model, channels, version, problems }: Status): ReactNode {
  const isWell = model !== null && problems.length === 0;
  return (
    <Group gap="2px 8px" mt={4}>
      <Badge color={isWell ? "leaf" : "orange"}>{isWell ? t.healthy : t.troubled}</Badge>
      <Facts>{[model ?? t.noModel, channels.join(", "), `v${version}`]}</Facts>
    </Group>
  );
}

function Concerns({ model, channels, claimed, problems }: Status): ReactNode {
  const waiting = useList(listRequests, {}).data?.length;
  const undelivered = useRead(listSessions, { only: "undelivered", limit: 1 }).data?.items.length;
  const calls = [
    waiting ? { href: "/people", label: t.requests(waiting) } : [],
    undelivered ? { href: "/sessions/undelivered", label: t.undelivered } : [],
  ].flat();
  return (
    <>
      {!(model && claimed && channels.length > 0) && (
        <Alert icon={<IconRocket size={18} />} title={t.unfinished}>
          <Button component={Link} href="/setup" size="xs">
            {t.finish}
          </Button>
        </Alert>
      )}
      {problems.length > 0 && (
        <Alert color="orange" icon={<IconAlertTriangle size={18} />} title={t.problems}>
          {problems.map((problem) => (
            <Text key={problem} size="sm">
              {problem}
            </Text>
          ))}
          <Button component={Link} href="/doctor" size="xs" variant="default" mt="xs">
            {t.doctor}
          </Button>
        </Alert>
      )}
      {calls.length > 0 && (
        <Group gap="xs">
          {calls.map(({ href, label }) => (
            <Button key={href} component={Link} href={href} size="xs" variant="light" color="orange">
              {label}
            </Button>
          ))}
        </Group>
      )}
    </>
  );
}

function Quotas(): ReactNode {
  const read = useRead(readQuotas, {});
  return (
    <Panel title={t.quotas} lead={read.data && t.estimate(fromNow(read.data.resetsAt))}>
      <Loaded query={read}>
        {({ quotas }) => (
          <SimpleGrid cols={{ base: 1, xs: 2, lg: 4 }} spacing="lg" verticalSpacing="md" p="md">
            {quotas.map(({ id, unit, used, limit }) => {
              const show = unit === "bytes" ? bytes : compact;
              const share = used / limit;
              return (
                <Stack key={id} gap={6}>
                  <Group justify="space-between" gap={4}>
                    <Text size="xs" fw={550}>
                      {quotaNames[id]}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {show(used)} / {show(limit)}
                    </Text>
                  </Group>
                  <Progress
                    size="sm"
                    value={Math.min(100, share * 100)}
                    color={share > 0.9 ? "red" : share > 0.7 ? "orange" : "leaf.5"}
                    aria-label={quotaNames[id]}
                  />
                </Stack>
              );
            })}
          </SimpleGrid>
        )}
      </Loaded>
    </Panel>
  );
}

export default function Dashboard(): ReactNode {
  const [address] = useLocation();
  const [span, setSpan] = useState<Span>("week");
  const status = useRead(readStatus, {});
  if (address === "/" && status.data && !(status.data.model && status.data.claimed))
    return <Redirect to="/setup" replace />;
  return (
    <Page
      title={pageNames.dashboard}
      lead={status.data && <Health {...status.data} />}
      actions={<SegmentedControl size="xs" data={optionsOf(spans)} value={span} onChange={setSpan} />}
    >
      <Loaded query={status}>
        {(data) => (
          <>
            <Concerns {...data} />
            <Charts span={span} />
            <Quotas />
          </>
        )}
      </Loaded>
    </Page>
  );
}
