import type { Caller, RunOutcome } from "nahida-sdk";
import { frameNote } from "../../agent/framing.ts";
import { runLoop } from "../../agent/loop.ts";
import { identityOf } from "../../core/access.ts";
import { randomCode } from "../../core/codes.ts";
import { MINUTE, sleep } from "../../core/time.ts";
import { driverError } from "../../store/database.ts";
import { serveCommand } from "./commands.ts";
import { tellAnswer, tellCap, tellFailure, tellNoModel } from "./endings.ts";
import { frameOf } from "./frames.ts";
import type { InboxRow } from "./inbox.ts";
import { CapReached } from "./ledger.ts";
import { LiveRun, NoLongerAdmitted } from "./run.ts";
import type { Session } from "./session.ts";
import { type Admitted, isAdmitted, StandingUnknown } from "./standing.ts";
import type { RunState } from "./state.ts";
import { startTyping } from "./typing.ts";
import type { Duty } from "./watchdog.ts";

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
    return this.#session.state.run || this.#session.inbox.size("queue") > 0 ? 0 : undefined;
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
      session.outbox.say({ markdown }, messageId),
    );
  }

  /** Ends the run in storage first, so that no reset can bring it back. */
  stop(caller: Caller): "stopped" | "idle" | "not-yours" {
    const { run } = this.#session.state;
    if (!run) return "idle";
    if (caller.role !== "owner" && caller.identity !== identityOf(this.#session.chat, run.sender.id))
      return "not-yours";
    this.#abandon(run, "The person stopped this work. Do not go on with it unless asked.");
    this.#stopper?.abort(new Error("The run was stopped."));
    return "stopped";
  }

  #begin({ item: { sender, messageId } }: InboxRow): RunState {
    const session = this.#session;
    const id = randomCode(10).toLowerCase();
    const from = session.history.nextSeq();
    const run = {
      id,
      sender,
      messageId,
      untaken: true,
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
      if (!run.untaken) session.history.append(run.id, { type: "user", text: frameNote(note) });
      alongside?.();
      this.#close(run);
    });
  }

  /** Inside a commit. */
  #close(run: RunState): void {
    const { inbox, state } = this.#session;
    const trigger = run.untaken && inbox.head("queue");
    if (trigger) inbox.remove(trigger);
    state.run = undefined;
  }

  /** A guest who writes too fast waits, and is then answered for all of it at once. */
  #guestWait({ bot, caller }: Admitted): number {
    if (caller.role !== "guest") return 0;
    const { state } = this.#session;
    const now = Date.now();
    const restedAt =
      Math.max(now, state.guestPace[caller.identity] ?? 0) +
      MINUTE / bot.settings.spending.guestRunsPerMinute;
    const others = Object.entries(state.guestPace).filter(([, at]) => at > now);
    state.guestPace = { ...Object.fromEntries(others), [caller.identity]: restedAt };
    return restedAt - MINUTE - now;
  }

  async #drive(state: RunState, standing: Admitted, signal: AbortSignal): Promise<void> {
    const session = this.#session;
    const { bot, caller } = standing;
    const { chat, log } = session;
    const wait = this.#guestWait(standing);
    const typing = startTyping(session, bot);
    const run = new LiveRun(session, state, standing, signal, typing);
    const end = (tell: () => void): void =>
      run.commit((current) => {
        tell();
        this.#close(current);
      });
    session.emit(bot, "run.started", { chat, run: run.id, caller });

    let outcome: RunOutcome = "failed";
    try {
      if (wait > 0) await sleep(wait, signal);
      if (run.models.length === 0) {
        await run.takeMessages();
        end(() => tellNoModel(run));
      } else {
        const ending = await runLoop(run);
        end(() => tellAnswer(run, ending));
        outcome = ending.reason === "quiet" ? "quiet" : "answered";
        session.compaction.afterRun(run.standing, frameOf(session, standing, ending.answer.model));
      }
    } catch (error) {
      if (signal.aborted) outcome = "stopped";
      // The run stays in the state, and goes on or is abandoned when this duty is tried again.
      else if (error instanceof StandingUnknown || error instanceof NoLongerAdmitted) throw error;
      else if (error instanceof CapReached) {
        log.info("run.capped", { scope: error.cap.scope });
        end(() => tellCap(run, error));
      } else {
        log.error("run.failed", { error: driverError(error) });
        end(() => tellFailure(run, error));
      }
    } finally {
      typing.stop();
    }
    const summary = { outcome, steps: state.steps, ms: Date.now() - state.startedAt };
    log.info("run.finished", summary);
    session.emit(bot, "run.finished", { chat, run: run.id, ...summary });
  }
}
