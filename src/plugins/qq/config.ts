import type { Permissions } from "nahida-sdk";
import * as z from "zod";

const numbers = z.array(z.int().min(10_001, "A QQ number is 10001 or more.")).max(1000).default([]);

export function webAddress(example: string): z.ZodURL {
  return z.url({ protocol: /^https?$/, error: `Give an http or https address, such as ${example}.` });
}

/** The settings that both protocols have. */
export const sharedConfig = z.strictObject({
  allowedFriends: numbers.describe("If any are listed, other people's private messages are ignored."),
  allowedGroups: numbers.describe("If any are listed, other groups are ignored."),
  messagesPerMinute: z
    .int()
    .min(1)
    .max(1_000_000)
    .default(30)
    .describe("How many messages a minute the bot sends to one chat, after a short burst."),
  bundleOverChars: z
    .int()
    .min(0)
    .default(1500)
    .describe("A longer answer is sent as one merged forward. 0 turns that off."),
  maxForwardDepth: z.int().min(0).max(10).default(3).describe("How many levels of merged forwards are read."),
  maxForwardMessages: z
    .int()
    .min(1)
    .max(1000)
    .default(100)
    .describe("How many forwarded messages are read for one message."),
  maxForwardChars: z
    .int()
    .min(100)
    .max(100_000)
    .default(7000)
    .describe("How much forwarded text is read for one message."),
  mediaOrigin: webAddress("https://media.example.com")
    .optional()
    .describe("One more origin that images and files may be fetched from, besides QQ's own."),
});

export type SharedConfig = z.infer<typeof sharedConfig>;

/** Where the addresses that a QQ server hands out may lead. */
export const MEDIA_HOSTS: NonNullable<Permissions["network"]> = [
  "*.qq.com",
  "*.qq.com.cn",
  "*.qpic.cn",
  { config: "mediaOrigin" },
];
