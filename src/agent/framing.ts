import type { Caller, IncomingMessage } from "nahida-sdk";
import { ellipsize } from "../core/clip.ts";
import { localTime } from "../core/time.ts";
import type { StoredImage } from "./entries.ts";

const MAX_NAME = 64;
const MAX_QUOTE = 8000;

/** Only the bot writes header lines, so one that someone typed is made to look different. */
export function defuse(text: string): string {
  return text.replace(/[[［【](?=[\s\p{Cf}]*(?:meta|note)\b)/giu, "(");
}

function quoted(text: string, length: number): string {
  return JSON.stringify(defuse(ellipsize(text, length)));
}

/** A message as the model reads it. What changes from turn to turn goes here, never in the system prompt. */
export function frameMessage(
  message: IncomingMessage,
  caller: Pick<Caller, "identity" | "name" | "role">,
  timeZone: string,
): string {
  const { quote, forwardedFrom } = message;
  const fields = [
    `time="${localTime(message.sentAt, timeZone)} ${timeZone}"`,
    `from=${caller.identity}`,
    `role=${caller.role}`,
    `name=${quoted(caller.name, MAX_NAME)}`,
    message.edited && "edited=true",
    forwardedFrom !== undefined && `forwarded_from=${quoted(forwardedFrom, MAX_NAME)}`,
    quote &&
      `replying_to=${quote.sender ? quoted(`${message.chat.channel}:${quote.sender.id}`, MAX_NAME) : "you"}`,
    quote?.sender && `their_name=${quoted(quote.sender.name, MAX_NAME)}`,
    quote && `quote=${quoted(quote.text, MAX_QUOTE)}`,
  ];
  return `[meta ${fields.filter(Boolean).join(" ")}]\n${defuse(message.text)}`;
}

/** Something that the bot itself tells the model. `body` may come from anywhere. */
export function frameNote(note: string, body?: string): string {
  return body === undefined ? `[note ${note}]` : `[note ${note}]\n${defuse(body)}`;
}

/** Stands for an image that is not in the request. */
export function imageNote({ id, description }: StoredImage, canLookAgain: boolean): string {
  const look = canLookAgain ? ` To look at it, call image_understand with {"id":"${id}"}.` : "";
  return description
    ? frameNote(`Image ${id} is not attached. Another model described it as follows.${look}`, description)
    : frameNote(`Image ${id} is not attached, so you cannot see it.${look}`);
}

/** Where a message starts, and where a run of asides ends. Nobody else can write such a line. */
const BOUNDARY = /^(?=\[meta |\[note End of the context\.\])/m;

/** What a job has sent, up to the next message or note. */
const JOB_NOTE = /^\[note At .* job \d+ of (\S+) sent this to the chat:\](?:\n(?!\[(?:meta|note) ).*)*/gm;

/** Framed text without one identity's messages, quotes of them, and what their jobs sent. `removed` has the messages. */
export function withoutMessagesOf(identity: string, text: string): { kept: string; removed: string } {
  const removed: string[] = [];
  const reply = ` replying_to=${JSON.stringify(identity)}`;
  const erased = frameNote("A message was erased here.");
  const rest = text.replace(JOB_NOTE, (note, maker) => (maker === identity ? erased : note));
  const kept = rest.split(BOUNDARY).map((message) => {
    const [header = ""] = message.startsWith("[meta ") ? message.split("\n", 1) : [];
    if (/^\[meta time="[^"]*" from=(\S+) /.exec(header)?.[1] !== identity) {
      const at = header.indexOf(reply);
      return at === -1 ? message : `${header.slice(0, at)}]${message.slice(header.length)}`;
    }
    removed.push(message);
    return `${erased}\n`;
  });
  return { kept: kept.join(""), removed: removed.join("") };
}
