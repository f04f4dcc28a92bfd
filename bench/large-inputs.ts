import { randomBytes } from "node:crypto";
import { deflateSync } from "node:zlib";

const PAGE_BYTES = 5_000_000;
const FILE_BYTES = 10_000_000;
const PDF_PAGES = 300;

/** Each input starts with this, so that a case can check that the model was given its text. */
export const OPENING = "The oldest oak stands by the river";
/** One character outside Latin-1 makes V8 keep a whole string at two bytes a character. */
const sentence = (index: number): string =>
  `Tree ${index} (树) was measured in spring, and its bark, leaves and crown were noted down for the survey.`;

function repeated(bytes: number, piece: (index: number) => string): string {
  const pieces: string[] = [];
  for (let size = 0; size < bytes; size += Buffer.byteLength(pieces.at(-1) ?? ""))
    pieces.push(piece(pieces.length));
  return pieces.join("");
}

const page = (head: string, body: string): string =>
  `<!doctype html><html><head><title>Trees</title>${head}</head><body><article><p>${OPENING}.</p>${body}</article></body></html>`;

/** A fifth of it is script. The rest is sections of prose, links, images and tables. */
export const article = (): string =>
  page(
    `<script>window.state = [${repeated(PAGE_BYTES * 0.2, (id) => `${JSON.stringify({ id, note: sentence(id) })},`)}]</script>`,
    repeated(
      PAGE_BYTES * 0.8,
      (index) => `<section class="part" id="part-${index}"><h2>Part ${index}</h2>
        <p>${sentence(index).repeat(4)} <a href="/trees/${index}" title="More">Read on</a> &amp; <em>compare</em>.</p>
        <figure><img src="/trees/${index}.jpg" alt="Tree ${index}" width="640" loading="lazy"></figure>
        <table><tr><th>Height</th><td><span class="figure">${index} m</span></td></tr></table></section>`,
    ),
  );

export const tagDense = (): string =>
  page(
    "",
    `<p>树</p>${repeated(PAGE_BYTES, (index) => `<div><p><b>${index % 10}</b>x<i>y</i>z<br></p></div>`)}`,
  );

export function textFile(): Buffer {
  const file = Buffer.alloc(FILE_BYTES, " ");
  file.write(`${OPENING}.\r\n${repeated(FILE_BYTES, (index) => `${sentence(index)}\r\n`)}`);
  return file;
}

/** A report whose every page has 40 lines and a picture. */
export function pdfFile(): Buffer {
  const stream = (fields: string, bytes: Buffer): string =>
    `<< ${fields} /Length ${bytes.length} >>\nstream\n${bytes.toString("latin1")}\nendstream`;
  const firsts = Array.from({ length: PDF_PAGES }, (_, index) => 4 + 3 * index);
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Kids [${firsts.map((id) => `${id} 0 R`).join(" ")}] /Count ${PDF_PAGES} >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...firsts.flatMap((id) => {
      const lines = Array.from(
        { length: 40 },
        (_, line) => `(${OPENING}, at marker ${id} and ${line} paces on.) '`,
      );
      const content = `BT /F1 10 Tf 14 TL 50 780 Td ${lines.join(" ")} ET 180 0 0 180 50 20 cm /Picture Do`;
      const resources = `/Font << /F1 3 0 R >> /XObject << /Picture ${id + 2} 0 R >>`;
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents ${id + 1} 0 R /Resources << ${resources} >> >>`,
        stream("/Filter /FlateDecode", deflateSync(content)),
        stream(
          "/Subtype /Image /Width 180 /Height 180 /ColorSpace /DeviceGray /BitsPerComponent 8",
          randomBytes(180 * 180),
        ),
      ];
    }),
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + table + trailer, "latin1");
}
