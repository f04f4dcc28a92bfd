import { type Caller, type Chat, explain, type GroupSettings, NahidaError, type Sender } from "nahida-sdk";
import { clipTokens } from "../../agent/tokens.ts";
import { groupIdOf, identityOf, roleOf, spaceOf } from "../../core/access.ts";
import { utcDay } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { driverError } from "../../store/database.ts";
import { type FactRow, matchFor } from "../../store/facts.ts";
import { readSnapshot } from "../../store/snapshot.ts";
import { markActive } from "../../store/workspaces.ts";
import { readWithBot } from "../current-bot.ts";
import type { Env } from "../env.ts";
import type { LedgerMark } from "./models/ledger.ts";
import type { Session } from "./session.ts";

/** How much of a message its facts are searched by. */
const RECALL_TOKENS = 400;

/** The shared rows as they are now, for one person in one chat. It takes one round trip to D1. */
export interface Standing {
  bot: Bot;
  sender: Sender;
  /** Absent for a stranger, and for someone who is banned. */
  caller: Caller | undefined;
  isBanned: boolean;
  /** In a private chat these are only the defaults. */
  group: GroupSettings & { formerId?: string };
  /** The id of the workspace that the chat is in. */
  workspace: string;
  instructions: Record<string, string>;
  /** The facts that bear on `text`. If the chat can see none at all, that holds for any text. */
  recall: { text: string; facts: FactRow[]; hasFacts: boolean };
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

function unknown(cause: unknown): never {
  throw new StandingUnknown(explain(driverError(cause)), { cause });
}

export async function readStanding(
  env: Env,
  chat: Chat,
  sender: Sender,
  { session, text = "" }: { session?: Session; text?: string },
): Promise<Standing> {
  const identity = identityOf(chat, sender.id);
  const place =
    chat.kind === "group"
      ? { group: groupIdOf(chat), groupSpace: spaceOf(chat, identity) }
      : { group: null, groupSpace: null };
  const query = {
    identity,
    day: utcDay(Date.now()),
    match: matchFor(clipTokens(text, RECALL_TOKENS)),
    chosen: session?.state.workspace ?? null,
    ...place,
  };
  // Children run side by side on one allowance, so each shows the others what it has spent before it goes on.
  if (session?.state.child) await session.reports.work().catch(unknown);
  const mark = session?.ledger.mark();
  const { bot, row } = await readWithBot(env, (database, known) =>
    readSnapshot(database, { ...query, ...known }),
  ).catch(unknown);
  const { settings } = bot;
  const { person } = row;
  session?.assignment.countSiblings(row.personSpent);
  const groupEnabled = row.groupEnabled === null ? undefined : row.groupEnabled === 1;
  const role = roleOf(settings, { identities: [identity, person], stored: row.roles, groupEnabled });
  const caller = role && role !== "banned" ? { identity, person, name: sender.name, role } : undefined;
  if (session && caller && row.isWorkspaceIdle) {
    // One row a day, and the turn does not wait for it.
    const marked = session.database().then((database) => markActive(database, row.workspace, query.day));
    void session.watchdog.hold("workspace", marked);
  }
  return {
    bot,
    sender,
    caller,
    isBanned: role === "banned",
    group: {
      enabled: groupEnabled ?? settings.access === "open",
      trigger: row.trigger ?? settings.groups.trigger,
      formerId: row.formerId ?? undefined,
    },
    workspace: row.workspace,
    instructions: row.instructions,
    recall: { text, facts: row.recalled ?? [], hasFacts: row.hasFacts === 1 },
    spent: { bot: row.botSpent, others: row.othersSpent, person: row.personSpent },
    mark,
  };
}
