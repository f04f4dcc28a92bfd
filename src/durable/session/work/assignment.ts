import { head } from "../../../core/clip.ts";
import { HOUR, MINUTE, SECOND, utcDay } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { endTask, type Lane, leaseTask } from "../../../store/tasks.ts";
import { recentBot } from "../../current-bot.ts";
import { stopWork } from "../run/stop.ts";
import type { Session } from "../session.ts";
import type { State } from "../storage/state.ts";
import type { Duty } from "../watchdog.ts";
import { isFailure, type Order, type TaskResult } from "./orders.ts";

const LONGEST_QUEUED = HOUR;
/** A task that ends gives its place to the next, and wakes it. This is for when that fails. */
const ASK_AGAIN_AFTER = 5 * MINUTE;
const MAX_RESULT = 40_000;

export type Conclusion = Pick<TaskResult, "status" | "text" | "fault" | "mayRetry">;

/** How far a child session has got. */
export interface ChildState extends Order {
  /** When to ask for a place in the lane, or when its time is up. Absent once it has reported. */
  dueAt?: number;
  /** What its last run came to. A call that is still pending can start another. */
  conclusion?: Conclusion;
  tokens: number;
}

function laneOf({ settings }: Bot, { record, byOwner }: Order): Lane {
  const kind = record.kind === "agent" ? "agents" : "jobs";
  return { name: byOwner ? `owners' ${kind}` : kind, places: settings[kind].atOnce };
}

/** A parent waits for its sub-agent, so that one's time runs from the spawn. A job's runs from its start. */
function latestStart({ record, timeoutSeconds }: Order): number {
  return record.queuedAt + (record.kind === "agent" ? timeoutSeconds * SECOND : LONGEST_QUEUED);
}

/** What a child session starts with. */
export function childState(order: Order): Partial<State> {
  const { movedTo, choices, workspace, tainted, chatSpent } = order;
  const ledger = { calls: 0, pending: [], day: utcDay(Date.now()), spent: chatSpent };
  return { movedTo, choices, workspace, tainted, ledger, child: { ...order, dueAt: 0, tokens: 0 } };
}

/** A child session's one task: it takes a place in its lane, runs, and reports to the ledger and its parent. */
export class Assignment implements Duty {
  readonly #session: Session;
  #isNudged = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** A place in the lane may be free. */
  nudge(): void {
    this.#isNudged = true;
    this.#session.watchdog.tick();
  }

  /** Inside a commit. The first that is not an answer stands. */
  conclude(conclusion: Conclusion): void {
    const { child } = this.#session.state;
    if (!child || this.#isCutShort(child) || child.record.endedAt !== null) return;
    child.conclusion = { ...conclusion, text: head(conclusion.text, MAX_RESULT) };
  }

  /** The chat's cap is its parent's to count. Meanwhile all that its person spends is taken to be the chat's. */
  countSiblings(personSpent: number): void {
    const { state, ledger } = this.#session;
    const { child } = state;
    const others = child ? personSpent - child.personSpent - child.tokens : 0;
    if (!child || others <= 0) return;
    child.personSpent += others;
    child.chatSpent += others;
    ledger.countForChat(others);
  }

  /** Its parent has stopped it. */
  cutShort(): void {
    this.#session.commit(() => this.conclude({ status: "stopped", text: "" }));
  }

  #isCutShort({ conclusion }: ChildState): boolean {
    return conclusion !== undefined && (conclusion.status === "stopped" || isFailure(conclusion.status));
  }

  #isOver(child: ChildState): boolean {
    const { state, inbox, operations } = this.#session;
    const isIdle = !state.run && !inbox.head("queue") && operations.open === 0;
    return this.#isCutShort(child) || (child.record.status !== "queued" && isIdle);
  }

  dueAt(): number | undefined {
    const { child } = this.#session.state;
    if (child?.dueAt === undefined) return undefined;
    return this.#isOver(child) || (this.#isNudged && child.record.status === "queued") ? 0 : child.dueAt;
  }

  async work(): Promise<void> {
    const session = this.#session;
    const { child } = session.state;
    if (!child) return;
    this.#isNudged = false;
    if (this.#isOver(child)) return this.#report(child);
    if (child.record.status === "queued" && Date.now() < latestStart(child)) return this.#lease(child);
    session.store.commit(() => this.conclude({ status: "timed out", text: "" }));
  }

  async #lease(child: ChildState): Promise<void> {
    const session = this.#session;
    const { record, sender, text, tainted } = child;
    const bot = await recentBot(session.env);
    const waitsUntil = latestStart(child);
    const runsUntil = record.kind === "agent" ? waitsUntil : Date.now() + child.timeoutSeconds * SECOND;
    const hasPlace = await leaseTask(await session.database(), record, laneOf(bot, child), {
      waitsUntil,
      runsUntil,
    });
    session.store.commit(() => {
      const current = session.state.child;
      if (!current || this.#isCutShort(current)) return;
      current.dueAt = hasPlace ? runsUntil : Math.min(waitsUntil, Date.now() + ASK_AGAIN_AFTER);
      if (!hasPlace) return;
      current.record = { ...record, status: "running", startedAt: Date.now() };
      current.text = "";
      session.inbox.add("queue", { type: "note", sender, text, tainted, answers: true });
      session.announce(bot, current.record);
    });
  }

  async #report(child: ChildState): Promise<void> {
    const session = this.#session;
    const { env } = session;
    const conclusion = child.conclusion ?? { status: "failed", text: "It ended with no answer." };
    if (child.record.endedAt === null) {
      stopWork(session, () => true);
      session.store.commit(() => {
        session.operations.clear();
        for (const row of session.inbox.rows("queue")) session.inbox.remove(row);
        const { status, fault = null } = conclusion;
        child.conclusion = conclusion;
        child.record = { ...child.record, status, fault, endedAt: Date.now() };
      });
    }
    // Read after the wait, by when a model call that was cut off has been charged.
    const bot = await recentBot(env);
    const database = await session.database();
    const { tokens } = child;
    const record = { ...child.record, tokens };
    const { tainted, ledger } = session.state;
    const result = {
      ...conclusion,
      tainted,
      startedAt: record.startedAt ?? undefined,
      tokens,
      chatTokens: Math.max(0, ledger.spent - child.chatSpent),
    };
    const [next] = await Promise.all([
      endTask(database, record, laneOf(bot, child), Date.now() + ASK_AGAIN_AFTER + MINUTE),
      env.SESSIONS.getByName(child.parent)
        .report(child.number, result)
        .catch((error: unknown) => {
          session.log.warn("task.undelivered", { error });
          throw error;
        }),
    ]);
    if (next)
      await env.SESSIONS.getByName(next)
        .nudge()
        .catch((error: unknown) => session.log.warn("task.unwoken", { next, error }));
    session.store.commit(() => {
      if (session.state.child) session.state.child.dueAt = undefined;
    });
    session.announce(bot, record);
  }
}
