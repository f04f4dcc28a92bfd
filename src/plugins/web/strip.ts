/** A DOM takes some hundred times the memory of its tags, so a page is cut at these before one is built. */
const MAX_NODES = 30_000;
const MAX_CHARACTERS = 1_000_000;
const MAX_ATTRIBUTES = 100;
const CHUNK_BYTES = 8192;

const UNREAD = "script, style, link, meta, svg, canvas, template, iframe, object, select, nav";
/** Links and images, and what Readability judges an element by. */
const KEPT_ATTRIBUTES = new Set([
  "href",
  "src",
  "alt",
  "start",
  "id",
  "class",
  "role",
  "hidden",
  "aria-hidden",
]);
/** They go first because HTMLRewriter holds a whole tag in a buffer of a few megabytes. */
const INLINE_FILES = /data:[\w/+.-]{1,60};base64,[\w+/=]+/g;

export interface Stripped {
  /** Without `html`, `head` and `body` tags, which a page may omit or repeat. */
  html: string;
  isCut: boolean;
}

/** Leaves out of a page what holds no text to read, and stops when the rest has reached the limits. */
export async function strip(page: string): Promise<Stripped> {
  const source = page.replace(INLINE_FILES, "");
  const encoder = new TextEncoder();
  let offset = 0;
  let nodes = 0;
  let characters = 0;

  const chunks = new ReadableStream<Uint8Array>({
    pull(controller) {
      if (offset >= source.length || nodes > MAX_NODES || characters > MAX_CHARACTERS)
        return controller.close();
      // The slice never fits, so the chunk ends where the encoder stops: between two characters.
      const chunk = new Uint8Array(CHUNK_BYTES);
      const { read, written } = encoder.encodeInto(source.slice(offset, offset + CHUNK_BYTES + 1), chunk);
      offset += read;
      controller.enqueue(chunk.subarray(0, written));
    },
  });

  const remove = (node: Element | Comment): void => void node.remove();
  const dropping = new HTMLRewriter()
    .on(UNREAD, { element: remove })
    .on("html, head, body", { element: (element) => void element.removeAndKeepContent() })
    .onDocument({ comments: remove });

  // A pass of its own, since handlers also see what lies inside a removed element.
  const counting = new HTMLRewriter()
    .on("*", {
      element(element) {
        nodes++;
        characters += element.tagName.length;
        const attributes = [...element.attributes];
        if (attributes.length > MAX_ATTRIBUTES) return void element.removeAndKeepContent();
        for (const [name = "", value = ""] of attributes) {
          if (KEPT_ATTRIBUTES.has(name)) {
            nodes++;
            characters += value.length;
          } else element.removeAttribute(name);
          if (name === "style" && /display:\s*none/i.test(value)) element.setAttribute("hidden", "hidden");
        }
      },
    })
    .onDocument({
      text({ text }) {
        characters += text.length;
      },
    });

  const html = await counting.transform(dropping.transform(new Response(chunks))).text();
  return { html, isCut: offset < source.length };
}
