import type { Sender } from "nahida-sdk";
import type { UserEntry } from "../../agent/entries.ts";
import { frameNote, withoutMessagesOf } from "../../agent/framing.ts";
import { identityOf } from "../../core/access.ts";
import { readTexts } from "../../store/fact-vectors.ts";
import { expireTasksBut } from "../../store/tasks.ts";
import { dropUnconsolidated } from "./memory/consolidation.ts";
import { stopWork } from "./run/stop.ts";
import type { Session } from "./session.ts";

/** The last id in a note's line. Anyone can type the id of another's file, or name a file after it. */
const NOTED_BLOB = /^\[note [^\n]*\b((?:text|file|img)_[a-z0-9]{8})\b/gm;

/** Inside a commit. */
function dropNotes({ inbox }: Session, isMeant: (sender: Sender) => boolean): void {
  for (const row of inbox.rows("queue"))
    if (row.item.type === "note" && isMeant(row.item.sender)) inbox.remove(row);
}

/**
 * Child sessions hold parts of the history, so they go with it, at the next cron tick. Those that are still at
 * work stay, as do the runs of jobs that are left.
 */
async function eraseChildren(session: Session): Promise<void> {
  if (session.state.counters.tasks === 0) return;
  await session.reports.work();
  const running = session.tasks.all().filter(({ status }) => status === "running");
  await expireTasksBut(await session.database(), session.id, {
    ids: running.map(({ number }) => `${session.id}/${number}`),
    jobs: session.jobs.all().map(({ id }) => id),
  });
}

/** While no run is under way. */
export async function eraseHistory(session: Session): Promise<void> {
  session.commit(() => {
    session.history.erase();
    session.feed?.erase();
    dropUnconsolidated(session);
    session.asides.erase();
    session.outbox.forgetUndelivered();
    session.tasks.erase(({ job }) => !job || !session.jobs.get(job.id));
    dropNotes(session, () => true);
  });
  await session.blobs.deleteAll();
  await eraseChildren(session);
}

/** Leaves a private chat with its counters, which keep caps and redeliveries honest, and nothing else. */
export async function eraseChat(session: Session): Promise<void> {
  const { inbox, jobs } = session;
  stopWork(session, () => true);
  session.store.commit(() => {
    for (const job of jobs.all()) jobs.remove(job);
    session.operations.clear();
    // A command may be the one that asks for this.
    for (const row of inbox.rows("queue")) if (row.item.type !== "command") inbox.remove(row);
    const none = {
      peer: undefined,
      appLanguage: undefined,
      lastMessage: undefined,
      knownVersions: undefined,
    };
    Object.assign(session.state, { ...none, choices: {}, guestPace: {}, listed: undefined, isErased: true });
  });
  if (session.state.run) stopWork(session, () => true);
  await eraseHistory(session);
}

/** Inside a commit. Returns the ids of the messages' blobs, or nothing if the history is as it was. */
function dropMessages({ history }: Session, identities: string[]): string[] | undefined {
  const blobs: string[] = [];
  const changed = identities.map((identity) =>
    history.rewrite(identity, (entry) => {
      const { kept, removed } = withoutMessagesOf(identity, entry.text);
      if (removed === "") return { ...entry, text: kept };
      for (const [, id = ""] of removed.matchAll(NOTED_BLOB)) blobs.push(id);
      for (const { id } of entry.images ?? []) blobs.push(id);
      return { type: "user", text: kept };
    }),
  );
  return changed.some(Boolean) ? blobs : undefined;
}

/** The history holds a copy of each fact that was recalled. */
async function dropRecallsOfGoneFacts(session: Session): Promise<void> {
  const rewrite = (change: (entry: UserEntry) => UserEntry): number =>
    session.history.rewrite('"recalled":', change);
  const gone = new Set<number>();
  rewrite((entry) => {
    for (const id of entry.recalled ?? []) gone.add(id);
    return entry;
  });
  if (gone.size === 0) return;
  for (const id of (await readTexts(await session.database(), [...gone])).keys()) gone.delete(id);
  if (gone.size === 0) return;
  session.store.commit(() => {
    const blank: UserEntry = { type: "user", text: frameNote("A memory was erased here."), recalled: [] };
    rewrite((entry) => (entry.recalled?.some((id) => gone.has(id)) ? blank : entry));
    session.state.view.epoch++;
  });
}

/** Takes out these people's messages, facts, jobs and sub-agents. What others and the bot have said stays. */
export async function eraseFromGroup(session: Session, identities: string[]): Promise<void> {
  const { chat, inbox, jobs, operations, tasks } = session;
  const isTheirs = (sender: Sender): boolean => identities.includes(identityOf(chat, sender.id));
  stopWork(session, isTheirs);
  const blobs = session.store.commit(() => {
    const { state } = session;
    for (const job of jobs.all()) if (isTheirs(job.sender)) jobs.remove(job);
    tasks.erase((task) => isTheirs(task.sender));
    for (const { code, operation } of operations.all()) if (isTheirs(operation.sender)) operations.drop(code);
    for (const row of inbox.rows("queue"))
      if (row.item.type !== "command" && isTheirs(row.item.sender)) inbox.remove(row);
    session.asides.forget(isTheirs);
    for (const identity of identities) {
      delete state.streaks[identity];
      delete state.guestPace[identity];
    }
    const dropped = dropMessages(session, identities);
    if (!dropped) return undefined;
    // The summary may repeat their words, and signed thinking holds only over the history as it was.
    // In place, since a run that waits for the model commits this very view with its answer.
    Object.assign(state.view, { summary: undefined, epoch: state.view.epoch + 1 });
    dropUnconsolidated(session);
    return dropped;
  });
  if (session.state.run) stopWork(session, isTheirs);
  session.watchdog.tick();
  if (blobs) await session.blobs.delete(blobs);
  await eraseChildren(session);
  await dropRecallsOfGoneFacts(session);
}

/** Before a child session's storage is deleted. What it has spent still counts. */
export async function windUp(session: Session): Promise<void> {
  stopWork(session, () => true);
  await session.blobs.deleteAll();
  while (session.state.ledger.pending.length > 0) await session.reports.work();
  session.watchdog.close();
}
