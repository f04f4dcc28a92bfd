import { spaceOf } from "../../../core/access.ts";
import { localTime, MINUTE } from "../../../core/time.ts";
import type { Checklist } from "../../../store/checklists.ts";
import { recentBot } from "../../current-bot.ts";
import type { Session } from "../session.ts";
import { startJobRun } from "./job-runs.ts";

export const HEARTBEAT = 0;
/** Ticks do not come on the second. */
const SLACK = MINUTE;

/** `hours` is like `08:00-22:00`, and may run past midnight. */
function isWithin(hours: string | undefined, at: number, timeZone: string): boolean {
  const [from = "", to = ""] = hours?.split(/\s*-\s*/).map((time) => time.padStart(5, "0")) ?? [];
  const now = localTime(at, timeZone).slice(11, 16);
  return from < to ? now >= from && now < to : now >= from || now < to;
}

/** Runs the chat's checklist if it is time to. `checklists` are the chat's in every workspace. */
export async function beat(session: Session, checklists: Checklist[], at: number): Promise<void> {
  const { chat, jobs } = session;
  const bot = await recentBot(session.env);
  const { everyMinutes, activeHours } = bot.settings.heartbeat;
  function isDue(): boolean {
    const { isPaused, beatAt = 0 } = jobs.get(HEARTBEAT) ?? {};
    const isTime =
      at - beatAt >= everyMinutes * MINUTE - SLACK && isWithin(activeHours, at, session.timeZone(bot));
    return isTime && !isPaused && !session.state.hasLeft;
  }

  for (const { workspace, space, content, writtenBy, tainted } of checklists) {
    if (!isDue()) return;
    const sender = { id: writtenBy.slice(chat.channel.length + 1), name: "" };
    const standing = await session.standingOf(sender);
    const { caller } = standing;
    const isInForce =
      caller?.role === "owner" && standing.workspace === workspace && spaceOf(chat, caller.person) === space;
    if (!isInForce || !isDue()) continue;
    session.commit(() => {
      const earlier = jobs.get(HEARTBEAT);
      const isMarked = tainted || Boolean(earlier?.alerts?.length && earlier.tainted);
      const job = {
        failures: 0,
        ...earlier,
        id: HEARTBEAT,
        kind: "heartbeat",
        text: content,
        sender,
        tainted: isMarked,
        beatAt: at,
      } as const;
      jobs.save(startJobRun(session, standing, job, { at, missed: 0, tries: 0 }, at));
    });
  }
}
