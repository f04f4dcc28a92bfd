import { Badge, Select, Text } from "@mantine/core";
import { IconListCheck } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { listTasks } from "../../api/routes/tasks.ts";
import type { TaskStatus } from "../../sdk/tasks.ts";
import { useList } from "../api.ts";
import { compact, duration } from "../format.ts";
import { texts } from "../language.ts";
import { sessionAddress } from "../sessions/address.ts";
import { Page, Panel, Row, When } from "../ui/layout.tsx";
import { optionsOf } from "../ui/pickers.tsx";
import { Empty, Listed, NO_MATCH } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";
import { AllJobs, taskKinds } from "./jobs.tsx";

const t = texts({
  lead: [
    "A job is a schedule in one session. A task is one run of a job, or a sub-agent.",
    "定时任务属于某个会话。它的每次执行，以及每个子智能体，都会留下一条任务记录。",
  ],
  tasks: ["Tasks of all sessions", "所有会话的任务记录"],
  status: ["Status", "状态"],
  none: ["No task has run yet", "还没有任务记录"],
  missed: [(count: number) => `${count} missed`, (count: number) => `错过 ${count} 次`],
});

const statuses = texts<Record<TaskStatus, string>>({
  queued: ["Queued", "排队中"],
  running: ["Running", "运行中"],
  done: ["Done", "完成"],
  quiet: ["Nothing to say", "无需回复"],
  failed: ["Failed", "失败"],
  "timed out": ["Timed out", "超时"],
  stopped: ["Stopped", "已停止"],
  capped: ["Over a cap", "超出限额"],
  skipped: ["Skipped", "已跳过"],
});

const COLORS: Partial<Record<TaskStatus, string>> = {
  running: "cyan",
  done: "leaf",
  failed: "red",
  "timed out": "red",
  capped: "orange",
};

function Tasks(): ReactNode {
  const [status, setStatus] = useState<TaskStatus | null>(null);
  const tasks = useList(listTasks, { status: status ?? undefined });
  return (
    <Panel
      title={t.tasks}
      actions={
        <Select
          w={170}
          clearable
          aria-label={t.status}
          placeholder={t.status}
          data={optionsOf(statuses)}
          value={status}
          onChange={setStatus}
        />
      }
    >
      <Listed list={tasks} empty={status ? NO_MATCH : <Empty icon={IconListCheck} title={t.none} />}>
        {({ id, kind, label, status, queuedAt, startedAt, endedAt, tokens, missed, fault }) => (
          <Row
            key={id}
            // A reminder runs no model, so it has no session of its own.
            href={kind === "reminder" || !startedAt ? undefined : sessionAddress(id)}
            title={label || taskKinds[kind]}
            badges={<Badge color={COLORS[status] ?? "gray"}>{statuses[status]}</Badge>}
            facts={[
              taskKinds[kind],
              id,
              <When key="at" at={queuedAt} />,
              startedAt && endedAt && duration(endedAt - startedAt),
              tokens && words.tokens(compact(tokens)),
              missed && t.missed(missed),
            ]}
          >
            {fault && (
              <Text size="xs" c="red">
                {fault}
              </Text>
            )}
          </Row>
        )}
      </Listed>
    </Panel>
  );
}

export default function JobsPage(): ReactNode {
  return (
    <Page title={pageNames.jobs} lead={t.lead}>
      <AllJobs />
      <Tasks />
    </Page>
  );
}
