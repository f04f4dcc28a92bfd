import type { InputRichBlock } from "grammy/types";
import { type Bundle, type Bundles, ChannelError } from "nahida-sdk";
import { isRefusal } from "../api.ts";
import type { Config } from "../config.ts";
import { clearAway, createMessage, editMessage, isGone } from "../messages.ts";
import { toBlocks } from "./blocks.ts";

const MAX_CHARACTERS = 32_768;

const WORD_CHARACTER = /[\p{L}\p{N}]/gu;
const MARK = /[*_~\\]/g;

function count(pattern: RegExp, text: string): number {
  return text.match(pattern)?.length ?? 0;
}

/**
 * Standard Markdown drops a table's extra cells, and reads `2*3*4` or `__init__` as emphasis. The parts have
 * all that as typed, so a reply that would lose a word or one of their marks goes as parts.
 */
function blocksOf({ markdown, parts }: Bundle): InputRichBlock[] | undefined {
  const rendered = markdown.length <= MAX_CHARACTERS ? toBlocks(markdown) : undefined;
  if (!rendered || rendered.kept.trim() === "") return undefined;
  const isWhole =
    count(WORD_CHARACTER, rendered.kept + rendered.addresses) >= count(WORD_CHARACTER, markdown) &&
    count(MARK, rendered.kept) >= count(MARK, parts.map(({ text }) => text).join(""));
  return isWhole ? rendered.blocks : undefined;
}

export const bundles: Bundles<Config> = {
  wants: (bundle, _chat, config) => config.richMessages && blocksOf(bundle) !== undefined,
  async send(chat, bundle, context): Promise<undefined> {
    const blocks = blocksOf(bundle);
    if (!blocks) throw new ChannelError("The reply does not fit a rich message.", { permanent: true });
    // In a group, Telegram would notify the owner of any `@name` that it detects.
    const body = { rich_message: { blocks, skip_entity_detection: chat.kind === "group" } };
    if (bundle.replaces) {
      try {
        await editMessage(chat, bundle.replaces, body, bundle, context);
        return;
      } catch (error) {
        if (!isGone(error)) throw error;
        await clearAway(chat, bundle.replaces, context);
      }
    }
    await createMessage(chat, body, bundle, context).catch((error: unknown) => {
      if (!isRefusal(error, 404)) throw error;
      throw new ChannelError("This Bot API server does not know rich messages.", { permanent: true });
    });
  },
};
