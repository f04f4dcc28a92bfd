import { ChannelError, escapeMarkdown, type Part } from "nahida-sdk";
import { withoutPossibleSignal } from "../../../agent/reply-signals.ts";
import { ellipsize, head } from "../../../core/clip.ts";
import { renderParts } from "../../../core/rich-text/parts.ts";
import { SECOND } from "../../../core/time.ts";
import { SENDING } from "../../../host/channels.ts";
import { reviewsReplies } from "../../../host/events.ts";
import { configOf } from "../../../host/plugin-context.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import type { RunState } from "../storage/state.ts";

/** An answer that comes sooner than this needs no sign of life. */
const FIRST_BEAT = 200;
const BEAT = 300;
/** Each sign costs a fetch, so the gaps between them widen. Telegram shows typing for 5 s. */
const TYPING = { first: 4.5 * SECOND, steady: 6, widening: 1.3 };
const PREVIEWS = { first: 0.8 * SECOND, steady: 4, widening: 1.3 };
/** A preview that fades is shown again after this long, even unchanged. */
const REFRESH_AFTER = 25 * SECOND;
const CALL = { seconds: 10 };

function gapAfter(count: number, { first, steady, widening }: typeof TYPING): number {
  return first * widening ** Math.max(0, count - steady);
}

/** Whether an answer that is only a signal sends nothing. Agents are told to use theirs whatever the setting. */
export function allowsSilence({ state }: Session, { bot }: Admitted): boolean {
  return (
    bot.settings.agent.silentReplies || state.child !== undefined || state.unattended?.isRelayed === true
  );
}

/** Shows that a run is alive: typing, and then its answer so far. None of it may delay or replace the answer. */
export class Progress {
  readonly #session: Session;
  readonly #standing: Admitted;
  readonly #run: RunState;
  /** A preview would show what a plugin is about to change or veto. */
  readonly #isWithheld: boolean;
  #timer: ReturnType<typeof setTimeout>;
  /** What the finished steps have said, and what this one has so far. */
  #earlier = "";
  #text = "";
  #tools: string[] = [];
  readonly #typing = { count: 0, nextAt: 0 };
  readonly #previews = { count: 0, nextAt: Date.now() + PREVIEWS.first, shown: "", shownAt: 0 };
  /** It never rejects. */
  #showing: Promise<void> | undefined;

  constructor(session: Session, standing: Admitted, run: RunState) {
    this.#session = session;
    this.#standing = standing;
    this.#run = run;
    this.#isWithheld = reviewsReplies(standing.bot);
    this.#timer = setTimeout(() => this.#beat(), FIRST_BEAT);
  }

  onText(textSoFar: string): void {
    this.#text = textSoFar;
    if (this.#isWithheld) return;
    this.#session.feed?.drafted(this.#run.id, () => `${this.#earlier}\n\n${this.#visible()}`.trim());
  }

  onTools(names: string[]): void {
    this.#tools = [...new Set(names)];
    this.#earlier = `${this.#earlier}\n\n${this.#visible()}`.trim();
    this.#text = "";
  }

  /** Waits for a preview that is on its way, which would otherwise land on top of the answer. */
  close(): Promise<void> | undefined {
    clearTimeout(this.#timer);
    return this.#showing;
  }

  #visible(): string {
    return allowsSilence(this.#session, this.#standing) ? withoutPossibleSignal(this.#text) : this.#text;
  }

  #beat(): void {
    if (this.#session.state.child) return;
    this.#timer = setTimeout(() => this.#beat(), BEAT);
    const { bot, sender } = this.#standing;
    if (this.#showing || this.#session.state.hasLeft) return;
    const text = this.#visible();
    if (text.trim() === "" && this.#text.trim() !== "") return;
    const names = escapeMarkdown(ellipsize(this.#tools.join(", "), 100));
    const status = names && this.#session.texts(bot, sender).usingTools(names);
    if (!this.#preview([this.#earlier, text, status].filter(Boolean).join("\n\n").trim())) this.#type();
  }

  /** Whether a preview is in sight or on its way. */
  #preview(markdown: string): boolean {
    const session = this.#session;
    const previews = this.#previews;
    const { plugin, item: channel } = session.channel;
    const config = configOf(this.#standing.bot, plugin);
    if (markdown === "" || this.#isWithheld || !channel.previews?.isOn(session.address, config)) return false;

    const now = Date.now();
    const isInSight = session.state.preview !== undefined || now - previews.shownAt < REFRESH_AFTER;
    const pace = channel.pace(session.address, config);
    if (now < previews.nextAt || session.outbox.dueAt() !== undefined || !session.pacer.hasSpare(pace))
      return isInSight;
    // Only the first part is shown, and it becomes the first part of the answer.
    const [part] = renderParts(session.redact(head(markdown, 2 * channel.limits.length)), channel.limits);
    if (!part || (part.text === previews.shown && isInSight) || !session.watchdog.allowance.allowsCosmetic())
      return isInSight;

    Object.assign(previews, {
      nextAt: now + gapAfter(++previews.count, PREVIEWS),
      shown: part.text,
      shownAt: now,
    });
    const replyTo = session.chat.kind === "group" ? this.#run.messageId : undefined;
    const shown = session.pacer
      .take(pace)
      .then(() => this.#show({ ...part, replyTo, replaces: session.state.preview }));
    this.#showing = shown.finally(() => {
      this.#showing = undefined;
    });
    return true;
  }

  async #show(part: Part): Promise<void> {
    const session = this.#session;
    try {
      const draft = 1 + (this.#run.startedAt % 1_000_000_000);
      // A group's first preview is a message, whose id must not be lost to a short timeout.
      const limits = session.chat.kind === "group" && !part.replaces ? SENDING : CALL;
      const id = await session.callChannel(this.#standing.bot, limits, (channel, chat, context) =>
        channel.previews?.show(chat, part, draft, context),
      );
      if (id === undefined || id === part.replaces) return;
      const isOver = session.state.run?.id !== this.#run.id;
      session.commit(() => {
        session.state.preview = id;
        if (isOver) session.outbox.retractPreview();
      });
    } catch (error) {
      const wait = error instanceof ChannelError ? error.retryAfterMs : undefined;
      if (wait) session.pacer.heldUntil = Date.now() + wait;
      Object.assign(this.#previews, { nextAt: Infinity, shownAt: 0 });
      session.log.info("preview.failed", { error });
    }
  }

  #type(): void {
    const session = this.#session;
    const typing = this.#typing;
    const isDue = Date.now() >= Math.max(typing.nextAt, session.pacer.heldUntil);
    if (!isDue || !session.channel.item.typing || !session.watchdog.allowance.allowsCosmetic()) return;
    typing.nextAt = Date.now() + gapAfter(++typing.count, TYPING);
    session
      .callChannel(this.#standing.bot, CALL, (channel, chat, context) => channel.typing?.(chat, context))
      .catch((error: unknown) => session.log.debug("typing.failed", { error }));
  }
}
