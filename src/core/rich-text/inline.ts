import type { Token } from "markdown-it";
import { isBlank, type RichTextBuilder } from "./builder.ts";
import { isLinkable } from "./parser.ts";

const EMPHASIS: Record<string, "bold" | "italic" | "strike"> = {
  strong_open: "bold",
  em_open: "italic",
  s_open: "strike",
};

function writeLink(out: RichTextBuilder, link: Token, label: Token[], longestUrl: number): void {
  const url = String(link.attrGet("href") ?? link.attrGet("src"));
  const shown = label.map((token) => (token.type === "image" ? "image" : token.content)).join("");
  const isSpan = url.length <= longestUrl && !out.has("link") && isLinkable(url);
  if (isSpan) out.open({ style: "link", url });
  if (isBlank(shown)) out.write(url);
  else writeInline(out, label, longestUrl);
  if (isSpan) out.close();
  else if (url !== "" && url !== shown && !isBlank(shown)) out.write(` (${url})`);
  const title = link.attrGet("title");
  if (title && title !== shown) out.write(` (${title})`);
}

/** Writes the contents of a paragraph, heading or cell. An address over `longestUrl` shows as text. */
export function writeInline(out: RichTextBuilder, tokens: Token[], longestUrl: number): void {
  let link: { open: Token; label: Token[] } | undefined;
  for (const token of tokens) {
    const emphasis = EMPHASIS[token.type];
    if (link && token.type === "link_close") {
      writeLink(out, link.open, link.label, longestUrl);
      link = undefined;
    } else if (link) {
      link.label.push(token);
    } else if (token.type === "link_open") {
      link = { open: token, label: [] };
    } else if (token.type === "image") {
      writeLink(out, token, token.children ?? [], longestUrl);
    } else if (emphasis) {
      out.open({ style: emphasis });
    } else if (token.nesting === -1) {
      out.close();
    } else if (token.type === "code_inline") {
      out.writeStyled(token.content, { style: "code" });
    } else if (token.type === "softbreak" || token.type === "hardbreak") {
      out.breakLine(1);
    } else {
      out.write(token.content);
    }
  }
}
