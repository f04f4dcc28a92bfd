import type { Caller, Chat } from "./chat.ts";
import type { SessionStatus } from "./services.ts";
import type { Agent } from "./tasks.ts";

export interface SessionListing {
  id: string;
  kind: Chat["kind"];
  /** The person's, in a private chat. */
  name: string;
  /** When it last had a turn, to within an hour. */
  activeAt: number;
}

export interface Transcript {
  /** Oldest first. There is no reasoning, tool result or image in them. */
  messages: { at: number; from: "user" | "assistant"; text: string }[];
}

/**
 * Other sessions. A chat sees those with the same audience: one person's accounts, or one group's topics, and
 * their child sessions. An owner in a private chat sees them all.
 */
export interface SessionsService {
  /** The 50 that were active last. */
  list(): Promise<SessionListing[]>;
  /** Whether reaching this session takes an owner's approval. Throws if the caller may not reach it at all. */
  needsApproval(id: string, action: "read" | "send"): Promise<boolean>;
  history(id: string, limit: number): Promise<Transcript>;
  /** Defaults to this session. */
  status(id?: string): Promise<SessionStatus & { agents: Agent[] }>;
  /** Puts a note, marked as an agent's, in its history. With `enqueue` its model answers there. */
  send(message: { to: string; text: string; mode: "record_only" | "enqueue" }, key: string): Promise<void>;
}

interface Asker {
  caller: Caller;
  /** The id of the session that asks. */
  session: string;
}

/**
 * Narrows what sessions may do with each other. A hook is asked after the built-in rules have agreed, so it
 * cannot widen them. One that throws refuses.
 *
 * @example bot.registerPolicy({ canSpawn: ({ caller }) => caller.role === "owner" })
 */
export interface Policy<Config = unknown> {
  canSpawn?(asked: Asker & { task: string }, config: Config): boolean;
  canReadSession?(asked: Asker & { target: string }, config: Config): boolean;
  canSendSession?(asked: Asker & { target: string }, config: Config): boolean;
  /** Returns the names that a sub-agent or a job keeps. */
  filterToolsForChild?(asked: Asker & { tools: string[] }, config: Config): string[];
}
