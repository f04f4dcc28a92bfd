import type { Caller, Chat } from "./chat.ts";
import type { Facilities } from "./facilities.ts";
import type { Feed } from "./feed.ts";
import type { Services } from "./services.ts";
import type { Language } from "./texts.ts";

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

export type LogFields = Record<string, unknown>;

/** Structured logging. `event` is a fixed name such as `update.ignored`; secrets are redacted. */
export interface Logger {
  debug(event: string, fields?: LogFields): void;
  info(event: string, fields?: LogFields): void;
  warn(event: string, fields?: LogFields): void;
  error(event: string, fields?: LogFields): void;
}

/** What every handler gets. It is made for one call: do not keep it. */
export interface PluginContext<Config = unknown> extends Facilities {
  config: Config;
  /** Reaches only the hosts in the plugin's permissions. It follows redirects only with `redirect: "follow"`. */
  fetch: Fetch;
  /**
   * Sends a frame on one of this plugin's sockets, and resolves with the frame that answers `id`. Rejects with
   * a `ChannelError`, which says `mayHaveArrived` unless nothing was connected.
   */
  callSocket(path: string, call: { id: string; frame: string; timeoutSeconds: number }): Promise<string>;
  /** Aborts when the call is stopped or runs out of time. */
  signal: AbortSignal;
  log: Logger;
  /** Given to the web chat's channel alone. */
  feed?: Feed;
}

/** What a tool or command gets: who is calling, where, and services that act with that person's rights. */
export interface CallContext<Config = unknown> extends PluginContext<Config>, Services {
  caller: Caller;
  chat: Chat;
  /** The language for text that the caller will read. */
  language: Language;
  /** An IANA name. */
  timeZone: string;
}
