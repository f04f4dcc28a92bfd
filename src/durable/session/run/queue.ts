import type { Caller, RunOutcome } from "nahida-sdk";
import { frameNote } from "../../../agent/framing.ts";
import { runLoop } from "../../../agent/loop.ts";
import { identityOf } from "../../../core/access.ts";
import { randomCode } from "../../../core/codes.ts";
import { sleep } from "../../../core/time.ts";
import { driverError } from "../../../store/database.ts";
import { frameOf } from "../models/frames.ts";
import { CapReached } from "../models/ledger.ts";
import { Progress } from "../sending/progress.ts";
import type { Session } from "../session.ts";
import { type Admitted, isAdmitted, StandingUnknown } from "../standing.ts";
import type { InboxRow } from "../storage/inbox.ts";
import type { RunState } from "../storage/state.ts";
import type { Duty } from "../watchdog.ts";
import { serveCommand } from "./commands.ts";
import { tellAnswer, tellCap, tellFailure, tellNoModel } from "./endings.ts";
import { LiveRun, NoLongerAdmitted } from "./live-run.ts";
import { countExchange, guestWait } from "./throttles.ts";

const MAX_RESETS = 3;

/** Serves the inbox in order, one run or command at a time. */
export class Queue implements Duty {
  readonly #session: Session;
  /** The last run that this instance began or resumed. Any other in the state has been through a reset. */
  #knownRun: string | undefined;
  #stopper: AbortController | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  dueAt(): number | undefined {
    const { state, inbox } = this.#session;
    if (state.run) return 0;
    // Messages that are being fetched may belong before the head.
    return state.gap ? undefined : inbox.head("queue")?.readyAt;
  }

  async work(): Promise<void> {
    const session = this.#session;
    let { run } = session.state;
    if (!run) {
      const row = session.inbox.head("queue");
      if (!row) return;
      if (row.item.type === "command") return serveCommand(session, row, row.item);
      run = this.#begin(row);
    } else if (run.id !== this.#knownRun) {
      this.#countReset(run);
    }
    this.#knownRun = run.id;
    this.#stopper = new AbortController();
    const { signal } = this.#stopper;

    const standing = await session.standingOf(run.sender);
    if (signal.aborted) return;
    if (!isAdmitted(standing)) return this.#abandon(run, "This person may no longer use the bot.");
    if (run.resets < MAX_RESETS) return this.#drive(run, standing, signal);
    const markdown = session.texts(standing.bot, run.sender).gaveUp;
    const { messageId } = run;
    this.#abandon(run, "The bot kept being restarted, and gave up on this.", () =>
      session.outbox.answer({ markdown }, messageId),
    );
  }

  /** Ends the run in storage first, so that no reset can bring it back. With no caller the bot itself stops it. */
  stop(caller?: Caller): "stopped" | "idle" | "not-yours" {
    const { state, chat } = this.#session;
    const { run } = state;
    if (!run) return "idle";
    const mayStopAny = !caller || caller.role === "owner" || caller.isGroupAdmin;
    if (!mayStopAny && caller.identity !== identityOf(chat, run.sender.id)) return "not-yours";
    this.#abandon(run, "The person stopped this work. Do not go on with it unless asked.");
    this.#stopper?.abort(new Error("The run was stopped."));
    return "stopped";
  }

  #begin({ seq, item: { sender, messageId } }: InboxRow): RunState {
    const session = this.#session;
    const id = randomCode(10).toLowerCase();
    const from = session.history.nextSeq();
    const run = {
      id,
      sender,
      messageId,
      trigger: seq,
      from,
      startedAt: Date.now(),
      steps: 0,
      resets: 0,
      started: [],
    };
    // Saved by the next commit. Until then the item in the inbox stands for the run.
    session.state.run = run;
    return run;
  }

  #countReset(run: RunState): void {
    this.#session.store.commit(() => run.resets++);
    this.#session.log.warn("run.resumed", { resets: run.resets });
  }

  #abandon(run: RunState, note: string, alongside?: () => void): void {
    const session = this.#session;
    session.log.info("run.abandoned", { reason: note });
    session.commit(() => {
      if (session.history.nextSeq() > run.from)
        session.history.append(run.id, { type: "user", text: frameNote(note) });
      alongside?.();
      this.#close(run);
    });
  }

  /** Inside a commit. */
  #close(run: RunState): void {
    const { inbox, outbox, state } = this.#session;
    const trigger = inbox.find(run.trigger);
    if (trigger) inbox.remove(trigger);
    outbox.retractPreview();
    state.run = undefined;
  }

  async #drive(state: RunState, standing: Admitted, signal: AbortSignal): Promise<void> {
    const session = this.#session;
    const { bot, caller } = standing;
    const { chat, log } = session;
    const wait = guestWait(session, standing);
    const progress = new Progress(session, standing, state);
    const run = new LiveRun(session, state, standing, signal, progress);
    const end = async (tell: () => void): Promise<void> => {
      await progress.close();
      run.commit((current) => {
        tell();
        countExchange(session, standing, current);
        this.#close(current);
      });
    };
    session.emit(bot, "run.started", { chat, run: run.id, caller });

    let outcome: RunOutcome = "failed";
    try {
      if (wait > 0) await sleep(wait, signal);
      if (run.models.length === 0) {
        await run.takeMessages();
        await end(() => tellNoModel(run));
      } else {
        const ending = await runLoop(run);
        await end(() => tellAnswer(run, ending));
        outcome = ending.reason === "quiet" ? "quiet" : "answered";
        session.compaction.afterRun(run.standing, frameOf(session, standing, ending.answer.model));
      }
    } catch (error) {
      // The run stays in the state, and goes on or is abandoned when this duty is tried again.
      if (error instanceof StandingUnknown || error instanceof NoLongerAdmitted) throw error;
      await progress.close();
      if (signal.aborted) {
        outcome = "stopped";
      } else if (error instanceof CapReached) {
        log.info("run.capped", { scope: error.cap.scope });
        await end(() => tellCap(run, error));
      } else {
        log.error("run.failed", { error: driverError(error) });
        await end(() => tellFailure(run, error));
      }
    } finally {
      await progress.close();
    }
    const summary = { outcome, steps: state.steps, ms: Date.now() - state.startedAt };
    log.info("run.finished", summary);
    session.emit(bot, "run.finished", { chat, run: run.id, ...summary });
  }
}
