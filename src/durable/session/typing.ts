import { mayBecomeSignal } from "../../agent/reply-signals.ts";
import { SECOND, withTimeout } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { channelOf } from "../../host/channels.ts";
import { pluginContext } from "../../host/plugin-context.ts";
import type { Session } from "./session.ts";

/** An answer that comes sooner than this needs no sign of life. */
const FIRST_AFTER = 200;
/** Telegram shows it for 5 s. The gaps widen, since each one costs a fetch. */
const INTERVAL = 4.5 * SECOND;
const STEADY_BEATS = 6;
const WIDENING = 1.3;
const CALL_SECONDS = 10;

export interface Typing {
  /** While the answer may yet be a signal to stay silent, nothing is shown. */
  onText(textSoFar: string): void;
  stop(): void;
}

export function startTyping(session: Session, bot: Bot): Typing {
  const { plugin, item: channel } = channelOf(session.chat);
  let answer = "";
  let beats = 0;

  function beat(): void {
    timer = setTimeout(beat, INTERVAL * WIDENING ** Math.max(0, ++beats - STEADY_BEATS));
    const isHeldBack = answer.trim() !== "" && bot.settings.agent.silentReplies && mayBecomeSignal(answer);
    if (!channel.typing || isHeldBack || !session.watchdog.allowance.allowsCosmetic()) return;
    withTimeout(CALL_SECONDS, undefined, (signal) =>
      channel.typing?.(session.chat, pluginContext(plugin, session.surroundings(bot), signal)),
    ).catch((error: unknown) => session.log.debug("typing.failed", { error }));
  }

  let timer = setTimeout(beat, FIRST_AFTER);
  return {
    onText(textSoFar) {
      answer = textSoFar;
    },
    stop: () => clearTimeout(timer),
  };
}
