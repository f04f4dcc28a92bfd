import { type Channel, ChannelError, type Chat, type IncomingMessage } from "nahida-sdk";
import * as z from "zod";
import * as answers from "./answers.ts";
import type { Declaration } from "./declaration.ts";
import { NOTHING } from "./isolate.ts";
import type { Remote } from "./plugin.ts";
import { PLACEHOLDER } from "./wire.ts";

const CAUTIOUS_PACE = { burst: 1, intervalMs: 1000 };

const account = z.object({ name: z.string().max(200), startLink: z.url({ protocol: /^https$/ }).optional() });
const noted = { code: z.string().max(100), message: z.string().max(1000) };
const finding = z.union([
  z.object({ ...noted, level: z.literal("ok") }),
  z.object({ ...noted, level: z.enum(["warning", "error"]), fix: z.string().max(1000) }),
]);
const polled = z.union([
  z.object({ status: z.literal("polled"), cursor: z.string().max(1000).optional() }),
  z.object({ status: z.literal("off"), reason: z.string().max(1000) }),
]);

const filled = (template: string, value: string): string => template.split(PLACEHOLDER).join(value);

/** A channel whose work is done in an isolate. Nothing that it returns can name a chat of another channel. */
export function channelOf(
  declared: Declaration["channels"][number],
  remote: Remote,
  said: (config: unknown) => answers.Consultation["channels"][number] | undefined,
): Channel {
  const { id, limits, privateChat, promptHint } = declared;
  const isOwn = ({ chat }: { chat: Chat }): boolean => chat.channel === id;
  const message: z.ZodType<IncomingMessage> = answers.message.refine(isOwn, "it is of another channel");
  const own: Remote =
    (name, schema) =>
    (...args) =>
      remote(
        name,
        schema,
      )(...args).catch((error: unknown) => {
        const isForeign = error instanceof ChannelError && error.change && !isOwn(error.change);
        throw isForeign ? new ChannelError(error.message, { permanent: true }) : error;
      });

  return {
    id,
    limits,
    promptHint: ({ kind }) => promptHint[kind],
    isConfigured: (config) => said(config)?.isConfigured ?? true,
    pace: ({ kind }, config) => said(config)?.pace[kind] ?? CAUTIOUS_PACE,
    privateChat: (sender) => ({ channel: id, kind: "private", id: filled(privateChat.id, sender) }),
    send: own("send", answers.sent.optional()),
    sendFile: declared.sendFile && own("sendFile", answers.sent.extend({ form: z.string().max(100) })),
    previews: declared.previews && {
      isOn: ({ kind }, config) => said(config)?.previews[kind] ?? false,
      show: own("previews.show", z.string().max(1000).optional()),
      retract: own("previews.retract", NOTHING),
    },
    typing: declared.typing && own("typing", NOTHING),
    download: declared.download && own("download", z.instanceof(Response)),
    expand: declared.expand && own("expand", message),
    backfill: declared.backfill && own("backfill", z.array(message).max(1000)),
    isAdmin: declared.isAdmin && own("isAdmin", z.boolean()),
    setMenu: declared.setMenu && own("setMenu", NOTHING),
    registerWebhook: declared.registerWebhook && own("registerWebhook", NOTHING),
    check: declared.check && own("check", z.array(finding).max(20)),
    poll: declared.poll && own("poll", polled),
    account:
      declared.account &&
      (async (context) => {
        const { name, startLink } = await own("account", account)(context);
        return { name, startLink: startLink ? (argument) => filled(startLink, argument) : undefined };
      }),
  };
}
