import { setTimeout as sleep } from "node:timers/promises";
import type { Output } from "../../api/route.ts";
import { readLogs } from "../../api/routes/logs.ts";
import { ApiError } from "../../node/exit-codes.ts";
import type { Project } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { moment, note, print } from "../terminal.ts";

/** Each look is a request of the Free plan's 100,000 a day. */
const FOLLOW_MS = 3000;

type Entry = Output<typeof readLogs>["entries"][number];

function lineOf({ at, level, event, session, detail }: Entry): string {
  // Quoting keeps a line break in someone's text from passing for another entry.
  const pairs = Object.entries({ ...(session && { session }), ...detail }).map(
    ([key, value]) => `${key}=${/^[\w:./-]+$/.test(String(value)) ? value : JSON.stringify(value)}`,
  );
  return [moment(at), level.toUpperCase().padEnd(5), event, ...pairs].join(" ");
}

export async function logs(
  project: Project,
  options: RemoteOptions & { lines: number; follow?: boolean },
): Promise<void> {
  const api = findBot(project, options);
  async function show(after?: string): Promise<string> {
    const { entries, cursor } = await api.call(readLogs, { after, limit: options.lines });
    for (const entry of entries) print(options, entry, lineOf(entry));
    if (entries.length === 0 && after === undefined) note("Nothing has happened yet.");
    return cursor;
  }

  let cursor = await show();
  if (!options.follow) return;
  process.once("SIGINT", () => process.exit());
  for (let isAway = false; ; ) {
    await sleep(FOLLOW_MS);
    try {
      cursor = await show(cursor);
      isAway = false;
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "unreachable")) throw error;
      if (!isAway) note(`${error.message} Trying again.`);
      isAway = true;
    }
  }
}
