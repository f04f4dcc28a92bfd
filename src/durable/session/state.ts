import type { Chat, ChatChoices, Language, Sender } from "nahida-sdk";
import { type View, viewFrom } from "../../agent/entries.ts";
import type { Charge } from "../../store/usage.ts";

export interface RunState {
  id: string;
  sender: Sender;
  /** The message that the answer quotes in a group. */
  messageId?: string;
  /** Whether the inbox item that started the run is still at the head of the queue. */
  untaken: boolean;
  /** The run's first row of history. */
  from: number;
  startedAt: number;
  steps: number;
  /** Resets since anything was last committed. */
  resets: number;
  /** The calls of this step that have begun and must not run twice. */
  started: number[];
}

/** Everything about a session that is not a list that grows. */
export interface State {
  /** How many migrations its tables have had. */
  version: number;
  chat: Chat;
  choices: ChatChoices;
  /** That of the person's app, in a private chat. */
  appLanguage?: Language;
  conversation: number;
  view: View;
  /** Whether the conversation holds text from outside. A group's always does. */
  tainted: boolean;
  run?: RunState;
  /** Whether a provider rejected the last run's request. */
  rejected: boolean;
  /** Context windows that proved smaller than declared, by model. */
  windows: Record<string, { tokens: number; until: number }>;
  ledger: {
    calls: number;
    /** Not yet in D1. */
    pending: Charge[];
    /** What people other than owners have used here on `day`. */
    day: string;
    spent: number;
  };
  /** By identity: when each guest who wrote lately has their whole burst again. */
  guestPace: Record<string, number>;
  images: { described: number; degraded: number };
  prunedAt: number;
}

export function initialState(chat: Chat, version: number): State {
  return {
    version,
    chat,
    choices: {},
    conversation: 1,
    view: viewFrom(1),
    tainted: false,
    rejected: false,
    windows: {},
    ledger: { calls: 0, pending: [], day: "", spent: 0 },
    guestPace: {},
    images: { described: 0, degraded: 0 },
    prunedAt: Date.now(),
  };
}
