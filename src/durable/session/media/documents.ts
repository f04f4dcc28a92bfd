import { InputError } from "nahida-sdk";

/** A PDF takes many times its size in memory, of the 128 MB that all sessions in an isolate share. */
const MAX_PDF_BYTES = 10_000_000;
const MAX_PAGES = 300;
const MAX_TEXT = 2_000_000;

async function pdfText(bytes: Uint8Array): Promise<string> {
  if (bytes.length > MAX_PDF_BYTES) throw new InputError(`A PDF is read up to ${MAX_PDF_BYTES} bytes.`);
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
  if (bytes.includes(0)) throw unreadable;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes).replaceAll("\r\n", "\n");
  } catch {
    throw unreadable;
  }
}
