import {
  hasRole,
  InputError,
  type Job,
  type JobRequest,
  type JobService,
  PermissionDenied,
} from "nahida-sdk";
import { identityOf, isOwnerAlone, sessionIdOf } from "../../../core/access.ts";
import { describeSchedule, nextDue, paceOf, parseSchedule, type Schedule } from "../../../core/schedule.ts";
import { DAY, localTime, MINUTE, SECOND } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { privateChatOf } from "../../../host/channels.ts";
import { childTools } from "../../../host/policy.ts";
import { listTasks } from "../../../store/tasks.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { HEARTBEAT } from "../work/heartbeat.ts";
import type { StoredJob } from "../work/jobs.ts";
import { modelNamed } from "./session.ts";

const MAX_TEXT: Record<JobRequest["kind"], number> = { reminder: 2000, prompt: 8000 };
const MAX_RUNS = 20;
const CHECKLIST_RULES =
  "The heartbeat follows HEARTBEAT.md and the heartbeat settings. It can only be paused or resumed.";

export function describeJob(session: Session, bot: Bot, job: StoredJob): Job {
  const { id, kind, text, schedule, sender, isPaused = false, nextAt } = job;
  const timeZone = schedule?.timeZone ?? session.timeZone(bot);
  const when = schedule ? describeSchedule(schedule) : `every ${bot.settings.heartbeat.everyMinutes}m`;
  const next =
    isPaused || nextAt === undefined ? undefined : { at: nextAt, local: localTime(nextAt, timeZone) };
  return { id, kind, text, when, timeZone, by: identityOf(session.chat, sender.id), isPaused, next };
}

/** All but a heartbeat that has stopped beating. */
export function listedJobs({ jobs }: Session, { settings }: Bot): StoredJob[] {
  const quietSince = Date.now() - DAY - settings.heartbeat.everyMinutes * MINUTE;
  return jobs.all().filter((job) => job.isPaused || (job.beatAt ?? Infinity) > quietSince);
}

/** `isSuspect`: outside text may be behind this call. The job then carries that mark. */
export function jobService(
  session: Session,
  standing: Admitted,
  { isSuspect, taint }: { isSuspect(): boolean; taint(): void },
): JobService {
  const { bot, caller, sender } = standing;
  const { chat, jobs } = session;
  const limits = bot.settings.jobs;

  function shown(job: StoredJob): Job {
    if (job.tainted) taint();
    return describeJob(session, bot, job);
  }

  function requireChat(): void {
    if (session.state.child) throw new PermissionDenied("A sub-agent or a job cannot manage jobs.");
  }

  function own(id: number): StoredJob {
    requireChat();
    const job = jobs.get(id);
    if (!job) throw new InputError(`There is no job ${id} here.`);
    if (job.sender.id !== sender.id && caller.role !== "owner")
      throw new PermissionDenied(`Job ${id} is someone else's.`);
    return job;
  }

  function textOf(kind: JobRequest["kind"], given: string): string {
    if (kind === "prompt" && !hasRole(caller.role, "member"))
      throw new PermissionDenied(
        "A job that runs the model needs the role member. A guest may set plain reminders.",
      );
    const text = bot.redact(given).trim().toWellFormed();
    if (text === "" || text.length > MAX_TEXT[kind])
      throw new InputError(`A ${kind} has 1 to ${MAX_TEXT[kind]} characters, and this has ${text.length}.`);
    return text;
  }

  /** This session's choice, or else that of the chat that it is a topic of, or else the person's own. */
  async function usualZone(): Promise<string> {
    const own = privateChatOf(bot, caller.identity);
    const others = [{ ...chat, topic: undefined }, ...(own ? [own] : [])]
      .map(sessionIdOf)
      .filter((id) => id !== session.id);
    let zone = session.state.choices.timeZone;
    for (const id of new Set(others))
      zone ??= (await session.env.SESSIONS.getByName(id).status())?.choices.timeZone;
    return zone ?? bot.settings.timeZone;
  }

  /** Every run writes rows, which are the scarce quota, so the runs of people other than owners have a limit. */
  function scheduleOf(when: string, timeZone: string, id?: number): Schedule {
    const now = Date.now();
    const schedule = parseSchedule(when, timeZone, now);
    const { gapMs, perDay } = paceOf(schedule, now);
    if (gapMs < limits.minIntervalSeconds * SECOND)
      throw new InputError(`A job may run every ${limits.minIntervalSeconds} s at most. Try "every 1h".`);
    if (caller.role === "owner") return schedule;
    const others = jobs
      .all()
      .flatMap((job) => (job.id !== id && job.sender.id === sender.id && job.schedule) || []);
    const total = others.reduce((sum, other) => sum + paceOf(other, now).perDay, perDay);
    if (total <= limits.runsPerDay) return schedule;
    throw new InputError(
      `Your jobs here may run ${limits.runsPerDay} times a day in all, and this would make it ${total}.`,
    );
  }

  return {
    async create({ kind, when, timeZone, model, tools, ...request }) {
      requireChat();
      const text = textOf(kind, request.text);
      const schedule = scheduleOf(when, timeZone || (await usualZone()));
      const all = jobs.all();
      const theirs = all.filter((job) => job.sender.id === sender.id);
      const isOwner = caller.role === "owner";
      if ((isOwner ? theirs : all).length >= limits.perChat)
        throw new InputError(`A chat may have ${limits.perChat} jobs. Cancel one first.`);
      if (chat.kind === "group" && !isOwner && theirs.length >= limits.perChat / 5)
        throw new InputError(
          `You have ${theirs.length} jobs in this group, which is the most. Cancel one first.`,
        );
      if (tools) childTools(bot, { caller, chat, session: session.id }, { only: tools, strictly: true });
      const job: StoredJob = {
        id: session.state.counters.jobs + 1,
        kind,
        text,
        schedule,
        sender,
        tools,
        failures: 0,
        model: model ? modelNamed(model, standing) : undefined,
        tainted: isSuspect(),
        nextAt: nextDue(schedule, Date.now()),
      };
      session.commit(() => {
        session.state.counters.jobs = job.id;
        jobs.save(job);
      });
      return shown(job);
    },
    async list() {
      return listedJobs(session, bot).map(shown);
    },
    async change(id, { when, text, timeZone, isPaused }) {
      const job = own(id);
      const { kind, schedule: before } = job;
      const isRescheduled = Boolean(when || timeZone);
      if (kind !== "heartbeat" && before) {
        if (text !== undefined) Object.assign(job, { text: textOf(kind, text), tainted: isSuspect() });
        if (isRescheduled)
          job.schedule = scheduleOf(when || describeSchedule(before), timeZone || before.timeZone, id);
      } else if (isRescheduled || text !== undefined) {
        throw new InputError(CHECKLIST_RULES);
      }
      const { schedule } = job;
      if (isRescheduled || (job.isPaused && isPaused === false)) {
        // A single run that was paused past its time is made up for at once.
        const nextAt = schedule && ("at" in schedule ? schedule.at : nextDue(schedule, Date.now()));
        const isUnderWay = job.task !== undefined && !isRescheduled && schedule && "at" in schedule;
        Object.assign(job, {
          nextAt: isUnderWay ? undefined : nextAt,
          failures: 0,
          undelivered: 0,
          retry: undefined,
        });
        // Choosing when a job runs is enough to borrow its rights.
        job.tainted ||= isSuspect();
      }
      job.isPaused = isPaused ?? job.isPaused;
      session.commit(() => jobs.save(job));
      return shown(job);
    },
    async cancel(id) {
      const job = own(id);
      if (id === HEARTBEAT) throw new InputError(CHECKLIST_RULES);
      session.commit(() => jobs.remove(job));
    },
    async runs(id) {
      await session.reports.work();
      const runs = await listTasks(await session.database(), {
        session: session.id,
        job: id ?? "any",
        limit: MAX_RUNS,
      });
      // A label may be outside text, and a cause may quote the bot's settings.
      return runs.map((run) => ({ ...run, label: "", fault: isOwnerAlone(caller, chat) ? run.fault : null }));
    },
  };
}
