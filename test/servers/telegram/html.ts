import { badRequest } from "./refusal.ts";

// Telegram quietly repairs some of what is refused here: a stray `>` or `&`, entities nested against its
// rules, a link that it cannot open. Each repair loses something, so a test should hear of it.

export interface Entity {
  type: string;
  offset: number;
  length: number;
  url?: string;
  language?: string;
}

const TYPES = new Map(
  Object.entries({
    b: "bold",
    strong: "bold",
    i: "italic",
    em: "italic",
    u: "underline",
    ins: "underline",
    s: "strikethrough",
    strike: "strikethrough",
    del: "strikethrough",
    a: "text_link",
    code: "code",
    pre: "pre",
    blockquote: "blockquote",
    span: "spoiler",
    "tg-spoiler": "spoiler",
    "tg-emoji": "custom_emoji",
    "tg-time": "date_time",
  }),
);
const EMPHASIS = new Set(["bold", "italic", "underline", "strikethrough", "spoiler"]);
const NAMED = new Map(Object.entries({ lt: "<", gt: ">", amp: "&", quot: '"' }));
const TOKEN = /([^<>]+)|<\/([\w-]+)\s*>|<([\w-]+)((?:\s+[\w-]+(?:="[^"<>]*")?)*)\s*>/y;

const unparsable = (reason: string) => badRequest(`can't parse entities: ${reason}`);

function decode(text: string): string {
  return text.replace(/&(?:(\w+);|#(\d+);|#x([\da-f]+);)?/gi, (whole, name, decimal, hex) => {
    const code = decimal ? Number(decimal) : Number.parseInt(hex, 16);
    const character = code > 0 && code <= 0x10ffff ? String.fromCodePoint(code) : NAMED.get(name);
    if (character === undefined) throw unparsable(`Unsupported HTML entity "${whole}"`);
    return character;
  });
}

function canContain(outer: string, inner: string): boolean {
  if (outer === inner || outer === "code" || outer === "pre" || inner === "blockquote") return false;
  if (outer === "blockquote") return true;
  if (inner === "code" || inner === "pre") return false;
  return EMPHASIS.has(outer) || EMPHASIS.has(inner);
}

export function checkedUrl(href = ""): string {
  const url = URL.parse(href);
  const opens =
    url && (url.protocol === "tg:" || (/^https?:$/.test(url.protocol) && url.hostname.includes(".")));
  if (!opens) throw unparsable(`Wrong URL "${href}"`);
  return href;
}

/** Reads `parse_mode: "HTML"` into the text as shown and its entities, outermost first. */
export function parseHtml(html: string): { text: string; entities: Entity[] } {
  const entities: Entity[] = [];
  const open: { tag: string; entity?: Entity }[] = [];
  let text = "";

  const start = (tag: string, attributeText: string) => {
    const type = TYPES.get(tag);
    if (!type) throw unparsable(`Unsupported start tag "${tag}"`);
    const attributes = new Map(
      Array.from(attributeText.matchAll(/([\w-]+)(?:="([^"]*)")?/g), (pair) => [
        pair[1],
        decode(pair[2] ?? ""),
      ]),
    );
    if (tag === "span" && attributes.get("class") !== "tg-spoiler") {
      throw unparsable('Tag "span" must have class "tg-spoiler"');
    }
    const parent = open.at(-1)?.entity;
    if (type === "code" && parent?.type === "pre" && parent.offset === text.length) {
      parent.language = attributes.get("class")?.match(/^language-(.+)/)?.[1];
      open.push({ tag });
      return;
    }
    const outer = open.find(({ entity }) => entity && !canContain(entity.type, type));
    if (outer) throw unparsable(`Tag "${tag}" can't be inside "${outer.tag}"`);
    const entity: Entity = { type, offset: text.length, length: 0 };
    if (type === "text_link") entity.url = checkedUrl(attributes.get("href"));
    entities.push(entity);
    open.push({ tag, entity });
  };

  const end = (tag: string) => {
    const last = open.pop();
    if (last?.tag !== tag)
      throw unparsable(`Unmatched end tag, expected "</${last?.tag}>", found "</${tag}>"`);
    if (last.entity) last.entity.length = text.length - last.entity.offset;
  };

  for (let position = 0; position < html.length; position = TOKEN.lastIndex) {
    TOKEN.lastIndex = position;
    const [, words, endTag, startTag, attributes = ""] = TOKEN.exec(html) ?? [];
    if (words) text += decode(words);
    else if (endTag) end(endTag.toLowerCase());
    else if (startTag) start(startTag.toLowerCase(), attributes);
    else throw unparsable(`Unescaped "${html[position]}" at offset ${position}`);
  }
  if (open.length > 0)
    throw unparsable(`Can't find end tag corresponding to start tag "${open.at(-1)?.tag}"`);
  return { text, entities: entities.filter((entity) => entity.length > 0) };
}
