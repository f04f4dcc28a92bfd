import type { RunOutcome, Sender } from "nahida-sdk";
import type { RunEnd } from "../../../agent/entries.ts";
import { frameNote } from "../../../agent/framing.ts";
import { type Ending, runLoop, type Yielding } from "../../../agent/loop.ts";
import { randomCode } from "../../../core/codes.ts";
import { sleep } from "../../../core/time.ts";
import { driverError } from "../../../store/database.ts";
import { lastBot } from "../../current-bot.ts";
import { recordEnd } from "../admin/run-records.ts";
import { scheduleConsolidation } from "../memory/consolidation.ts";
import { frameOf } from "../models/frames.ts";
import { CapReached } from "../models/ledger.ts";
import { Progress } from "../sending/progress.ts";
import type { Session } from "../session.ts";
import { type Admitted, isAdmitted, StandingUnknown } from "../standing.ts";
import type { CommandItem, InboxRow, NoteItem } from "../storage/inbox.ts";
import type { RunState } from "../storage/state.ts";
import type { Duty } from "../watchdog.ts";
import { recordNote } from "../work/notes.ts";
import { childEndings } from "./child-endings.ts";
import { serveCommand } from "./commands.ts";
import { causeOf, chatEndings, say } from "./endings.ts";
import { LiveRun, NoLongerAdmitted } from "./live-run.ts";
import { countExchange, guestWait } from "./throttles.ts";

const MAX_RESETS = 3;

/** Puts the last step's time and tokens on its entry or, if it has none, on the run's end. */
function timed({ step }: LiveRun, ending: Ending | Yielding): Omit<RunEnd, "at"> {
  if (ending.reason === "yielded") return { outcome: "done" };
  if (!ending.entry) return { outcome: "done", step: { ...step, model: ending.answer.model.spec } };
  ending.entry.step = step;
  return { outcome: "done" };
}

/** Serves the inbox in order, one run or command at a time. */
export class Queue implements Duty {
  readonly #session: Session;
  /** The last run that this instance began or resumed. Any other in the state has been through a reset. */
  #knownRun: string | undefined;
  #command: CommandItem | undefined;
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
      if (row.item.type === "command") return this.#serve(row, row.item);
      if (row.item.type === "note" && !row.item.answers) return this.#record(row, row.item);
      run = this.#begin(row);
    } else if (run.id !== this.#knownRun) {
      this.#countReset(run);
    }
    this.#knownRun = run.id;
    this.#stopper = new AbortController();
    const { signal } = this.#stopper;

    const trigger = session.inbox.find(run.trigger)?.item;
    const standing = await session.standingOf(
      run.sender,
      trigger?.type === "message" || (trigger?.type === "note" && session.state.child)
        ? trigger.text
        : undefined,
    );
    if (signal.aborted) return;
    if (!isAdmitted(standing)) return this.#abandon(run, "stopped", "This person may no longer use the bot.");
    if (run.resets < MAX_RESETS) return this.#drive(run, standing, signal);
    const markdown = session.texts(standing.bot, run.sender).gaveUp;
    const { messageId } = run;
    this.#abandon(run, "failed", "The bot kept being restarted, and gave up on this.", () => {
      if (!session.state.child) session.outbox.answer({ markdown }, messageId);
    });
  }

  /** Whose run, or whose command, is being served. */
  get sender(): Sender | undefined {
    return this.#session.state.run?.sender ?? this.#command?.sender;
  }

  /** Ends a run in storage first, so that no reset can bring it back. */
  stop(): void {
    const { run } = this.#session.state;
    if (run)
      this.#abandon(run, "stopped", "The person stopped this work. Do not go on with it unless asked.");
    this.#stopper?.abort(new Error("It was stopped."));
  }

  async #serve(row: InboxRow, command: CommandItem): Promise<void> {
    this.#command = command;
    this.#stopper = new AbortController();
    try {
      await serveCommand(this.#session, row, command, this.#stopper.signal);
    } finally {
      this.#command = undefined;
    }
  }

  #record(row: InboxRow, note: NoteItem): void {
    const session = this.#session;
    session.store.commit(() => {
      recordNote(session, note);
      session.inbox.remove(row);
    });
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
      erasures: session.state.erasures,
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

  #abandon(run: RunState, outcome: "stopped" | "failed", note: string, alongside?: () => void): void {
    const session = this.#session;
    session.log.info("run.abandoned", { reason: note });
    session.commit(() => {
      if (session.history.nextSeq() > run.from)
        session.history.append(run.id, { type: "user", text: frameNote(note) });
      alongside?.();
      session.assignment.conclude({ status: "failed", text: note });
      recordEnd(
        session,
        run,
        { outcome, error: outcome === "failed" ? note : undefined },
        lastBot(session.env),
      );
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
    const { child } = session.state;
    const tell = child ? childEndings : chatEndings;
    const wait = guestWait(session, standing);
    const progress = new Progress(session, standing, state);
    const run = new LiveRun(session, state, standing, signal, progress);
    const end = async (how: Omit<RunEnd, "at">, conclude: () => void): Promise<void> => {
      await progress.close();
      run.commit((current) => {
        const unsent = chat.kind === "group" ? session.outbox.unsent() : 0;
        conclude();
        if (chat.kind === "group" && session.outbox.unsent() > unsent)
          countExchange(session, standing, current);
        recordEnd(session, current, how, bot);
        this.#close(current);
      });
    };
    session.emit(bot, "run.started", { chat, run: run.id, caller });

    let outcome: RunOutcome = "failed";
    try {
      if (wait > 0) await sleep(wait, signal);
      if (run.models.length === 0) {
        await run.takeMessages();
        await end({ outcome: "failed", error: "No model is set up." }, () => tell.noModel(run));
      } else {
        const ending = await runLoop(run);
        await end(timed(run, ending), () => {
          if (ending.reason === "yielded") say(run, ending.text);
          else tell.answer(run, ending);
          if (!child) scheduleConsolidation(session, standing, state);
        });
        outcome =
          ending.text === "" && (ending.reason === "quiet" || ending.reason === "yielded")
            ? "quiet"
            : "answered";
        if (!child && ending.reason !== "yielded")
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
        await end({ outcome: "stopped", error: error.message }, () => tell.cap(run, error));
      } else {
        log.error("run.failed", { error: driverError(error) });
        await end({ outcome: "failed", error: causeOf(run, error) }, () => tell.failure(run, error));
      }
    } finally {
      await progress.close();
    }
    const summary = { outcome, steps: state.steps, ms: Date.now() - state.startedAt };
    log.info("run.finished", summary);
    session.emit(bot, "run.finished", { chat, run: run.id, ...summary });
  }
}
