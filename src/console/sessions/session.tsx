import { Badge, Button, Text } from "@mantine/core";
import { IconArrowLeft, IconChecks } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import {
  discardUndelivered,
  listUndelivered,
  readSession,
  retryUndelivered,
  stopSession,
} from "../../api/routes/sessions.ts";
import { api, useList, useRead } from "../api.ts";
import { Jobs } from "../jobs/jobs.tsx";
import { texts } from "../language.ts";
import { ActionButton, DANGER, DialogButton, SMALL } from "../ui/actions.tsx";
import { Facts, Fold, Page, PageTabs, Panel, Row, When } from "../ui/layout.tsx";
import { Empty, Listed, Loaded } from "../ui/states.tsx";
import { pageNames, words } from "../words.ts";
import { sessionAddress } from "./address.ts";
import { Runs } from "./runs.tsx";
import { Transcript } from "./transcript.tsx";

const REFRESH_MS = 15_000;

const t = texts({
  transcript: ["Transcript", "对话记录"],
  runs: ["Runs", "运行"],
  jobs: ["Jobs", "定时任务"],
  undelivered: ["Undelivered", "未送达"],
  idle: ["Idle", "空闲"],
  running: [(steps: number) => `Running, step ${steps + 1}`, (steps: number) => `运行中，第 ${steps + 1} 步`],
  waiting: [(count: number) => `${count} waiting`, (count: number) => `${count} 条排队中`],
  pending: [(count: number) => `Pending calls: ${count}`, (count: number) => `${count} 个调用未完成`],
  delivered: ["Every reply was delivered", "所有回复都已送达"],
  attempts: [(count: number) => `Tries: ${count}`, (count: number) => `已尝试 ${count} 次`],
  retry: ["Send again", "重新发送"],
  queued: ["Queued to be sent again", "已排队重新发送"],
  discard: ["Discard", "丢弃"],
  discardWhy: ["This reply will never be sent.", "这条回复将不再发送。"],
});

function Undelivered({ session }: { session: string }): ReactNode {
  return (
    <Panel>
      <Listed
        list={useList(listUndelivered, { session })}
        empty={<Empty icon={IconChecks} title={t.delivered} />}
      >
        {({ id, at, attempts, failure, text }) => (
          <Row
            key={id}
            title={failure}
            facts={[<When key="at" at={at} />, t.attempts(attempts)]}
            actions={
              <>
                <ActionButton run={() => api.call(retryUndelivered, { session, id })} done={t.queued}>
                  {t.retry}
                </ActionButton>
                <DialogButton
                  label={t.discard}
                  look={DANGER}
                  run={() => api.call(discardUndelivered, { session, id })}
                >
                  <Text size="sm">{t.discardWhy}</Text>
                </DialogButton>
              </>
            }
          >
            <Fold summary={text.slice(0, 200)}>{text}</Fold>
          </Row>
        )}
      </Listed>
    </Panel>
  );
}

export function Session({ session, tab }: { session: string; tab: string | undefined }): ReactNode {
  const read = useRead(readSession, { session }, { everyMs: REFRESH_MS });
  const { name, model, run, waiting, operations } = read.data ?? {};
  const state = read.data && (run ? t.running(run.steps) : t.idle);
  return (
    <Page
      title={name || session}
      lead={
        <Facts>
          {[
            name && session,
            model,
            state,
            waiting && t.waiting(waiting),
            operations && t.pending(operations),
          ]}
        </Facts>
      }
      actions={
        <>
          {Boolean(run || operations) && (
            <ActionButton color="red" variant="light" run={() => api.call(stopSession, { session })}>
              {words.stop}
            </ActionButton>
          )}
          <Button component={Link} href="/sessions" {...SMALL} leftSection={<IconArrowLeft size={14} />}>
            {pageNames.sessions}
          </Button>
        </>
      }
    >
      <Loaded query={read}>
        {({ undelivered }) => (
          <PageTabs
            base={sessionAddress(session)}
            current={tab}
            tabs={[
              { id: "transcript", label: t.transcript, content: <Transcript session={session} /> },
              { id: "runs", label: t.runs, content: <Runs session={session} /> },
              { id: "jobs", label: t.jobs, content: <Jobs session={session} /> },
              {
                id: "undelivered",
                label: t.undelivered,
                badge: undelivered > 0 && <Badge color="red">{undelivered}</Badge>,
                content: <Undelivered session={session} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
