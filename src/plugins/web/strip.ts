import { InputError } from "nahida-sdk";

/** Each of these makes at most two nodes of a DOM, and a node takes about 400 bytes in each of two copies. */
const MARKS = /[<&=]/g;
const MAX_MARKS = 25_000;
const MAX_CHARACTERS = 1_000_000;
const MAX_ATTRIBUTES = 100;
const CHUNK_BYTES = 8192;

const UNREAD = "script, style, link, meta, svg, canvas, template, iframe, object, select, nav";
/** What the Markdown shows, and what Readability judges an element by. */
const KEPT_ATTRIBUTES = new Set(["href", "src", "alt", "start", "id", "class", "role"]);
/** They go first because HTMLRewriter holds a whole tag in a buffer of a few megabytes. */
const INLINE_FILES = /data:[\w/+.-]{1,60};base64,[\w+/=]+/g;

export interface Stripped {
  /** Without `html`, `head` and `body` tags, which a page may omit or repeat. */
  html: string;
  isCut: boolean;
}

function simplify(element: Element): void {
  const isHidden =
    element.hasAttribute("hidden") ||
    element.getAttribute("aria-hidden") === "true" ||
    /display:\s*none/i.test(element.getAttribute("style") ?? "");
  const attributes = [...element.attributes];
  if (attributes.length > MAX_ATTRIBUTES || (!isHidden && /^(span|font)$/.test(element.tagName))) {
    element.removeAndKeepContent();
    return;
  }
  for (const [name = "", value] of attributes) {
    if (!value || !KEPT_ATTRIBUTES.has(name)) element.removeAttribute(name);
  }
  if (isHidden) element.setAttribute("hidden", "hidden");
}

function rewrite(page: ReadableStream<Uint8Array>): Response {
  const remove = (node: Element | Comment): void => void node.remove();
  const dropped = new HTMLRewriter()
    .on(UNREAD, { element: remove })
    .on("html, head, body", { element: (element) => void element.removeAndKeepContent() })
    .onDocument({ comments: remove })
    .transform(new Response(page));
  // A pass of its own, since handlers also see what lies inside a removed element.
  return new HTMLRewriter().on("*", { element: simplify }).transform(dropped);
}

/** Leaves out of a page what holds no text to read, and stops when a DOM of the rest would grow too large. */
export async function strip(page: string): Promise<Stripped> {
  const source = page.replace(INLINE_FILES, "");
  const encoder = new TextEncoder();
  let offset = 0;
  let isCut = false;
  const chunks = new ReadableStream<Uint8Array>({
    pull(controller) {
      if (isCut || offset >= source.length) return controller.close();
      // The slice never fits, so the chunk ends where the encoder stops: between two characters.
      const chunk = new Uint8Array(CHUNK_BYTES);
      const { read, written } = encoder.encodeInto(source.slice(offset, offset + CHUNK_BYTES + 1), chunk);
      offset += read;
      controller.enqueue(chunk.subarray(0, written));
    },
  });

  const decoder = new TextDecoder();
  let html = "";
  let marks = 0;
  try {
    for await (const chunk of rewrite(chunks).body ?? []) {
      const text = decoder.decode(chunk, { stream: true });
      marks += text.match(MARKS)?.length ?? 0;
      isCut ||= marks > MAX_MARKS || html.length + text.length > MAX_CHARACTERS;
      if (!isCut) html += text;
    }
  } catch (cause) {
    // HTMLRewriter gives up at a tag that overflows its buffer.
    if (html === "") throw new InputError("The page's HTML cannot be read.", { cause });
    isCut = true;
  }
  return { html, isCut };
}
