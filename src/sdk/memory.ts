export interface Fact {
  id: number;
  text: string;
  /** Who can recall it: this person in private, this group, or every chat. */
  scope: "person" | "chat" | "shared";
  /** `stated` by a tool call or a command, or `noticed` by consolidation. */
  source: "stated" | "noticed";
  /** Milliseconds since the epoch. */
  at: number;
}

/** The long-term facts that this chat can see: its own, and those that an owner has shared. */
export interface MemoryService {
  /** Writing the same text again only renews it. */
  write(text: string, scope: "here" | "shared"): Promise<Fact>;
  /** Whether sharing a fact, or forgetting a shared one, takes an owner's approval. */
  sharingNeedsApproval(): Promise<boolean>;
  /** The best matches first: by keywords, and by meaning too if the bot has an embedding model. */
  search(query: string, limit: number): Promise<Fact[]>;
  /** The newest first. */
  list(limit: number): Promise<Fact[]>;
  get(id: number): Promise<Fact | undefined>;
  /** `all` is all of this chat's own. Returns how many went. */
  forget(id: number | "all"): Promise<number>;
  /** This session's own messages that hold every word, newest first. Times are milliseconds since the epoch. */
  searchHistory(query: { words: string[]; after?: number; before?: number }): Promise<{
    messages: { at: number; text: string }[];
    /** Set if the search stopped here, with older messages unread. */
    stoppedAt?: number;
  }>;
}
