import { Badge, Select, Text, Textarea, TextInput } from "@mantine/core";
import { IconClock } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Item } from "../../api/route.ts";
import { cancelJob, changeJob, createJob, listAllJobs, listJobs } from "../../api/routes/jobs.ts";
import { api, useList } from "../api.ts";
import { texts } from "../language.ts";
import { ActionButton, DANGER, DialogButton, type Fields, SMALL } from "../ui/actions.tsx";
import { Panel, Row } from "../ui/layout.tsx";
import { optionsOf, SessionField } from "../ui/pickers.tsx";
import { Empty, Listed } from "../ui/states.tsx";
import { words } from "../words.ts";

const t = texts({
  title: ["Jobs", "定时任务"],
  none: ["Nothing is scheduled", "还没有定时任务"],
  noneWhy: [
    "Add a job here, or ask the bot in the chat to remind you of something.",
    "可以在这里添加，也可以在聊天里让机器人提醒你。",
  ],
  create: ["New job", "新建任务"],
  kind: ["Kind", "类型"],
  kindWhy: [
    "A reminder is sent as it is. A prompt is run by the model.",
    "提醒会原样发送，提示词则交给模型执行。",
  ],
  text: ["Text", "内容"],
  when: ["When", "时间"],
  whenWhy: [
    "Such as in 20m, 09:00, every 2h, or a cron expression.",
    "例如 in 20m、09:00、every 2h，或 cron 表达式。",
  ],
  next: [(time: string) => `next ${time}`, (time: string) => `下次 ${time}`],
  paused: ["Paused", "已暂停"],
  pause: ["Pause", "暂停"],
  resume: ["Resume", "继续"],
});

export const taskKinds = texts({
  agent: ["Sub-agent", "子智能体"],
  reminder: ["Reminder", "提醒"],
  prompt: ["Prompt", "提示词"],
  heartbeat: ["Heartbeat", "心跳"],
});

function JobFields({ job }: { job?: Item<typeof listJobs> }): ReactNode {
  return (
    <>
      <Textarea
        name="text"
        label={t.text}
        defaultValue={job?.text}
        required
        autosize
        minRows={2}
        data-autofocus
      />
      <TextInput name="when" label={t.when} description={t.whenWhy} placeholder={job?.when} required={!job} />
    </>
  );
}

function JobActions({ session, job }: { session: string; job: Item<typeof listJobs> }): ReactNode {
  const at = { session, id: job.id };
  return (
    <>
      <ActionButton run={() => api.call(changeJob, { ...at, isPaused: !job.isPaused })}>
        {job.isPaused ? t.resume : t.pause}
      </ActionButton>
      {job.kind !== "heartbeat" && (
        <>
          <DialogButton
            label={words.edit}
            confirm={words.save}
            look={SMALL}
            run={(field) =>
              api.call(changeJob, { ...at, text: field("text"), when: field("when") || undefined })
            }
          >
            <JobFields job={job} />
          </DialogButton>
          <DialogButton label={words.delete} look={DANGER} run={() => api.call(cancelJob, at)}>
            <Text size="sm" lineClamp={4}>
              {job.text}
            </Text>
          </DialogButton>
        </>
      )}
    </>
  );
}

function NewJob({ session }: { session?: string }): ReactNode {
  function create(field: Fields): Promise<unknown> {
    const kind = field("kind") === "prompt" ? "prompt" : "reminder";
    return api.call(createJob, {
      session: session ?? field("session"),
      kind,
      text: field("text"),
      when: field("when"),
    });
  }
  return (
    <DialogButton label={t.create} confirm={words.add} run={create}>
      {!session && <SessionField />}
      <Select
        name="kind"
        label={t.kind}
        description={t.kindWhy}
        defaultValue="reminder"
        data={optionsOf({ reminder: taskKinds.reminder, prompt: taskKinds.prompt })}
      />
      <JobFields />
    </DialogButton>
  );
}

function JobRow({
  job,
  session,
  where,
}: {
  job: Item<typeof listJobs>;
  session: string;
  where?: string;
}): ReactNode {
  return (
    <Row
      title={
        <Text inherit lineClamp={3}>
          {job.text}
        </Text>
      }
      badges={job.isPaused && <Badge color="orange">{t.paused}</Badge>}
      facts={[taskKinds[job.kind], where, job.when, job.next && t.next(job.next.local)]}
      actions={<JobActions session={session} job={job} />}
    />
  );
}

const NO_JOBS = (
  <Empty icon={IconClock} title={t.none}>
    {t.noneWhy}
  </Empty>
);

export function Jobs({ session }: { session: string }): ReactNode {
  return (
    <Panel title={t.title} actions={<NewJob session={session} />}>
      <Listed list={useList(listJobs, { session })} empty={NO_JOBS}>
        {(job) => <JobRow key={job.id} job={job} session={session} />}
      </Listed>
    </Panel>
  );
}

export function AllJobs(): ReactNode {
  return (
    <Panel title={t.title} actions={<NewJob />}>
      <Listed list={useList(listAllJobs, {})} empty={NO_JOBS}>
        {(job) => (
          <JobRow
            key={`${job.session} ${job.id}`}
            job={job}
            session={job.session}
            where={job.sessionName || job.session}
          />
        )}
      </Listed>
    </Panel>
  );
}
