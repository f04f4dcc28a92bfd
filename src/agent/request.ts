import type { ModelMessage, UserContent } from "nahida-sdk";
import { type AssistantBlock, layOut, summaryText, tokensOf } from "./blocks.ts";
import { slide } from "./cuts.ts";
import type { Row, StoredImage, View } from "./entries.ts";
import { type Frame, fingerprint } from "./frame.ts";
import { frameNote, imageNote } from "./framing.ts";

const CALL_ID = /^[\w-]{1,40}$/;
const GO_ON: UserContent = { type: "text", text: frameNote("Go on.") };

/** Base64 of an image's bytes, or `undefined` if they are gone. */
export type LoadImage = (image: StoredImage) => Promise<string | undefined>;

export interface BuiltMessages {
  messages: ModelMessage[];
  /** The estimated size of the whole request. */
  tokens: number;
  /** To be stored with the answer. */
  prefix: string;
  hasNative: boolean;
  hasImages: boolean;
}

function addUser(messages: ModelMessage[], content: UserContent): void {
  const last = messages.at(-1);
  if (last?.role === "user") last.content.push(content);
  else messages.push({ role: "user", content: [content] });
}

/** A model that has no tools reads earlier calls as a note. */
function addCallsAsText(messages: ModelMessage[], { message, results }: AssistantBlock): void {
  if (message.text) messages.push({ role: "assistant", text: message.text, toolCalls: [] });
  for (const [index, call] of message.toolCalls.entries()) {
    const text = frameNote("Tool call:", `${call.name} ${call.arguments}\n${results[index]?.text}`);
    addUser(messages, { type: "text", text });
  }
}

function addCalls(
  messages: ModelMessage[],
  block: AssistantBlock & { seq: number },
  ids: Set<string>,
  replay: boolean,
): void {
  const { native, ...message } = block.message;
  let idsKept = true;
  const toolCalls = message.toolCalls.map((call, index) => {
    let { id } = call;
    for (let tries = 0; !CALL_ID.test(id) || ids.has(id); tries++) id = `call_${block.seq}_${index}_${tries}`;
    ids.add(id);
    idsKept &&= id === call.id;
    return { ...call, id };
  });
  messages.push(
    replay && idsKept && native !== undefined ? { ...message, toolCalls, native } : { ...message, toolCalls },
  );
  for (const [index, result] of block.results.entries()) {
    messages.push({ role: "tool", callId: toolCalls[index]?.id ?? "", ...result });
  }
}

/**
 * Builds the messages of every request. For any rows, view and frame, the result fits the frame and keeps
 * the guarantees of `ModelMessage`. While the view and the frame stay the same, more rows only extend it.
 */
export async function buildMessages(
  rows: Row[],
  given: View,
  frame: Frame,
  loadImage: LoadImage,
): Promise<BuiltMessages> {
  let view = given;
  let blocks = layOut(rows, view, frame);
  if (tokensOf(blocks, view, frame) > frame.room) {
    view = slide(rows, view, frame);
    blocks = layOut(rows, view, frame);
  }

  // Signed reasoning is bound to all that precedes it, and may be dropped from the front only.
  const prefix = fingerprint(frame.fingerprint + JSON.stringify(view));
  const replayFrom =
    blocks.findLastIndex((block) => block.type === "assistant" && block.prefix !== prefix) + 1;

  const messages: ModelMessage[] = [];
  const ids = new Set<string>();
  let hasImages = false;
  const summary = summaryText(view, frame);
  if (summary) addUser(messages, { type: "text", text: summary });
  for (const [at, block] of blocks.entries()) {
    if (block.type === "assistant") {
      if ((messages.at(-1)?.role ?? "assistant") === "assistant") addUser(messages, GO_ON);
      if (frame.tools.length === 0 && block.results.length > 0) addCallsAsText(messages, block);
      else addCalls(messages, block, ids, at >= replayFrom);
      continue;
    }
    for (const part of block.parts) {
      if (typeof part === "string") {
        addUser(messages, { type: "text", text: part });
        continue;
      }
      const base64 = await loadImage(part);
      hasImages ||= base64 !== undefined;
      addUser(
        messages,
        base64 ? { type: "image", mime: part.mime, base64 } : { type: "text", text: imageNote(part, false) },
      );
    }
  }
  if ((messages.at(-1)?.role ?? "assistant") === "assistant") addUser(messages, GO_ON);

  const hasNative = messages.some((message) => message.role === "assistant" && message.native !== undefined);
  return { messages, tokens: frame.fixed + tokensOf(blocks, view, frame), prefix, hasNative, hasImages };
}
