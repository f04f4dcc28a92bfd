import { NahidaError } from "nahida-sdk";

const KEY = "restore";
const CLOSED = "The bot is closed while a backup is restored into it.";

/** How far the restore of an archive has got. */
export interface Restore {
  archive: string;
  stage: "clearing" | "loading" | "opening" | "waking" | "finished";
  /** How many of D1's migrations the archive's rows have had. */
  databaseSchema: number;
  /** The newest version of the settings that the bot had before. */
  formerSettings: number;
  /** The last session whose timers have been set. */
  woken?: string;
}

export class BeingRestored extends NahidaError {
  override name = "BeingRestored";

  constructor() {
    super(CLOSED, { fix: "If `nahida restore` was interrupted, run it again." });
  }

  /** An error loses its class on the way between objects. */
  static is(error: unknown): boolean {
    return error instanceof Error && error.message.includes(CLOSED);
  }
}

export function restoreIn({ kv }: DurableObjectStorage): Restore | undefined {
  return kv.get(KEY);
}

export function saveRestore({ kv }: DurableObjectStorage, restore: Restore): Restore {
  kv.put(KEY, restore);
  return restore;
}

/**
 * Meanwhile D1 lists no migration as applied. So every turn and cron tick asks the system object to migrate, and is
 * refused there, and no turn of an open bot has anything more to check.
 */
export function isClosed(storage: DurableObjectStorage): boolean {
  const stage = restoreIn(storage)?.stage ?? "finished";
  return stage !== "waking" && stage !== "finished";
}
