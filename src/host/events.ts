import type { BotEvents, Subscription } from "nahida-sdk";
import * as z from "zod";
import { withTimeout } from "../core/time.ts";
import type { Bot } from "./bot.ts";
import { pluginContext, type Surroundings } from "./plugin-context.ts";
import type { Owned } from "./registry.ts";

const verdict = z.union([z.object({ veto: z.string() }), z.object({ markdown: z.string().max(200_000) })]);

type Event = BotEvents[keyof BotEvents];

/** It never rejects. Each listener gets a copy, so that none can change what another hears. */
async function tell(owned: Owned<Subscription>, event: Event, around: Surroundings): Promise<unknown> {
  const { plugin, item } = owned;
  const listen = (): Promise<unknown> =>
    withTimeout(item.timeoutSeconds, undefined, (signal) =>
      item.listener(structuredClone(event), pluginContext(plugin, around, signal)),
    );
  // As with tools, a guest's bad input does not count against the plugin.
  const isGuests = "caller" in event ? event.caller.role === "guest" : around.mayBeGuests;
  try {
    return await (isGuests ? listen() : around.watch(owned, listen));
  } catch (error) {
    around.log.warn("listener.failed", { plugin: plugin.id, name: item.name, error });
    return undefined;
  }
}

function listenersOf(
  { bot }: Pick<Surroundings, "bot">,
  name: keyof BotEvents,
  phase: Subscription["phase"],
): Owned<Subscription>[] {
  return (bot.registry.listeners.get(name) ?? []).filter(({ item }) => item.phase === phase);
}

/** The second phase alone. */
export async function emitParallel<Name extends keyof BotEvents>(
  around: Surroundings,
  name: Name,
  event: BotEvents[Name],
): Promise<void> {
  await Promise.all(listenersOf(around, name, "parallel").map((owned) => tell(owned, event, around)));
}

/** Runs both phases. It never rejects. */
export async function emit<Name extends keyof BotEvents>(
  around: Surroundings,
  name: Name,
  event: BotEvents[Name],
): Promise<void> {
  for (const owned of listenersOf(around, name, "ordered")) await tell(owned, event, around);
  await emitParallel(around, name, event);
}

export function reviewsReplies(bot: Bot): boolean {
  return listenersOf({ bot }, "message.sending", "ordered").length > 0;
}

/** The first phase of `message.sending`: the text to send, or `undefined` after a veto. */
export async function reviewReply(
  around: Surroundings,
  { chat, markdown }: BotEvents["message.sending"],
): Promise<string | undefined> {
  let text = markdown;
  for (const owned of listenersOf(around, "message.sending", "ordered")) {
    const { data } = verdict.safeParse(await tell(owned, { chat, markdown: text }, around));
    if (data && "veto" in data) {
      around.log.info("reply.vetoed", { plugin: owned.plugin.id, reason: data.veto });
      return undefined;
    }
    // Only a veto drops a reply.
    if (data?.markdown.trim()) text = data.markdown;
  }
  return text;
}
