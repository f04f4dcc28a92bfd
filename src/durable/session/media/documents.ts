/// <reference types="node" />
import { constants, inflateSync } from "node:zlib";
import { InputError } from "nahida-sdk";

/** A PDF takes many times its size in memory, of the 128 MB that all sessions in an isolate share. */
const MAX_PDF_BYTES = 10_000_000;
const MAX_STREAM_BYTES = 8_000_000;
const MAX_INFLATED_BYTES = 48_000_000;
const MAX_PAGES = 300;
const MAX_TEXT = 2_000_000;
/** The history keeps little more of a text, and each pass over it makes a copy. */
const MAX_TEXT_BYTES = 3_000_000;

/** The PDF reader inflates each stream whole, with no limit of its own. It never opens an image. */
function checkStreams(bytes: Uint8Array): void {
  // One character for each byte.
  const text = new TextDecoder("latin1").decode(bytes);
  let left = MAX_INFLATED_BYTES;
  for (const { index, 0: keyword } of text.matchAll(/(?<!end)stream\r?\n/g)) {
    const dictionary =
      text
        .slice(Math.max(0, index - 1000), index)
        .split("endobj")
        .at(-1) ?? "";
    if (/\/Subtype\s*\/Image/.test(dictionary)) continue;
    try {
      for (let layer = bytes.subarray(index + keyword.length); layer.length > 0; left -= layer.length) {
        layer = inflateSync(layer, {
          maxOutputLength: Math.max(1, Math.min(left, MAX_STREAM_BYTES)),
          finishFlush: constants.Z_SYNC_FLUSH,
        });
      }
    } catch (error) {
      // Any other error only means that there is no further layer of compression.
      if (error instanceof RangeError) throw new InputError("The PDF unpacks to more than can be read here.");
    }
  }
}

async function pdfText(bytes: Uint8Array): Promise<string> {
  if (bytes.length > MAX_PDF_BYTES) throw new InputError(`A PDF is read up to ${MAX_PDF_BYTES} bytes.`);
  checkStreams(bytes);
  const { getDocumentProxy } = await import("unpdf");
  const pdf = await getDocumentProxy(bytes, { verbosity: 0 }).catch((cause: unknown) => {
    throw new InputError("The PDF is damaged, or needs a password.", { cause });
  });
  try {
    const pages: string[] = [];
    for (let length = 0; pages.length < Math.min(pdf.numPages, MAX_PAGES) && length < MAX_TEXT; ) {
      const page = await pdf.getPage(pages.length + 1);
      const { items } = await page.getTextContent();
      const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
      page.cleanup();
      pages.push(text);
      length += text.length;
    }
    if (pages.every((page) => page.trim() === ""))
      throw new InputError("The PDF holds no text. It may be a scan.");
    const rest =
      pages.length < pdf.numPages ? [`[Only ${pages.length} of its ${pdf.numPages} pages were read.]`] : [];
    return [...pages, ...rest].join("\n\n");
  } finally {
    await pdf.loadingTask.destroy();
  }
}

/** The text of a PDF or a text file, whatever it is called. Throws an `InputError` that says why there is none. */
export async function documentText(bytes: Uint8Array): Promise<string> {
  if (String.fromCharCode(...bytes.subarray(0, 5)) === "%PDF-") return pdfText(bytes);
  const unreadable = new InputError(
    "It is neither a PDF nor text in UTF-8. A text file can be saved again as UTF-8.",
  );
  const start = bytes.subarray(0, MAX_TEXT_BYTES);
  if (start.includes(0)) throw unreadable;
  const isCut = start.length < bytes.length;
  const rest = isCut ? `\n[Only ${start.length} of its ${bytes.length} bytes were read.]` : "";
  try {
    // As a stream, a character that the cut has split is no fault.
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(start, { stream: isCut });
    return text.replaceAll("\r\n", "\n") + rest;
  } catch {
    throw unreadable;
  }
}
