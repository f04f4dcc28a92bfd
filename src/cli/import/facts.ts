import MarkdownIt from "markdown-it";

const MAX_FACT = 1000;
const MAX_LEAD = 200;

const markdown = new MarkdownIt({ html: true });
const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

/** Cuts between sentences, and within one only if it is too long by itself. */
function pieces(text: string, most: number): string[] {
  if (text.length <= most) return [text];
  const sentences = text.split(/(?<=[。！？]|[.!?] )/);
  const within = new RegExp(`.{1,${Math.floor(most / 2)}}`, "gu");
  const all: string[] = [];
  for (const part of sentences.flatMap((one) => (one.length > most ? (one.match(within) ?? []) : one))) {
    const last = all.at(-1);
    if (last !== undefined && last.length + part.length <= most) all[all.length - 1] = last + part;
    else all.push(part);
  }
  return all.map((piece) => piece.trim());
}

/**
 * Each list item, paragraph and table row as one fact. A fact is recalled alone, so the headings and the items
 * that it stands under go before it. Code and comments stay in the file.
 */
export function factsIn(text: string): string[] {
  const facts = new Set<string>();
  const headings: string[] = [];
  /** The first paragraph of each list item that is open. */
  const items: string[] = [];
  let columns: string[] = [];
  let cells: string[] = [];

  function add(fact: string, under: string[]): void {
    const context = [...headings, ...under].filter(Boolean).map((one) => one.replace(/[:：]$/, ""));
    const lead = context.length > 0 ? `${context.join(" / ").slice(-MAX_LEAD)}: ` : "";
    for (const piece of pieces(fact, MAX_FACT - lead.length))
      if (piece) facts.add((lead + piece).toWellFormed());
  }

  const tokens = markdown.parse(text.replace(/^---\n.*?\n---\n/s, ""), {});
  for (const [index, { type, content }] of tokens.entries()) {
    const { type: opener, tag = "" } = tokens[index - 1] ?? {};
    const line = oneLine(content);
    if (type === "list_item_open") items.push("");
    else if (type === "list_item_close") items.pop();
    else if (type === "thead_open") columns = [];
    else if (type === "tr_close") {
      add(cells.flatMap((cell, at) => (cell ? `${columns[at] ?? ""} ${cell}`.trim() : [])).join(", "), []);
      cells = [];
    } else if (type !== "inline") continue;
    else if (opener === "th_open") columns.push(line);
    else if (opener === "td_open") cells.push(line);
    else if (opener === "heading_open") {
      headings.length = Number(tag.slice(1)) - 1;
      // The file's title says nothing of a fact.
      headings.push(tag === "h1" && /memory|记忆/i.test(line) ? "" : line);
    } else {
      add(line, items);
      if (items.at(-1) === "") items[items.length - 1] = line;
    }
  }
  return [...facts];
}
