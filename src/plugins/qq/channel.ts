import { type BotApi, type Channel, InputError } from "nahida-sdk";
import * as z from "zod";
import type { SharedConfig } from "./config.ts";
import { expand } from "./expand.ts";
import { parseJson } from "./json.ts";
import { PROMPT_HINTS, textSegment } from "./outgoing.ts";
import { chatOf, type Protocol, peerOf } from "./protocol.ts";
import { sendBundle, sendFile, sendPart, wantsBundle } from "./send.ts";

/** QQ publishes no limit. This much is about 4,500 bytes in Chinese. */
const MAX_LENGTH = 1500;

/** The two segments that no answer's text can make. Each takes an owner, who approves the exact call. */
function registerTools<Config extends SharedConfig>(bot: BotApi<Config>, protocol: Protocol<Config>): void {
  const guarded = { channels: [protocol.id], rare: true, needsApproval: () => true };
  bot.registerTool({
    ...guarded,
    name: `${protocol.id}_mention_all`,
    description: "Post a message that notifies everyone in this QQ group. The bot must be an admin of it.",
    input: z.object({ text: z.string().min(1).max(MAX_LENGTH) }),
    async run({ text }, context) {
      if (context.chat.kind !== "group") throw new InputError("This chat is not a group.");
      const everyone = { type: "mention_all", data: {} } as const;
      await protocol.send(peerOf(context.chat), [everyone, textSegment(` ${text}`)], context);
      return "Sent.";
    },
  });
  bot.registerTool({
    ...guarded,
    name: `${protocol.id}_send_card`,
    description: "Post a QQ card (light app) from its JSON. QQ shows most cards only if it has signed them.",
    input: z.object({ json: z.string().max(10_000) }),
    async run({ json }, context) {
      if (parseJson(json) === undefined) throw new InputError("The card is not valid JSON.");
      await protocol.send(
        peerOf(context.chat),
        [{ type: "light_app", data: { json_payload: json } }],
        context,
      );
      return "Sent.";
    },
  });
}

/** Registers all that a QQ channel does in the same way on either protocol. */
export function registerQq<Config extends SharedConfig>(
  bot: BotApi<Config>,
  protocol: Protocol<Config>,
  own: Pick<Channel<Config>, "isConfigured" | "backfill" | "check">,
): void {
  bot.registerChannel({
    ...own,
    id: protocol.id,
    limits: { length: MAX_LENGTH, spans: MAX_LENGTH },
    promptHint: (chat) => PROMPT_HINTS[chat.kind],
    pace: (_, config) => ({ burst: 3, intervalMs: 60_000 / config.messagesPerMinute }),
    privateChat: (senderId) => chatOf(protocol.id, { scene: "friend", id: Number(senderId) }),
    send: (chat, part, context) => sendPart(protocol, chat, part, context),
    sendFile: (chat, file, context) => sendFile(protocol, chat, file, context),
    bundles: {
      wants: (bundle, _, config) => wantsBundle(bundle, config),
      send: (chat, bundle, context) => sendBundle(protocol, chat, bundle, context),
    },
    expand: (message, context) => expand(protocol, message, context),
    download: protocol.download,
    async account(context) {
      const { id, name } = await protocol.login(context);
      return { name: `${name} (${id})` };
    },
  });
  registerTools(bot, protocol);
}
