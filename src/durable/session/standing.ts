import { type Caller, type Chat, explain, NahidaError, type Sender } from "nahida-sdk";
import { identityOf, roleOf, spaceOf } from "../../core/access.ts";
import { utcDay } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { driverError } from "../../store/database.ts";
import { readSnapshot } from "../../store/snapshot.ts";
import { readWithBot } from "../current-bot.ts";
import type { Env } from "../env.ts";
import type { Ledger, LedgerMark } from "./ledger.ts";

/** The shared rows as they are now, for one person in one chat. It takes one round trip to D1. */
export interface Standing {
  bot: Bot;
  sender: Sender;
  /** Absent for a stranger. */
  caller: Caller | undefined;
  instructions: Record<string, string>;
  /** Today's counted tokens that D1 holds, and how far the session's own ledger was when they were read. */
  spent: { bot: number; others: number; person: number };
  mark: LedgerMark | undefined;
}

export type Admitted = Standing & { caller: Caller };

export function isAdmitted(standing: Standing): standing is Admitted {
  return standing.caller !== undefined;
}

/** D1 is down, or the settings are bad. Accepted work waits until that is over. */
export class StandingUnknown extends NahidaError {
  override name = "StandingUnknown";
}

export async function readStanding(
  env: Env,
  chat: Chat,
  sender: Sender,
  ledger: Ledger | undefined,
): Promise<Standing> {
  const identity = identityOf(chat, sender.id);
  const query = { identity, space: spaceOf(chat, identity), day: utcDay(Date.now()) };
  const mark = ledger?.mark();
  const { bot, row } = await readWithBot(env, (database, knownVersion) =>
    readSnapshot(database, { ...query, knownVersion }),
  ).catch((cause: unknown) => {
    throw new StandingUnknown(explain(driverError(cause)), { cause });
  });
  const role = roleOf(bot.settings, identity, row.role);
  return {
    bot,
    sender,
    caller: role && { identity, name: sender.name, role },
    instructions: row.instructions,
    spent: { bot: row.botSpent, others: row.othersSpent, person: row.personSpent },
    mark,
  };
}
