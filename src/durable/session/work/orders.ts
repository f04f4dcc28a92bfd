import type { Chat, ChatChoices, Sender, TaskEnding, TaskRecord } from "nahida-sdk";

// What a parent session and its child say to each other. Both sides store it, so it is plain JSON.

/** All that a child session needs to know. It never reads its parent. */
export interface Order {
  record: TaskRecord;
  parent: string;
  number: number;
  chat: Chat;
  movedTo?: string;
  /** Whose rights it has, as they are at each step. */
  sender: Sender;
  choices: ChatChoices;
  workspace?: string;
  tainted: boolean;
  /** Its first message, framed. */
  text: string;
  tools: string[];
  /** Whether they were asked for by name. */
  namesTools: boolean;
  timeoutSeconds: number;
  /** What is left of its job's daily cap, and what the chat has used of its own. */
  budget?: { used: number; limit: number };
  chatSpent: number;
  /** What its person had used by then, to tell what its siblings use. */
  personSpent: number;
  /** Owners have lanes of their own, so that nobody keeps them waiting. */
  byOwner: boolean;
}

export interface TaskResult {
  status: TaskEnding;
  /** The answer, or what anyone may be told of a failure. */
  text: string;
  /** The cause of a failure, which is for owners. */
  fault?: string;
  /** Set if the failure may pass, and nothing had been done yet. */
  mayRetry?: boolean;
  tainted: boolean;
  startedAt?: number;
  tokens: number;
  /** Those that count against the chat's cap. */
  chatTokens: number;
}

export function isFailure(status: TaskEnding): boolean {
  return status === "failed" || status === "timed out" || status === "capped";
}
