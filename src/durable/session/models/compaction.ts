import type { ModelRequest, ModelResponse } from "nahida-sdk";
import { SHARES } from "../../../agent/blocks.ts";
import { cutAt, cutPoint, fullness, isNearlyFull, slide } from "../../../agent/cuts.ts";
import { type View, visibleRows } from "../../../agent/entries.ts";
import { withFailover } from "../../../agent/failover.ts";
import type { Frame } from "../../../agent/frame.ts";
import { chainOf, type Model, taggedModel } from "../../../agent/routing.ts";
import { summarise } from "../../../agent/summary.ts";
import { estimateTokens } from "../../../agent/tokens.ts";
import { MINUTE, untilAborted } from "../../../core/time.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { CapReached } from "./ledger.ts";
import { callModel } from "./model-calls.ts";

const PAUSE_AFTER_FAILURE = 10 * MINUTE;
const NEVER = new AbortController().signal;

interface Cut {
  /** Where the view started when the summary was begun. After any other cut it no longer applies. */
  base: number;
  from: number;
  summary: string;
}

/** Keeps the view within the model's budget, by replacing its oldest rows with a summary. */
export class Compaction {
  readonly #session: Session;
  /** A summary that is being written after a reply. It never rejects. */
  #writing: Promise<void> | undefined;
  /** One that was finished during a run, and waits for its end. */
  #ready: Cut | undefined;
  #pausedUntil = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Starts on a summary if the view will soon need one, so that no later message has to wait for it. */
  afterRun(standing: Admitted, frame: Frame): void {
    const session = this.#session;
    this.#applyReady();
    if (this.#writing || !standing.bot.settings.context.summaries || Date.now() < this.#pausedUntil) return;
    if (!isNearlyFull(session.history.rows(), session.state.view, frame)) return;
    this.#writing = session.watchdog.hold("summary", this.#writeAhead(standing, frame));
  }

  async #writeAhead(standing: Admitted, frame: Frame): Promise<void> {
    const { history, state } = this.#session;
    try {
      this.#ready = await this.#write(standing, frame, cutPoint(history.rows(), state.view, frame), NEVER);
      if (!this.#session.state.run) this.#applyReady();
    } catch (error) {
      this.#pausedUntil = Date.now() + PAUSE_AFTER_FAILURE;
      this.#session.log.warn("summary.failed", { error });
    } finally {
      this.#writing = undefined;
    }
  }

  /** Before each step. If no summary can be had, the oldest rows are left out without one. */
  async fit(standing: Admitted, frame: Frame, signal: AbortSignal): Promise<View> {
    const session = this.#session;
    const { history } = session;
    const fits = (): boolean => fullness(history.rows(), session.state.view, frame) <= 1;
    if (fits()) return session.state.view;
    await untilAborted(this.#writing, signal);
    this.#applyReady();
    // With the day's tokens gone no step follows, and the rows can be summarised tomorrow.
    const cap = session.ledger.reachedCap(standing);
    if (cap) throw new CapReached(cap);

    if (!fits() && standing.bot.settings.context.summaries) {
      try {
        this.#apply(
          await this.#write(standing, frame, cutPoint(history.rows(), session.state.view, frame), signal),
        );
      } catch (error) {
        signal.throwIfAborted();
        session.log.warn("summary.failed", { error });
      }
    }
    if (!fits()) {
      session.commit(() => {
        session.state.view = slide(history.rows(), session.state.view, frame);
      });
      session.log.info("context.cut", { from: session.state.view.from, summarised: false });
    }
    return session.state.view;
  }

  /** Summarises the whole conversation. */
  async compact(standing: Admitted, frame: Frame, signal: AbortSignal): Promise<void> {
    await untilAborted(this.#writing, signal);
    const cut = await this.#write(standing, frame, this.#session.history.nextSeq(), signal);
    signal.throwIfAborted();
    this.#apply(cut);
  }

  async #write(
    standing: Admitted,
    frame: Frame,
    from: number,
    signal: AbortSignal,
  ): Promise<Cut | undefined> {
    const session = this.#session;
    const { view } = session.state;
    const rows = visibleRows(session.history.rows(), view).filter((row) => row.seq < from);
    if (rows.length === 0) return undefined;
    const { settings, models } = standing.bot;
    const complete = (model: Model, request: ModelRequest): Promise<ModelResponse> => {
      const tokens = estimateTokens(request.system + JSON.stringify(request.messages));
      return callModel(session, { standing, model, job: "summary", request, tokens, signal });
    };
    const chain = chainOf([taggedModel(models, "cheap", frame.model), frame.model]);
    const summary = await withFailover(chain, { retries: 0, signal, log: session.log }, (model) =>
      summarise(rows, view.summary, frame.room * SHARES.summary, {
        model,
        settings,
        complete: (request) => complete(model, request),
      }),
    );
    return { base: view.from, from, summary };
  }

  #applyReady(): void {
    this.#apply(this.#ready);
    this.#ready = undefined;
  }

  #apply(cut: Cut | undefined): void {
    const session = this.#session;
    if (cut?.base !== session.state.view.from) return;
    session.commit(() => {
      session.state.view = cutAt(session.state.view, cut.from, cut.summary);
    });
    session.log.info("context.cut", { from: cut.from, summarised: true });
  }
}
