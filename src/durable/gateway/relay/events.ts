import { explain, type InboundContext, type Webhook } from "nahida-sdk";
import { sessionIdOf } from "../../../core/access.ts";
import type { Log } from "../../../core/log.ts";
import { withTimeout } from "../../../core/time.ts";
import type { Owned } from "../../../host/registry.ts";
import type { Frame } from "../../../protocol/frames.ts";
import { ProtocolError } from "../../../protocol/wire.ts";
import { driverError } from "../../../store/database.ts";
import { lastPlugins, logOf, recentBot } from "../../current-bot.ts";
import type { Env } from "../../env.ts";
import { inboundContext } from "../../inbound.ts";
import type { Connection } from "../node/connection.ts";

const HANDLE_SECONDS = 50;
const HELD = new Error("An earlier event of this chat has not been stored.");

type Failed = Frame<"ack">["failed"];

function split({ sizes }: Frame<"events">, bytes: Uint8Array): string[] {
  let end = 0;
  const events = sizes.map((size) => {
    end += size;
    return new TextDecoder().decode(bytes.subarray(end - size, end));
  });
  if (end !== bytes.length) throw new ProtocolError("malformed", "The sizes of these events do not add up.");
  return events;
}

/** Hands a relay's events to the webhook of the same name. The node keeps them until then, so nothing here does. */
export class RelayedEvents {
  readonly #node: string;
  readonly #env: Env;
  readonly #connection: Connection;
  readonly #busy = new Set<string>();

  constructor(node: string, env: Env, connection: Connection) {
    this.#node = node;
    this.#env = env;
    this.#connection = connection;
  }

  /** Whether the node was free to send them: the relay is granted, and its last batch has been answered. */
  async take(frame: Frame<"events">, bytes: Uint8Array, granted: string[]): Promise<boolean> {
    const { id, relay, held, dropped } = frame;
    const events = split(frame, bytes);
    const refuse = (error: string): false => {
      this.#connection.send({ type: "ack", id, failed: [], error });
      return false;
    };
    const webhook = lastPlugins(this.#env).all.webhooks.get(relay);
    if (!granted.includes(relay)) return refuse("It was not granted at pairing.");
    if (!webhook) return refuse(`The bot has no webhook named ${relay}.`);
    if (this.#busy.has(relay)) return refuse("The bot is still at work on earlier events.");

    const log = logOf(this.#env).with({ node: this.#node, relay });
    this.#busy.add(relay);
    try {
      const failed = await this.#deliver(webhook, events, held, log);
      if (dropped > 0) log.error("relay.dropped", { count: dropped, fix: "The node's output says why." });
      this.#connection.send({ type: "ack", id, failed });
      return events.length > 0;
    } catch (error) {
      log.error("relay.failed", { error: driverError(error) });
      return refuse(explain(driverError(error)));
    } finally {
      this.#busy.delete(relay);
    }
  }

  /** Chats go side by side. After a failure the rest of that chat's events fail too, and so keep their order. */
  async #deliver(
    { plugin, item }: Owned<Webhook>,
    events: string[],
    held: string[],
    log: Log,
  ): Promise<Failed> {
    const bot = await recentBot(this.#env);
    if (!bot.registry.plugins.includes(plugin)) throw new Error(`The plugin ${plugin.id} is not enabled.`);
    const lines = new Map<string, Promise<void>>();
    const outcomes: Promise<Failed>[] = [];
    for (const [index, body] of events.entries()) {
      const inLine = Promise.withResolvers<void>();
      let line = "";
      const handled = withTimeout(HANDLE_SECONDS, undefined, (signal) => {
        const context = inboundContext(this.#env, bot, plugin, signal);
        const receive: InboundContext["receive"] = (event) => {
          line = sessionIdOf(event.chat);
          const earlier = held.includes(line) ? Promise.reject(HELD) : Promise.resolve(lines.get(line));
          const turn = earlier.then(() => context.receive(event));
          lines.set(line, turn);
          inLine.resolve();
          return turn;
        };
        return item.handle(body, { ...context, receive });
      });
      const fail = (error: unknown): Failed => {
        if (error !== HELD) log.warn("relay.failed", { error: driverError(error) });
        return [{ index, line }];
      };
      outcomes.push(handled.then(() => [], fail).finally(inLine.resolve));
      await inLine.promise;
    }
    return (await Promise.all(outcomes)).flat();
  }
}
