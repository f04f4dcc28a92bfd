import { PERSON_SPACE, sessionIdOf } from "../../core/access.ts";
import { DAY, HOUR, utcDay } from "../../core/time.ts";
import { type Database, openDatabase } from "../../store/database.ts";
import { groupsAfter, listSessions, unlist } from "../../store/directory.ts";
import {
  advanceErasure,
  closeErasure,
  ERASURES_AT_ONCE,
  nextErasure,
  openErasure,
} from "../../store/erasures.ts";
import { eraseFacts } from "../../store/facts.ts";
import { eraseFiles } from "../../store/file-erasure.ts";
import { forgetHappenings } from "../../store/happenings.ts";
import { erasePeople, identitiesOf } from "../../store/people.ts";
import { anonymiseUsage } from "../../store/usage.ts";
import { recentBot } from "../current-bot.ts";
import type { Env } from "../env.ts";

const GROUPS_AT_ONCE = 25;
const TOPICS_AT_ONCE = 100;

/** Erases private chats with their topics, and says how many sessions that was. A repeat goes on where this failed. */
async function eraseChats(env: Env, database: Database, chats: string[]): Promise<number> {
  let erased = 0;
  for (let more = true; more; ) {
    const listed = await listSessions(database, chats, TOPICS_AT_ONCE);
    const ids = listed.filter(({ kind }) => kind === "private").map(({ id }) => id);
    const sessions = [...new Set(erased === 0 ? [...chats, ...ids] : ids)];
    await Promise.all(sessions.map((id) => env.SESSIONS.getByName(id).erase([])));
    await unlist(database, sessions);
    erased += sessions.length;
    more = listed.length === TOPICS_AT_ONCE && ids.length > 0;
  }
  return erased;
}

/** Erases what is a person's own, and leaves a row for the rest. The links go last, so that a repeat finds all. */
export async function erasePerson(env: Env, identity: string): Promise<void> {
  const { log, pluginSet } = await recentBot(env);
  const database = openDatabase(env.DB);
  const identities = await identitiesOf(database, identity);
  // An hour into the next day, when the last charges of this one are in.
  await openErasure(database, identities, Math.ceil(Date.now() / DAY) * DAY + HOUR);

  const chats = identities.flatMap((one) => {
    const [channel = ""] = one.split(":", 1);
    const chat = pluginSet.all.channels.get(channel)?.item.privateChat(one.slice(channel.length + 1));
    return chat ? [sessionIdOf(chat)] : [];
  });
  // The sessions first, so that no run of theirs writes afterwards.
  const sessions = await eraseChats(env, database, chats);
  const spaces = identities.map((one) => PERSON_SPACE + one);
  await eraseFiles(database, env.BLOBS, spaces);
  await eraseFacts(database, spaces, identities);
  await erasePeople(database, identities);
  log.info("person.erased", { accounts: identities.length, sessions });
}

/** One slice of the rest. Usage goes only once the day is over, or erasing would reset a cap. */
export async function continueErasure(env: Env, database: Database): Promise<boolean> {
  const erasure = await nextErasure(database);
  if (!erasure) return false;
  const { identities, cursor, asked } = erasure;
  if (cursor !== null) {
    const groups = await groupsAfter(database, cursor, GROUPS_AT_ONCE);
    await Promise.all(groups.map((id) => env.SESSIONS.getByName(id).erase(identities)));
    await advanceErasure(database, erasure, { cursor: groups.at(-1) ?? null });
  } else if (asked > ERASURES_AT_ONCE) {
    await advanceErasure(database, erasure, { cursor: "", asked: 0 });
  } else {
    await anonymiseUsage(database, identities, utcDay(erasure.endsAt));
    await forgetHappenings(database, utcDay(erasure.endsAt));
    await closeErasure(database, erasure);
  }
  return true;
}
