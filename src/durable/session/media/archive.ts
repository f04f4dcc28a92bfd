import { type ArchiveService, InputError } from "nahida-sdk";
import { frameNote } from "../../../agent/framing.ts";
import { head } from "../../../core/clip.ts";
import type { Bot } from "../../../host/bot.ts";
import type { Session } from "../session.ts";

/** In UTF-16 units. A longer text enters the history as its start and its end. */
const LONGEST_WHOLE = 16_000;
const START = 9000;
const END = 3000;
const PAGE = 12_000;
const LONGEST_KEPT = 4_000_000;

/** The text as the history holds it: free of secrets and, if it is long, clipped and kept as a blob. */
export async function forHistory(session: Session, bot: Bot, given: string): Promise<string> {
  const text = bot.redact(given);
  if (text.length <= LONGEST_WHOLE) return text.toWellFormed();
  const body = { name: "text.txt", bytes: new TextEncoder().encode(head(text, LONGEST_KEPT)) };
  const readOn = await session.blobs.put("text", body, bot.settings.files.chatBytes).then(
    (id) => `To read on, call result_read with {"id":"${id}","offset":${START}}.`,
    (error: unknown) => {
      session.log.warn("blob.unsaved", { error });
      return "They could not be kept.";
    },
  );
  const gap = frameNote(
    `${text.length - START - END} of ${text.length} characters are left out here. ${readOn}`,
  );
  return [text.slice(0, START), gap, text.slice(-END)].join("\n").toWellFormed();
}

export async function readText(
  session: Session,
  id: string,
  offset: number,
): ReturnType<ArchiveService["readText"]> {
  const bytes = id.startsWith("text_") ? (await session.blobs.get(id))?.bytes : undefined;
  if (!bytes) throw new InputError("This chat has no clipped text with that id.");
  const whole = new TextDecoder().decode(bytes);
  const text = head(whole.slice(offset, offset + PAGE + 1), PAGE);
  const next = offset + text.length;
  return { text, length: whole.length, next: next < whole.length ? next : undefined };
}
