import { PURPOSES } from "../../../agent/briefs.ts";
import { type Frame, frameFor } from "../../../agent/frame.ts";
import type { Model } from "../../../agent/routing.ts";
import { DAY } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { channelOf } from "../../../host/channels.ts";
import { toolboxFor } from "../../../host/policy.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

const FRAMES_KEPT = 32;

// Most sessions of an isolate have the same frame, and every turn of one does.
const frames = new WeakMap<Bot, Map<string, Frame>>();

export function frameOf(
  { chat, state }: Session,
  { bot, caller, instructions }: Admitted,
  model: Model,
): Frame {
  const { settings } = bot;
  // A group's list of tools must not change with the speaker. Each call is checked against its caller.
  const role = chat.kind === "group" ? "owner" : caller.role;
  const learnt = state.windows[model.spec];
  const window =
    learnt && learnt.until > Date.now() ? Math.min(learnt.tokens, model.contextTokens) : undefined;

  const { tools, record: { kind } = {} } = state.child ?? {};
  const known = frames.get(bot) ?? new Map<string, Frame>();
  frames.set(bot, known);
  const channelHint = channelOf(bot.pluginSet, chat).item.promptHint?.(chat);
  const key = JSON.stringify([
    model.spec,
    window,
    role,
    channelHint,
    chat.channel,
    chat.kind,
    instructions,
    kind,
    tools,
  ]);
  const prompt = {
    name: settings.name,
    chat,
    files: instructions,
    purpose: kind && PURPOSES[kind],
    silentReplies: settings.agent.silentReplies,
  };
  const frame =
    known.get(key) ??
    frameFor(
      model,
      settings,
      { ...prompt, channelHint, ...toolboxFor(bot, chat.channel, tools).listing(role) },
      window,
    );
  if (known.size >= FRAMES_KEPT) known.clear();
  known.set(key, frame);
  return frame;
}

/** For a day only: what overflowed may have been unusually dense text. Inside a commit. */
export function learnWindow({ state }: Session, model: Model, tokens: number): void {
  const current = Object.entries(state.windows).filter(([, { until }]) => until > Date.now());
  state.windows = { ...Object.fromEntries(current), [model.spec]: { tokens, until: Date.now() + DAY } };
}
