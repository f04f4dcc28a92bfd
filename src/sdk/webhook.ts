import type { ChannelEvent, ChatChange } from "./chat.ts";
import type { PluginContext } from "./context.ts";

export interface InboundContext<Config = unknown> extends PluginContext<Config> {
  /**
   * Hands an event of one of this plugin's channels to its session, and resolves once it is stored or
   * deliberately ignored. If it rejects, let the error through, so that the platform delivers again.
   */
  receive(event: ChannelEvent | ChatChange): Promise<void>;
  /** Ends an operation that a tool of this plugin deferred. False if it had ended already. */
  finishOperation(handle: string, result: string): Promise<boolean>;
}

export interface RouteAuth {
  /** The variable that holds the secret. While it is unset, only a secret derived at set-up passes. */
  variable: string;
  /** The header that presents it. Defaults to `authorization`, where `Bearer` or `Token` may come first. */
  header?: string;
  /** A query parameter that is read first, for a sender that cannot set the header. */
  query?: string;
}

/**
 * `POST /webhooks/<path>`. The host checks the secret and the size of the body before `handle` runs, and
 * answers 200 when it resolves, 400 with the message of an `InputError`, and 503 for any other rejection.
 * A Worker has 10 ms of CPU here: parse and pass on.
 */
export interface Webhook<Config = unknown> {
  path: string;
  auth: RouteAuth;
  /** Past this many requests the host answers 429. Defaults to 120. A channel's plugin has no default. */
  perMinute?: number;
  handle(body: string, context: InboundContext<Config>): Promise<void>;
}

/**
 * A WebSocket at `/gateway/<path>` that a server dials. It hibernates while idle, and a new connection takes
 * the place of the last. Text frames of up to 4 MB are passed on.
 */
export interface Socket<Config = unknown> {
  path: string;
  auth: RouteAuth;
  /** The id of the `callSocket` that a frame answers. Any other frame goes to `handle`. */
  answers(frame: string): string | undefined;
  /** The next frame starts once this one calls `receive`, or ends. One that rejects is kept and tried again. */
  handle(frame: string, context: InboundContext<Config>): Promise<void>;
}
