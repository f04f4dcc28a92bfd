import { InputError } from "nahida-sdk";
import { CHECKLIST } from "../store/checklists.ts";
import type { StoredFile } from "../store/files.ts";
import type { Place } from "./workspace-paths.ts";
import { skillLine } from "./workspace-skills.ts";

const MAX_TEXT_BYTES = 1_000_000;
/** These are sent with every request. */
const MAX_INSTRUCTION_BYTES = 32_000;
const MAX_CHECKLIST_BYTES = 8000;
/** A body is held whole, in the 128 MB that all sessions in an isolate share. */
const MAX_BODY_BYTES = 20_000_000;

/** What a file's row says of its content. */
export type Contents = Pick<StoredFile, "content" | "bytes" | "version" | "skill" | "body">;

function checkSize({ path }: Place, bytes: number, most: number): void {
  if (bytes > most) throw new InputError(`${path} may hold ${most} bytes, and this is ${bytes}.`);
}

function mostText({ path, instruction }: Place): number {
  if (path === CHECKLIST) return MAX_CHECKLIST_BYTES;
  return instruction ? MAX_INSTRUCTION_BYTES : MAX_TEXT_BYTES;
}

async function digestOf(bytes: Uint8Array): Promise<string> {
  return new DataView(await crypto.subtle.digest("SHA-256", bytes)).getBigUint64(0).toString(36);
}

/** The same for the same bytes at the same path, so a write that is repeated after a reset changes nothing. */
async function versionOf({ space, path }: Place, bytes: Uint8Array): Promise<string> {
  return digestOf(new TextEncoder().encode(`${space}\n${path}\n${await digestOf(bytes)}`));
}

export async function textContents(place: Place, text: string): Promise<Contents> {
  const content = text.toWellFormed();
  const bytes = new TextEncoder().encode(content);
  checkSize(place, bytes.length, mostText(place));
  return {
    content,
    bytes: bytes.length,
    version: await versionOf(place, bytes),
    skill: place.isSkill ? await skillLine(place.path, content) : null,
    body: null,
  };
}

/** The text that encodes to exactly these bytes. A PDF can be all ASCII, and is still nothing to edit. */
function textIn(bytes: Uint8Array): string | undefined {
  if (bytes.length > MAX_TEXT_BYTES || bytes.includes(0)) return undefined;
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.startsWith("%PDF-") ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Bytes that make a text file become one. Any others get the key of a body, which is yet to be stored. */
export async function byteContents(place: Place, bytes: Uint8Array): Promise<Contents> {
  const text = textIn(bytes);
  if (text !== undefined) return textContents(place, text);
  if (place.instruction || place.isSkill || place.path === CHECKLIST)
    throw new InputError(`${place.path} must be text in UTF-8, of ${mostText(place)} bytes at most.`);
  checkSize(place, bytes.length, MAX_BODY_BYTES);
  const version = await versionOf(place, bytes);
  return { content: "", bytes: bytes.length, version, skill: null, body: crypto.randomUUID() };
}
