import type { ModelRequest } from "nahida-sdk";
import { type Answer, ask, type Conversation } from "../../../agent/ask.ts";
import { age } from "../../../agent/cuts.ts";
import type { AssistantEntry, Entry, OpenCall, Row, Step } from "../../../agent/entries.ts";
import { withFailover } from "../../../agent/failover.ts";
import { fingerprint } from "../../../agent/frame.ts";
import type { Run } from "../../../agent/loop.ts";
import type { Model } from "../../../agent/routing.ts";
import type { Log } from "../../../core/log.ts";
import { count } from "../admin/counting.ts";
import { startOf } from "../admin/run-records.ts";
import { imageLoader } from "../media/images.ts";
import { frameOf, learnWindow } from "../models/frames.ts";
import { callModel, chatModels } from "../models/model-calls.ts";
import { allowsSilence, type Progress } from "../sending/progress.ts";
import type { Session } from "../session.ts";
import { type Admitted, isAdmitted } from "../standing.ts";
import type { RunState } from "../storage/state.ts";
import { takeItems } from "./take.ts";
import { callTools } from "./tool-calls.ts";

/** The person whose run it is has lost their access. */
export class NoLongerAdmitted extends Error {}

/** A run while it is in memory: the agent loop's view of the session. */
export class LiveRun implements Run {
  readonly session: Session;
  readonly id: string;
  readonly signal: AbortSignal;
  readonly log: Log;
  readonly maxSteps: number;
  /** Read again before each round of tools, so that they run with the person's current rights. */
  standing: Admitted;
  /** The model that answered last comes first, so that one which is down is not waited for at every step. */
  models: Model[];
  /** The last model call. */
  step: Step = { ms: 0 };
  readonly #conversation: Conversation;
  readonly #progress: Progress;

  constructor(
    session: Session,
    { id, from }: RunState,
    standing: Admitted,
    signal: AbortSignal,
    progress: Progress,
  ) {
    this.session = session;
    this.id = id;
    this.standing = standing;
    this.signal = signal;
    this.#progress = progress;
    this.log = session.log;
    this.maxSteps = standing.bot.settings.agent.maxSteps;
    this.models = chatModels(session, standing.bot);
    this.#conversation = {
      rows: () => session.history.rows(),
      // The first standing, so that an edit of the instructions changes the prefix only once the run is over.
      frame: (model) => frameOf(session, standing, model),
      viewWithin: (frame) => session.compaction.fit(this.standing, frame, signal),
      learnWindow: (model, tokens) => this.commit(() => learnWindow(session, model, tokens)),
      loadImage: imageLoader(session),
      suspectBefore: session.state.rejected ? from : undefined,
    };
  }

  get silentReplies(): boolean {
    return allowsSilence(this.session, this.standing);
  }

  hasYielded(): boolean {
    return this.state.hasYielded ?? false;
  }

  /** Throws once the run has been stopped, as every commit of it then does. */
  get state(): RunState {
    const { run } = this.session.state;
    this.signal.throwIfAborted();
    if (run?.id !== this.id) throw new Error("The run has ended.");
    return run;
  }

  commit(work: (state: RunState) => void): void {
    const { state } = this;
    this.session.commit(() => work(state));
  }

  append(entry: Entry, alongside?: () => void): void {
    this.commit((state) => {
      const { session } = this;
      const { asidesRead } = session.state;
      const isFirst =
        state.trigger !== undefined && state.steps === 0 && !this.rows().some((row) => row.entry.start);
      const start = isFirst ? startOf(session, state) : undefined;
      alongside?.();
      // Of the first entries, the trigger's own is the one that takes it out of the inbox.
      session.history.append(this.id, start && state.trigger === undefined ? { ...entry, start } : entry);
      session.feed?.appended(entry);
      state.resets = 0;
      if (session.state.asidesRead > asidesRead)
        count(session.state, { asides: session.state.asidesRead - asidesRead });
    });
  }

  rows(): Row[] {
    const { from } = this.state;
    const rows = this.session.history.rows();
    return rows.slice(rows.findLastIndex((row) => row.seq < from) + 1);
  }

  steps(): number {
    return this.state.steps;
  }

  takeMessages(): Promise<void> {
    return takeItems(this);
  }

  async ask(toolChoice: ModelRequest["toolChoice"]): Promise<Answer> {
    const { session, standing, signal, log } = this;
    const { settings } = standing.bot;
    session.state.view = age(session.history.rows(), session.state.view, settings, this.state.from);
    const options = {
      toolChoice,
      reasoning: session.state.choices.reasoning ?? settings.reasoning.level,
      // Hashed, so that providers learn no chat's id.
      cacheKey: `nahida-${fingerprint(session.id)}`,
    };
    const onText = (textSoFar: string): void => this.#progress.onText(textSoFar);
    const askedAt = Date.now();
    const answer = await withFailover(
      this.models,
      { retries: settings.agent.retries, signal, log },
      (model) =>
        ask(
          model,
          this.#conversation,
          (request, tokens) =>
            callModel(session, {
              standing,
              model,
              job: "chat",
              request: { ...request, ...options },
              tokens,
              signal,
              onText,
            }),
          log,
        ),
    );
    this.step = { ms: Date.now() - askedAt, usage: answer.response.usage };
    this.models = [answer.model, ...this.models.filter((model) => model !== answer.model)];
    return answer;
  }

  /** Inside the commit of an answer. */
  accept({ view, startedAfresh }: Answer): void {
    const { session, standing } = this;
    session.state.view = view;
    session.state.rejected = false;
    this.#conversation.suspectBefore = undefined;
    this.state.steps++;
    this.state.started = [];
    if (startedAfresh)
      session.outbox.say({ markdown: session.texts(standing.bot, standing.sender).startedAfresh });
  }

  commitStep(entry: AssistantEntry, answer: Answer): void {
    this.append({ ...entry, step: this.step }, () => this.accept(answer));
  }

  async callTools(calls: OpenCall[]): Promise<void> {
    const standing = await this.session.standingOf(this.state.sender);
    if (!isAdmitted(standing)) throw new NoLongerAdmitted();
    this.standing = standing;
    this.#progress.onTools(calls.map(({ call }) => call.name));
    await callTools(this, calls);
    this.#progress.onTools([]);
  }
}
