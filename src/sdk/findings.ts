/** What `nahida doctor` says of one thing. `code` is a fixed name, such as `webhook_missing`. */
export type Finding =
  | { code: string; level: "ok"; message: string }
  /** An `error` keeps something from working now. `fix` says what to do. */
  | { code: string; level: "warning" | "error"; message: string; fix: string };

/** What the host knows of a channel, for `Channel.check`. */
export interface ChannelFacts {
  /** Where its webhook should point. Absent for a bot with no public address. */
  webhookUrl?: string;
  /** Whether the variable that guards its webhook or socket is set. */
  hasSecret: boolean;
  /** Whether the bot is in use in a group there. */
  hasGroups: boolean;
}
