import { getMimeType } from "hono/utils/mime";
import { ChannelError, type Part, type Sent, WEB_CHANNEL } from "nahida-sdk";
import { renderParts } from "../../../core/rich-text/parts.ts";
import type { Bot } from "../../../host/bot.ts";
import { SENDING } from "../../../host/channels.ts";
import { emitParallel, reviewReply } from "../../../host/events.ts";
import { configOf } from "../../../host/plugin-context.ts";
import { lastBot } from "../../current-bot.ts";
import { sessionFor } from "../../env.ts";
import type { Session } from "../session.ts";
import { highestSequence } from "../storage/asides.ts";
import type { OutboxItem, Placing, Saying } from "./outbox.ts";
import { ownersOf, tellOwners } from "./owners.ts";

const MANY_PARTS = 10;
const UPLOADING = { seconds: 300 };

export type Delivered = Sent & { form?: string };

/** A reply as the items that send it. A blank one gives none. */
export function itemsFor(session: Session, reply: Saying, given: Placing): OutboxItem[] {
  const { chat } = session;
  const { isUnheard } = reply;
  const { plugin, item: channel } = session.channel;
  const { limits } = channel;
  const markdown = session.redact(reply.markdown);
  let parts = renderParts(markdown, limits);
  // Formatting can fill a part long before its text does. Each part is a row, a fetch and a wait.
  if (parts.length > MANY_PARTS + (2 * markdown.length) / limits.length)
    parts = renderParts(markdown, { ...limits, spans: 0 });

  const first = { replyTo: chat.kind === "group" ? given.replyTo : undefined, replaces: given.replaces };
  const last = { buttons: reply.buttons };
  const items = parts.map((text, index): OutboxItem => {
    const part = { ...text, ...(index === 0 && first), ...(index === parts.length - 1 && last) };
    return { type: "part", part, isUnheard };
  });
  const bundle = { markdown, parts, ...first, ...last };
  const bot = lastBot(session.env);
  const isBundled =
    bot && parts.length > 0 && channel.bundles?.wants(bundle, session.address, configOf(bot, plugin));
  return isBundled ? [{ type: "bundle", bundle, isUnheard }, ...items] : items;
}

/** Announces `message.sending`, and gives the items that send what the listeners leave of a draft. */
export async function reviewed(
  session: Session,
  bot: Bot,
  { reply, placing }: OutboxItem & { type: "draft" },
): Promise<OutboxItem[]> {
  const { chat } = session;
  const around = session.surroundings(bot);
  const markdown = await reviewReply(around, { chat, markdown: reply.markdown });
  const items = markdown === undefined ? [] : itemsFor(session, { ...reply, markdown }, placing);
  if (markdown === undefined || items.length === 0)
    return placing.replaces ? [{ type: "retract", preview: placing.replaces }] : [];
  void session.watchdog.hold("listeners", emitParallel(around, "message.sending", { chat, markdown }));
  return items;
}

/** An item that was made before its chat moved. `undefined` if nothing is left of it. */
export function withoutMessageIds(item: OutboxItem): OutboxItem | undefined {
  const none = { replyTo: undefined, replaces: undefined };
  if (item.type === "draft") return { ...item, placing: none };
  if (item.type === "part") return { ...item, part: { ...item.part, ...none } };
  if (item.type === "bundle") return { ...item, bundle: { ...item.bundle, ...none } };
  return item.type === "retract" ? undefined : item;
}

/** Makes one attempt at an item, at the channel's pace. */
export async function deliver(
  session: Session,
  bot: Bot,
  item: Exclude<OutboxItem, { type: "draft" }>,
): Promise<Delivered | undefined> {
  if (item.type === "owners") {
    await tellOwners(session.env, bot, await ownersOf(await session.database(), bot), item.notice);
    // The admin is on no list of owners, and hears only of what a web chat has started.
    if (session.chat.channel === WEB_CHANNEL)
      await sessionFor(session.env, session.chat, bot.settings).notify(session.chat, item.notice);
    return undefined;
  }
  if (session.state.hasLeft)
    throw new ChannelError("The bot is blocked here, or has been removed.", { permanent: true });
  const { plugin, item: owned } = session.channel;
  await session.pacer.take(owned.pace(session.address, configOf(bot, plugin)));
  function announce(parts: Part[], isUnheard = false): void {
    if (!isUnheard) for (const part of parts) session.emit(bot, "message.sent", { chat: session.chat, part });
  }

  switch (item.type) {
    case "part": {
      const sent = await session.callChannel(bot, SENDING, (channel, chat, context) =>
        channel.send(chat, { ...item.part, after: highestSequence(session) }, context),
      );
      announce([item.part], item.isUnheard);
      return sent;
    }
    case "bundle": {
      const { bundles } = owned;
      if (!bundles) throw new ChannelError("The channel no longer sends bundles.", { permanent: true });
      const sent = await session.callChannel(bot, SENDING, (_, chat, context) =>
        bundles.send(chat, item.bundle, context),
      );
      announce(item.bundle.parts, item.isUnheard);
      return sent;
    }
    case "retract":
      await session.callChannel(bot, SENDING, (channel, chat, context) =>
        channel.previews?.retract(chat, item.preview, context),
      );
      return undefined;
    case "file": {
      const blob = await session.blobs.get(item.blob);
      if (!blob) throw new ChannelError("The file is no longer kept.", { permanent: true });
      const mime = getMimeType(blob.name.toLowerCase())?.split(";")[0] ?? "application/octet-stream";
      const file = { ...blob, id: item.blob, mime, caption: item.caption };
      return session.callChannel(bot, UPLOADING, (channel, chat, context) =>
        channel.sendFile?.(chat, file, context),
      );
    }
  }
}
