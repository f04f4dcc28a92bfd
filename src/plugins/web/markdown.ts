import { Readability } from "@mozilla/readability";
import { codeBlock, InputError } from "nahida-sdk";
import Turndown from "turndown";
import { type DomElement, parseBody } from "./dom.ts";

/** Readability's time grows with the cube of the depth, and both libraries recurse. */
const MAX_DEPTH = 40;

function flatten(element: DomElement, depth: number): void {
  if (depth < MAX_DEPTH) for (const child of element.children) flatten(child, depth + 1);
  else element.replaceChildren(element.textContent);
}

/** A row of data, as opposed to one that lays out a page. */
function isDataRow(row: DomElement | null): boolean {
  return row?.nodeName === "TR" && !row.querySelector("table, pre, h1, h2, h3");
}

function converter(base: string): Turndown {
  function link(label: string, address: string | null): string {
    const url = address && !address.startsWith("#") ? URL.parse(address, base) : null;
    if (!url || !label || !/^(https?|mailto):$/.test(url.protocol)) return label;
    return `[${label}](${url.href.replaceAll("(", "%28").replaceAll(")", "%29")})`;
  }
  const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

  return new Turndown({ headingStyle: "atx", bulletListMarker: "-" })
    .addRule("link", {
      filter: "a",
      replacement: (content, node: DomElement) =>
        node.getAttribute("href") ? link(oneLine(content), node.getAttribute("href")) : content,
    })
    .addRule("image", {
      filter: "img",
      replacement(_, node: DomElement) {
        const description = oneLine(node.getAttribute("alt") ?? "");
        return description && `(image: ${description})`;
      },
    })
    .addRule("code", {
      filter: "pre",
      replacement: (_, node: DomElement) =>
        `\n\n${codeBlock(node.textContent.replace(/^\n+/, "").trimEnd())}\n\n`,
    })
    .addRule("cell", {
      filter: (node: DomElement) => /^T[DH]$/.test(node.nodeName) && isDataRow(node.parentElement),
      replacement: (content) => `| ${oneLine(content).replaceAll("|", "\\|")} `,
    })
    .addRule("row", { filter: isDataRow, replacement: (content) => `\n${content}|\n` });
}

/** The main text of a stripped page, under its title. */
export function markdownOf(html: string, url: URL): string {
  const document = parseBody(html);
  const title = document.querySelector("title");
  if (title) document.head.append(title);
  const base = URL.parse(document.querySelector("base")?.getAttribute("href") ?? "", url.href) ?? url;
  for (const lineBreak of document.querySelectorAll("pre br")) lineBreak.replaceWith("\n");
  flatten(document.body, 0);

  const article = new Readability(document, { serializer: (node) => node }).parse();
  const text = article?.content && converter(base.href).turndown(article.content);
  if (!text) throw new InputError("The page has no text. It may need JavaScript, which is not run here.");
  return article.title ? `# ${article.title}\n\n${text}` : text;
}
