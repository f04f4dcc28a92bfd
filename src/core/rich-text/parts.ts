import type { PartLimits, RichText } from "nahida-sdk";
import { renderMarkdown } from "./blocks.ts";
import { isBlank } from "./builder.ts";
import { splitRichText } from "./split.ts";

/** Anything that the parser might read as markup or tidy up. Most short answers have none of it. */
const MARKUP = /[\\`*_[&|\r\0]|~~|^(?:[#>+=:-]|[^\S\n]|\d+[.)])|[^\S\n]$|\n\n\n/m;

/**
 * Turns a reply into messages that each fit a channel's limits. A blank reply gives none.
 *
 * @example renderParts("**Hi**", channel.limits) // [{ text: "Hi", spans: [{ style: "bold", start: 0, end: 2 }] }]
 */
export function renderParts(markdown: string, limits: PartLimits): RichText[] {
  if (isBlank(markdown)) return [];
  const source = markdown.toWellFormed().replace(/^\uFEFF/, "");
  // A link's address is repeated in every part that its label reaches, so it must leave room for text.
  const longestUrl = limits.spans > 0 ? limits.length / 2 - 3 : 0;
  const rendered = MARKUP.test(source) ? renderMarkdown(source, longestUrl) : undefined;
  // Markup with nothing in it, such as a lone `#`, shows as typed.
  const asTyped = !rendered || isBlank(rendered.text);
  return splitRichText(
    asTyped ? { text: source.trim().replaceAll("\0", "\uFFFD"), spans: [] } : rendered,
    limits,
  );
}
