import type { Payload } from "./outgoing.ts";
import { badRequest } from "./refusal.ts";

export class Upload {
  readonly name: string;
  readonly bytes: Uint8Array;

  constructor(name: string, bytes: Uint8Array) {
    this.name = name;
    this.bytes = bytes;
  }
}

/** Unlike a browser's parser, Telegram's takes a value with no quotes, which then ends at a `;`. */
function parameter(head: string, key: string): string | undefined {
  const [, quoted, bare] = new RegExp(`;\\s*${key}=(?:"([^"]*)"|([^;\r]*))`, "i").exec(head) ?? [];
  return quoted ?? bare;
}

/** Reads a form. A field that says `attach://<name>` stands for the file of that name. */
export function parseMultipart(body: Buffer, contentType: string): Payload {
  const boundary = `--${parameter(contentType, "boundary")}`;
  const fields = new Map<string, string | Upload>();
  if (body.indexOf(boundary) !== 0) throw badRequest("can't parse multipart/form-data");
  for (let start = boundary.length; body.toString("latin1", start, start + 2) !== "--"; ) {
    const content = body.indexOf("\r\n\r\n", start) + 4;
    const end = body.indexOf(`\r\n${boundary}`, content);
    const head = body.toString("utf8", start, content);
    const name = parameter(head, "name");
    if (content < start || end < 0 || !name) throw badRequest("can't parse multipart/form-data");
    const fileName = parameter(head, "filename");
    const bytes = body.subarray(content, end);
    fields.set(name, fileName === undefined ? bytes.toString() : new Upload(fileName, new Uint8Array(bytes)));
    start = end + 2 + boundary.length;
  }
  const resolved = (value: string | Upload) =>
    typeof value === "string" && value.startsWith("attach://")
      ? (fields.get(value.slice(9)) ?? value)
      : value;
  return Object.fromEntries(Array.from(fields, ([name, value]) => [name, resolved(value)]));
}
