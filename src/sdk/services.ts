import type { OutgoingFile, Role } from "./chat.ts";
import type { JobService } from "./jobs.ts";
import type { PluginService } from "./lifecycle.ts";
import type { MemoryService } from "./memory.ts";
import type { NodeService } from "./nodes.ts";
import type { ReasoningLevel, Usage } from "./provider.ts";
import type { SessionsService } from "./sessions.ts";
import type { SettingsService } from "./settings.ts";
import type { AgentService } from "./tasks.ts";
import type { Language } from "./texts.ts";
import type { WorkspaceService } from "./workspace.ts";

/** What a chat has chosen for itself, over the bot's settings. */
export interface ChatChoices {
  model?: string;
  reasoning?: ReasoningLevel;
  showReasoning?: boolean;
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

/** What the next request would hold, in estimated tokens. */
export interface ContextReport {
  model: string;
  /** The most that a request may hold. */
  budget: number;
  /** The sections of the system prompt, in order. */
  system: { name: string; tokens: number }[];
  tools: { count: number; tokens: number };
  summary: number;
  messages: { count: number; tokens: number };
  /** `attached` is of the next request. The others count over the session's life. */
  images: { attached: number; described: number; degraded: number };
}

/** The session that the call is made in. */
export interface SessionService {
  status(): Promise<SessionStatus>;
  /** Stops the run, sub-agents and pending calls. Anyone may stop their own, and an owner or the group's admin any. */
  stop(): Promise<"stopped" | "idle" | "not-yours">;
  /** Starts another conversation. The earlier ones stay stored. */
  startConversation(): Promise<void>;
  /** Erases the history of every conversation in this session. */
  eraseHistory(): Promise<void>;
  /** `undefined` while no model is configured. */
  context(): Promise<ContextReport | undefined>;
  /** Replaces the conversation so far with a summary. `undefined` if there was nothing to replace. */
  compact(): Promise<{ tokensBefore: number; tokensAfter: number } | undefined>;
  /** `null` returns a choice to the bot's setting. Throws an `InputError` for a value that is not valid. */
  choose(choices: { [Key in keyof ChatChoices]?: ChatChoices[Key] | null }): Promise<void>;
}

export interface ModelService {
  /** Every configured model, as `provider/model`. */
  list(): Promise<string[]>;
}

/** What this session keeps outside the prompt. An unknown id is an `InputError`. */
export interface ArchiveService {
  /** A page of a text that was clipped. `next` is the offset of the page after it. */
  readText(id: string, offset: number): Promise<{ text: string; length: number; next?: number }>;
  /** Has a model that can see answer a question about an image, or describe it. */
  describeImage(id: string, question?: string): Promise<string>;
  /** Fetches an attachment of a message that was not for the bot, and returns what can be read of it. */
  download(id: string): Promise<string>;
  /** Keeps an image, and returns a note for the model with its id and, if a model can see it, a description. */
  keepImage(bytes: Uint8Array): Promise<{ id: string; note: string }>;
  /** An image or a file that was sent to this chat. */
  file(id: string): Promise<{ name: string; bytes: Uint8Array }>;
  /** The text of a PDF or of a file in UTF-8. Throws an `InputError` that says why there is none. */
  documentText(bytes: Uint8Array): Promise<string>;
}

/** Sends through an outbox. Only an owner reaches any chat but this one. */
export interface SendingService {
  /** `id` is what the archive keeps it as. `form` is what it arrived as, and absent if it still waits. */
  sendFile(file: Omit<OutgoingFile, "mime">): Promise<{ id: string; form?: string }>;
  /** `to` is an identity or a session's id. Resolves once the message is in that chat's outbox. */
  sendElsewhere(to: string, markdown: string): Promise<void>;
  /** Whether that takes an owner's approval. Throws if the caller may not do it at all. */
  elsewhereNeedsApproval(): Promise<boolean>;
}

export const TRIGGERS = ["mention", "command", "always"] as const;
export type Trigger = (typeof TRIGGERS)[number];

export interface GroupSettings {
  /** Whether every member is a guest here. Only an owner may change it. */
  enabled: boolean;
  /** What wakes the bot. The group's own admins may change it too. */
  trigger: Trigger;
}

/** Throws an `InputError` in a private chat. */
export interface GroupService {
  read(): Promise<GroupSettings>;
  change(changes: Partial<GroupSettings>): Promise<GroupSettings>;
}

export interface Person {
  identity: string;
  name: string;
  role: Role | "banned";
}

/** All but linking and erasing oneself is for owners. Listing, linking and erasing work in private chats only. */
export interface PeopleService {
  /** The newest 100 of those who were let in, given a role or banned by command. */
  list(): Promise<Person[]>;
  /** `null` forgets them. Returns the role that they have now, which the settings can raise. */
  setRole(identity: string, role: Person["role"] | null): Promise<Person["role"] | undefined>;
  /** They are a stranger again. False if they were not banned. */
  unban(identity: string): Promise<boolean>;
  /** A code that makes another identity the caller's own, if it sends `link CODE` within ten minutes. */
  linkCode(): Promise<string>;
  /** Parts the caller's identity from those that it is linked with. False if there are none. */
  unlink(): Promise<boolean>;
  /** Erases all that the bot holds of the caller or, for an owner, of anyone. It is safe to repeat. */
  erase(identity?: string): Promise<void>;
}

export const USAGE_GROUPINGS = ["day", "model", "person", "session", "job"] as const;
export type UsageGrouping = (typeof USAGE_GROUPINGS)[number];

export interface UsageLine extends Usage {
  /** The day, model, person, session or job that this line adds up. */
  key: string;
  calls: number;
  /** Of the calls whose model has a price. */
  cost: number;
}

/** A daily cap, in counted tokens. */
export interface Cap {
  scope: "bot" | "others" | "person" | "chat" | "job";
  used: number;
  limit: number;
}

/** An owner in a private chat sees the whole bot, a group sees itself, and anyone else their own use. */
export interface UsageService {
  /** The last `days` days, today included. At most 100 lines, the largest first. */
  report(by: UsageGrouping, days: number): Promise<UsageLine[]>;
  /** The caps that hold for the caller here. */
  caps(): Promise<Cap[]>;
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
  archive: ArchiveService;
  usage: UsageService;
  sending: SendingService;
  group: GroupService;
  people: PeopleService;
  memory: MemoryService;
  nodes: NodeService;
  settings: SettingsService;
  jobs: JobService;
  agents: AgentService;
  sessions: SessionsService;
  plugins: PluginService;
}

export const SERVICE_NAMES = [
  "workspace",
  "session",
  "models",
  "approvals",
  "archive",
  "usage",
  "sending",
  "group",
  "people",
  "memory",
  "nodes",
  "settings",
  "jobs",
  "agents",
  "sessions",
  "plugins",
] as const satisfies (keyof Services)[];
