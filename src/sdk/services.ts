import type { Language } from "./texts.ts";

/** The files that this chat can see: its own, and those that every chat shares. */
export interface WorkspaceService {
  /** `undefined` when there is no such file. */
  read(path: string): Promise<string | undefined>;
  write(path: string, content: string): Promise<void>;
  /** Whether writing this path takes an owner's approval. Throws if the caller may not write it at all. */
  writeNeedsApproval(path: string): Promise<boolean>;
}

/** What a chat has chosen for itself, over the bot's settings. */
export interface ChatChoices {
  model?: string;
  language?: Language;
  timeZone?: string;
}

export interface SessionStatus {
  id: string;
  /** Counts from 1. */
  conversation: number;
  /** `provider/model`; absent while no model is configured. */
  model?: string;
  run?: { startedAt: number; steps: number };
  /** Events waiting behind the run. */
  waiting: number;
  operations: number;
  /** Parts of replies that could not be delivered. */
  undelivered: number;
  choices: ChatChoices;
}

/** The session that the call is made in. */
export interface SessionService {
  status(): Promise<SessionStatus>;
  /** Stops the run. Anyone may stop their own, and an owner any. */
  stop(): Promise<"stopped" | "idle" | "not-yours">;
  /** Starts another conversation. The earlier ones stay stored. */
  startConversation(): Promise<void>;
  /** Erases the history of every conversation in this session. */
  eraseHistory(): Promise<void>;
  /** `null` returns a choice to the bot's setting. Throws an `InputError` for a value that is not valid. */
  choose(choices: { [Key in keyof ChatChoices]?: ChatChoices[Key] | null }): Promise<void>;
}

export interface ModelService {
  /** Every configured model, as `provider/model`. */
  list(): Promise<string[]>;
}

/** Something that waits for an owner: a stranger who asks to be let in, or a tool call. */
export interface ApprovalRequest {
  code: string;
  kind: "pairing" | "call";
  /** The identity of a stranger, or the session of a call. */
  subject: string;
  /** The stranger's name, or the tool's. */
  label: string;
}

/** For owners only. In a group it covers that group's own calls and nothing else. */
export interface ApprovalService {
  list(): Promise<ApprovalRequest[]>;
  /** `undefined` when the code is unknown, expired or decided already. */
  decide(code: string, decision: "approve" | "deny"): Promise<ApprovalRequest | undefined>;
}

/** A plugin can use those that its permissions name. */
export interface Services {
  workspace: WorkspaceService;
  session: SessionService;
  models: ModelService;
  approvals: ApprovalService;
}
