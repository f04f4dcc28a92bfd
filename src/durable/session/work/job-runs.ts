import { and, between, isNotNull } from "drizzle-orm";
import { escapeMarkdown, hasRole, inlineCode, type TaskEnding } from "nahida-sdk";
import { jobBrief } from "../../../agent/briefs.ts";
import { frameNote } from "../../../agent/framing.ts";
import { identityOf, isOwnerAlone } from "../../../core/access.ts";
import { ellipsize } from "../../../core/clip.ts";
import type { Texts } from "../../../core/texts.ts";
import { DAY, localTime, MINUTE, SECOND, utcDay } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { prefixOf } from "../../../host/command-line.ts";
import { childTools } from "../../../host/policy.ts";
import { outbox } from "../schema.ts";
import { notice } from "../sending/owners.ts";
import type { Session } from "../session.ts";
import { type Admitted, isAdmitted, type Standing } from "../standing.ts";
import { param, statement } from "../storage/statements.ts";
import { delegate, labelOf, newRecord } from "./delegate.ts";
import type { StoredJob } from "./jobs.ts";
import { leaveNote } from "./notes.ts";
import { isFailure, type TaskResult } from "./orders.ts";

// What happens when a job is due, and when its run has ended. All of it belongs inside a commit.

const LATE_AFTER = MINUTE;
const MAX_TRIES = 3;
const ALERTS = { kept: 5, length: 1000, repeatAfter: DAY };

const selectRefused = statement((database) =>
  database
    .select({ seq: outbox.seq })
    .from(outbox)
    .where(and(isNotNull(outbox.failure), between(outbox.at, param("from"), param("to"))))
    .prepare(),
);

/** One due time of a job. */
export interface Due {
  at: number;
  /** The later ones that had passed too by the time that it ran. */
  missed: number;
  tries: number;
  /** Set if its run began late. */
  isLate?: boolean;
  /** The day whose cap its run counts against, and whether the cause of a failure may be shown. */
  day?: string;
  isOwnerAlone?: boolean;
}

function zoneOf(session: Session, bot: Bot, job: StoredJob): string {
  return job.schedule?.timeZone ?? session.timeZone(bot);
}

/** Sends what a job has to say, and lets the model know, so that the person can ask about it. */
function deliver(
  session: Session,
  bot: Bot,
  job: StoredJob,
  due: Due,
  said: Pick<TaskResult, "text" | "tainted">,
): StoredJob {
  const { kind, sender } = job;
  const text = session.texts(bot, sender);
  const zone = zoneOf(session, bot, job);
  const late = due.isLate && text.jobLate(escapeMarkdown(`${localTime(due.at, zone)} (${zone})`), due.missed);
  const markdown = kind === "reminder" ? `⏰ ${escapeMarkdown(said.text)}` : said.text;
  const sentAt = Date.now();
  // First, since an answer may end inside a code block.
  session.outbox.say({ markdown: late ? `${late}\n\n${markdown}` : markdown });
  const source =
    kind === "heartbeat" ? "the heartbeat" : `job ${job.id} of ${identityOf(session.chat, sender.id)}`;
  const note = frameNote(`At ${localTime(Date.now(), zone)} ${source} sent this to the chat:`, said.text);
  leaveNote(session, { sender, text: note, tainted: said.tainted });
  return { ...job, sentAt };
}

/** Puts a run that needed no child session in the ledger. */
function record(
  session: Session,
  bot: Bot,
  job: StoredJob,
  due: Due,
  status: TaskEnding,
  fault: string | null = null,
): void {
  const { record } = newRecord(session, job.kind, job.text, { id: job.id, due });
  const ended = { ...record, status, fault, startedAt: record.queuedAt, endedAt: record.queuedAt };
  session.state.endedTasks = [...(session.state.endedTasks ?? []), ended];
  session.announce(bot, ended);
}

function nameOf(job: StoredJob, text: Texts): string {
  return job.kind === "heartbeat"
    ? text.theHeartbeat
    : text.theJob(job.id, escapeMarkdown(labelOf(job.text)));
}

function tell(
  session: Session,
  bot: Bot,
  job: StoredJob,
  write: (text: Texts, name: string) => string,
): void {
  const text = session.texts(bot, job.sender);
  session.outbox.say({ markdown: write(text, nameOf(job, text)) });
}

/** Pauses a job whose messages keep being refused, as in a topic that has been deleted. */
function checkDelivery(session: Session, bot: Bot, job: StoredJob): StoredJob {
  const { sentAt } = job;
  if (sentAt === undefined) return job;
  const undelivered = selectRefused(session.store).get({ from: sentAt, to: sentAt + SECOND })
    ? (job.undelivered ?? 0) + 1
    : 0;
  const isPaused = undelivered >= bot.settings.jobs.pauseAfter;
  // Owners may not read what another person's job is about.
  const write = (text: Texts): string =>
    text.jobUndeliverable(nameOf({ ...job, text: "…" }, text), inlineCode(session.id));
  if (isPaused) session.outbox.tellOwners(notice(`undeliverable:${session.id}:${job.id}:${sentAt}`, write));
  return { ...job, sentAt: undefined, undelivered, isPaused };
}

function paused(session: Session, bot: Bot, job: StoredJob, reason: (text: Texts) => string): StoredJob {
  const resume = `${prefixOf(bot.settings, session.chat.channel)}cron resume ${job.id}`;
  tell(session, bot, job, (text, name) => text.jobPaused(name, reason(text), resume));
  return { ...job, isPaused: true, retry: undefined };
}

function isOnce({ schedule }: StoredJob): boolean {
  return schedule !== undefined && "at" in schedule;
}

function spentOn({ spent }: StoredJob, day: string): NonNullable<StoredJob["spent"]> {
  return spent?.day === day ? spent : { day, tokens: 0 };
}

/** A cap is no failure, and passes by itself. The chat hears of it once a day. */
function capped(session: Session, bot: Bot, job: StoredJob, day: string): StoredJob {
  if (isOnce(job)) return paused(session, bot, job, (text) => text.jobCapReached);
  const spent = spentOn(job, day);
  if (!spent.isTold) tell(session, bot, job, (text, name) => `${text.jobRests(name)} ${text.jobCapReached}`);
  return { ...job, spent: { ...spent, isTold: true } };
}

function startChild(
  session: Session,
  standing: Admitted,
  job: StoredJob,
  given: Due,
  now: number,
): StoredJob {
  const { bot, caller } = standing;
  const { dailyTokens: limit, timeoutSeconds } = bot.settings.jobs;
  const { id, kind, model, tainted } = job;
  const day = utcDay(now);
  const due = { ...given, day, isOwnerAlone: isOwnerAlone(caller, session.chat) };
  const spent = spentOn(job, day);
  if (spent.tokens >= limit || session.ledger.reachedCap(standing)) {
    // One line a day says as much as one for every due time would.
    if (!spent.isTold) record(session, bot, job, due, "capped");
    return capped(session, bot, job, day);
  }
  const alerts = job.alerts?.filter((alert) => now - alert.at < ALERTS.repeatAfter);
  const text = jobBrief({ ...job, alerts, dueAt: due.at, now }, zoneOf(session, bot, job));
  const tools = childTools(bot, { caller, chat: session.chat, session: session.id }, { only: job.tools });
  const budget = { used: spent.tokens, limit };
  const brief = {
    kind,
    about: job.text,
    text,
    tools,
    namesTools: Boolean(job.tools?.length),
    model,
    tainted,
    timeoutSeconds,
    budget,
    job: { id, due },
  };
  return { ...job, alerts, task: delegate(session, standing, brief).number };
}

/** Returns the job as it is to be saved. `now` is the tick's time for the heartbeat. */
export function startJobRun(
  session: Session,
  standing: Standing,
  stored: StoredJob,
  given: Due,
  now = Date.now(),
): StoredJob {
  const { bot } = standing;
  const job = checkDelivery(session, bot, stored);
  if (job.isPaused) return job;
  const due = { ...given, isLate: now - given.at > LATE_AFTER };
  if (!isAdmitted(standing) || (job.kind !== "reminder" && !hasRole(standing.caller.role, "member"))) {
    record(session, bot, job, due, "failed", "Whoever made it no longer has the right to run it.");
    return isAdmitted(standing)
      ? paused(session, bot, job, (text) => text.jobNeedsRole)
      : { ...job, isPaused: true };
  }
  if (job.task === undefined && job.kind !== "reminder") return startChild(session, standing, job, due, now);
  record(session, bot, job, due, job.task === undefined ? "done" : "skipped");
  return job.task === undefined ? deliver(session, bot, job, due, job) : job;
}

function afterFailure(session: Session, bot: Bot, job: StoredJob, due: Due, result: TaskResult): StoredJob {
  const { pauseAfter, retrySeconds } = bot.settings.jobs;
  const tries = due.tries + 1;
  const at = Date.now() + retrySeconds * SECOND * tries ** 2;
  // With no schedule, or with one that comes round sooner, the next run is the next try.
  if (result.mayRetry && job.schedule && tries < MAX_TRIES && at < (job.nextAt ?? Infinity))
    return { ...job, retry: { at, due: { ...due, tries } } };
  const failed = { ...job, failures: job.failures + 1 };
  if (job.isPaused || (failed.failures < pauseAfter && !isOnce(job))) return failed;
  const cause = escapeMarkdown((due.isOwnerAlone && result.fault) || result.text);
  return paused(session, bot, failed, (text) =>
    result.status === "timed out" ? text.jobTimedOut : text.jobFailed(cause),
  );
}

/** An alert is the same as another if its letters and digits are. */
function gistOf(alert: string): string {
  return alert.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

function afterAnswer(session: Session, bot: Bot, job: StoredJob, due: Due, result: TaskResult): StoredJob {
  const alert = { at: due.at, text: ellipsize(result.text, ALERTS.length) };
  const { alerts = [] } = job;
  if (alerts.some((earlier) => gistOf(earlier.text) === gistOf(alert.text))) return job;
  const isLate = due.isLate || (result.startedAt ?? 0) - due.at > LATE_AFTER;
  const sent = deliver(session, bot, job, { ...due, isLate }, result);
  if (job.kind !== "heartbeat") return sent;
  // The next beat reads this alert.
  return { ...sent, alerts: [...alerts, alert].slice(-ALERTS.kept), tainted: job.tainted || result.tainted };
}

export function jobRunEnded(
  session: Session,
  bot: Bot,
  { id, number, due }: { id: number; number: number; due: Due },
  result: TaskResult,
): void {
  const stored = session.jobs.get(id);
  if (stored?.task !== number) return;
  const { status, tokens } = result;
  const spent = spentOn(stored, due.day ?? "");
  const job = { ...stored, task: undefined, spent: { ...spent, tokens: spent.tokens + tokens } };
  if (status === "capped") session.jobs.save(capped(session, bot, job, spent.day));
  else if (isFailure(status)) session.jobs.save(afterFailure(session, bot, job, due, result));
  else {
    const answered = status === "done" ? afterAnswer(session, bot, job, due, result) : job;
    // A single run that was paused meanwhile has nothing left to resume.
    session.jobs.save({
      ...answered,
      failures: 0,
      isPaused: job.isPaused && !(isOnce(job) && job.nextAt === undefined),
    });
  }
}
