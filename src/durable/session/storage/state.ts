import type { Chat, ChatChoices, Language, Sender, TaskRecord } from "nahida-sdk";
import { type View, viewFrom } from "../../../agent/entries.ts";
import type { Listing } from "../../../store/directory.ts";
import type { Tally } from "../../../store/reports.ts";
import type { Charge } from "../../../store/usage.ts";
import type { Yielded } from "../work/agent-results.ts";
import type { ChildState } from "../work/assignment.ts";

export interface RunState {
  id: string;
  sender: Sender;
  /** The message that the answer quotes in a group. */
  messageId?: string;
  /** The inbox item that started the run, until it has been taken into the history. */
  trigger?: number;
  /** The run's first row of history. */
  from: number;
  startedAt: number;
  /** `State.erasures` when it started. */
  erasures: number;
  steps: number;
  /** Resets since anything was last committed. */
  resets: number;
  /** The calls of this step that have begun and must not run twice. */
  started: number[];
  hasYielded?: boolean;
}

/** Everything about a session that is not a list that grows. */
export interface State {
  /** How many migrations its tables have had. */
  version: number;
  /** Those that it has made. */
  optionalTables: string[];
  chat: Chat;
  /** The chat's id on its channel, if it has moved. */
  movedTo?: string;
  movedAt?: number;
  /** Set while the bot is blocked here, or has been removed. */
  hasLeft?: boolean;
  choices: ChatChoices;
  /** That of the person's app, in a private chat. */
  appLanguage?: Language;
  conversation: number;
  view: View;
  /** Whether the conversation holds text from outside. A group's always does. */
  tainted: boolean;
  /** The workspace that an owner has put it in. Absent for the default one. */
  workspace?: string;
  /** Set while all of that text is the output of the owner's own machines. */
  isTaintedByNodesOnly?: boolean;
  /** Calls on nodes that may still be running. */
  nodeCalls?: { node: string; id: string; sender: Sender }[];
  /** The versions of workspace files that it has lately read or written, and so may replace. */
  knownVersions?: string[];
  run?: RunState;
  /** The id of the message that shows the run's answer so far. */
  preview?: string;
  /** The last message that was taken up, so that an edit of it can be told from no change. */
  lastMessage?: { id: string; fingerprint: string };
  /** The newest aside that the model has been given. */
  asidesRead: number;
  /** The highest message number seen, apart from those of asides, and the numbers that are still missing. */
  sequence?: number;
  gap?: { after: number; before: number };
  /** By identity: how many answers in a row each sender in a group followed up at once, and when. */
  streaks: Record<string, { count: number; at: number }>;
  /** The role and language that this chat's command menu was set for. */
  menu?: string;
  /** How often the file at the head of the outbox has been begun with no outcome. */
  uploadsBegun?: number;
  blobBytes: number;
  /** In a web chat: the id of the last item that was erased. */
  feedErasedTo?: number;
  /** The rows that no facts have been drawn from yet, when that is due, and who pays for it. */
  unconsolidated?: {
    from: number;
    dueAt: number;
    latestAt: number;
    tries: number;
    tainted: boolean;
    sender: Sender;
  };
  /** How often history or facts have been erased here. */
  erasures: number;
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
    /** The day on which D1 has refused a report, its daily quota being used up. */
    refusedOn?: string;
  };
  /** By identity: when each guest who wrote lately has their whole burst again. */
  guestPace: Record<string, number>;
  images: { described: number; degraded: number };
  /** When a delivery key or a blob is next past its time. */
  tidyAt?: number;
  /** The other side of a private chat. */
  peer?: Sender;
  /** Set from an erasure of that person until they write again. */
  isErased?: boolean;
  /** Its line in the directory. */
  listed?: Omit<Listing, "id" | "kind" | "name">;
  /** By day: the metrics that are not yet in D1. */
  tallies?: Record<string, Tally>;
  /** Set in a child session. Its `chat` is its parent's. */
  child?: ChildState;
  /** The last numbers given out. */
  counters: { jobs: number; tasks: number };
  /** Runs of jobs that needed no child session, and are not in the ledger yet. */
  endedTasks?: TaskRecord[];
  yielded?: Yielded;
  /** Since a person last wrote: how many sub-agents were spawned, and whether another session caused a run. */
  unattended?: { spawned?: number; isRelayed?: boolean };
}

export function initialState(chat: Chat, version: number): State {
  return {
    version,
    optionalTables: [],
    chat,
    choices: {},
    conversation: 1,
    view: viewFrom(1),
    tainted: false,
    asidesRead: 0,
    streaks: {},
    blobBytes: 0,
    erasures: 0,
    rejected: false,
    windows: {},
    ledger: { calls: 0, pending: [], day: "", spent: 0 },
    guestPace: {},
    images: { described: 0, degraded: 0 },
    counters: { jobs: 0, tasks: 0 },
  };
}
