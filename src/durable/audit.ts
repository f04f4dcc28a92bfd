import { ellipsize } from "../core/clip.ts";
import type { Bot } from "../host/bot.ts";
import { type AuditRow, addAudit } from "../store/audit.ts";
import { driverError, openDatabase } from "../store/database.ts";
import { logOf, recentBot } from "./current-bot.ts";
import type { Env } from "./env.ts";

const MAX_VALUE = 4000;

/** Who caused something, and where. */
export interface Actor {
  actor?: string;
  session?: string;
}

export interface AuditEntry extends Actor, Pick<AuditRow, "event" | "subject"> {
  detail?: AuditRow["detail"];
}

const NAME = "(?:passw(?:or)?d|passphrase|secret|token|key|authorization|cookie|credentials?)";
const VALUE = String.raw`(?:[^"\\]|\\.)`;

/** Secrets that the bot does not hold, by how a command line spells them, as it is or inside JSON. */
const SPELLINGS = [
  `(-${NAME}",")${VALUE}+`,
  `(${NAME}":")${VALUE}+`,
  String.raw`(${NAME}(?: ?= ?|(?:\\")?: ?)(?:Bearer |Basic )?|Bearer |-${NAME} )(?:'[^'"]*'|\\"[^"]*\\"|[^\s"\\&]+)`,
  String.raw`(://[^\s:/@"]{0,200}:)[^\s@"]+(?=@)`,
  `((?:"-u"|"--user"),"[^:"]*:)${VALUE}+`,
  // What is typed into a page's field is often a password, and nothing shows when.
  String.raw`("ref":"\w+","text":")${VALUE}+`,
].map((source) => new RegExp(source, "gi"));

/** Text as the audit log keeps it: short, and without secrets. */
export function forAudit({ redact }: Bot, text: string): string {
  const short = ellipsize(redact(text), MAX_VALUE);
  return SPELLINGS.reduce((result, spelling) => result.replace(spelling, "$1[secret]"), short);
}

/** It never rejects, so what it records need not wait for it. An entry that D1 refuses goes to the log. */
export async function audit(env: Env, { detail = {}, ...entry }: AuditEntry): Promise<void> {
  const row = { ...entry, at: Date.now(), detail: {} };
  try {
    const bot = await recentBot(env);
    row.detail = Object.fromEntries(
      Object.entries(detail).map(([key, value]) => [
        key,
        typeof value === "string" ? forAudit(bot, value) : value,
      ]),
    );
    await addAudit(openDatabase(env.DB), row);
  } catch (error) {
    logOf(env).error("audit.unwritten", { row, error: driverError(error) });
  }
}
