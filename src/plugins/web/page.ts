import { type CallContext, InputError } from "nahida-sdk";
import { download } from "./download.ts";
import { bytesOf } from "./http.ts";
import { type Stripped, strip } from "./strip.ts";

const MAX_BYTES = 10_000_000;
const MAX_TEXT = 1_000_000;
/** The standard asks for 1,024, but pages often declare their charset after a script or a comment. */
const CHARSET_WITHIN_BYTES = 16_384;

type Kind = "html" | "xml" | "text" | "document";

function kindOf(type: string, bytes: Uint8Array): Kind {
  const start = String.fromCharCode(...bytes.subarray(0, 100));
  if (start.startsWith("%PDF-")) return "document";
  if (/\bx?html\b/.test(type) || (type === "" && /<(!doctype html|html|head|body)\b/i.test(start)))
    return "html";
  if (/[/+]xml$/.test(type)) return "xml";
  return /^text\/|[/+](json|javascript|yaml)$/.test(type) ? "text" : "document";
}

async function decode(bytes: Uint8Array, kind: Kind, contentType: string): Promise<string> {
  const { default: sniff } = await import("html-encoding-sniffer");
  const encoding = sniff(bytes, {
    transportLayerEncodingLabel: /charset=["']?([\w.:-]+)/.exec(contentType)?.[1],
    defaultEncoding: "utf-8",
    ...(kind === "xml" ? { xml: true } : { maxPrescanBytes: kind === "html" ? CHARSET_WITHIN_BYTES : 0 }),
  });
  return new TextDecoder(encoding).decode(bytes);
}

/** Only what this returns stays in memory while a DOM is built. */
async function contentOf(response: Response, { archive }: CallContext): Promise<Stripped | string> {
  const contentType = response.headers.get("content-type")?.toLowerCase() ?? "";
  const type = contentType.replace(/[;,].*/, "").trim();
  if (/^(image|audio|video|font)\/(?!svg)/.test(type)) {
    await response.body?.cancel();
    throw new InputError(`It is ${type}. Only pages, PDFs and text can be read.`);
  }
  const bytes = await bytesOf(response, MAX_BYTES);
  const kind = kindOf(type, bytes);
  if (kind === "document") return archive.documentText(bytes);
  const text = await decode(bytes, kind, contentType);
  return kind === "html" ? strip(text) : text;
}

/** What is at an address, as text under a line that says where it came from in the end. */
export async function readPage(address: string, context: CallContext): Promise<string> {
  const { url, response } = await download(address, context);
  const content = await contentOf(response, context);
  const isText = typeof content === "string";
  const text = isText ? content : (await import("./markdown.ts")).markdownOf(content.html, url);
  const isCut = text.length > MAX_TEXT || (!isText && content.isCut);
  const note = isCut ? "\nIt is too long to read whole. This is its first part." : "";
  return `Source: ${url.href}${note}\n\n${text.slice(0, MAX_TEXT) || "It is empty."}`;
}
