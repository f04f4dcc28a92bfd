import type { Sender } from "nahida-sdk";
import { withoutMessagesOf } from "../../agent/framing.ts";
import { identityOf } from "../../core/access.ts";
import { expireTasks } from "../../store/tasks.ts";
import { dropUnconsolidated } from "./memory/consolidation.ts";
import { stopWork } from "./run/stop.ts";
import type { Session } from "./session.ts";

const BLOB_ID = /\b(?:text|file|img)_[a-z0-9]{8}\b/g;

/** Inside a commit. */
function dropNotes({ inbox }: Session, isMeant: (sender: Sender) => boolean): void {
  for (const row of inbox.rows("queue"))
    if (row.item.type === "note" && isMeant(row.item.sender)) inbox.remove(row);
}

/** Child sessions hold parts of the history, so they go with it, at the next cron tick. */
async function eraseChildren(session: Session): Promise<void> {
  if (session.state.counters.tasks === 0) return;
  await session.reports.work();
  await expireTasks(await session.database(), session.id);
}

/** While no run is under way. */
export async function eraseHistory(session: Session): Promise<void> {
  session.commit(() => {
    session.history.erase();
    dropUnconsolidated(session);
    session.asides.erase();
    session.outbox.forgetUndelivered();
    session.tasks.erase(() => true);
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

/** Takes out these people's messages, jobs and sub-agents. What others and the bot have said stays. */
export async function eraseFromGroup(session: Session, identities: string[]): Promise<void> {
  const { chat, history, inbox, jobs, queue } = session;
  const isTheirs = (sender: Sender): boolean => identities.includes(identityOf(chat, sender.id));
  const blobs: string[] = [];
  const hasSpoken = session.store.commit(() => {
    const { state } = session;
    for (const job of jobs.all()) if (isTheirs(job.sender)) jobs.remove(job);
    session.tasks.erase((task) => isTheirs(task.sender));
    for (const row of inbox.rows("queue"))
      if (row.item.type !== "command" && isTheirs(row.item.sender)) inbox.remove(row);
    session.asides.forget(isTheirs);
    const changed = identities.map((identity) =>
      history.rewrite(identity, (entry) => {
        const { kept, removed } = withoutMessagesOf(identity, entry.text);
        if (removed === "") return { ...entry, text: kept };
        blobs.push(...(removed.match(BLOB_ID) ?? []), ...(entry.images ?? []).map((image) => image.id));
        return { type: "user", text: kept };
      }),
    );
    for (const identity of identities) {
      delete state.streaks[identity];
      delete state.guestPace[identity];
    }
    if (!changed.some(Boolean)) return false;
    // The summary may repeat their words, and signed thinking holds only over the history as it was.
    state.view = { ...state.view, summary: undefined, epoch: state.view.epoch + 1 };
    dropUnconsolidated(session);
    return true;
  });
  if (session.state.run && isTheirs(session.state.run.sender)) queue.stop();
  session.watchdog.tick();
  await session.blobs.delete(blobs);
  if (hasSpoken) await eraseChildren(session);
}

/** Before a child session's storage is deleted. What it has spent still counts. */
export async function windUp(session: Session): Promise<void> {
  stopWork(session, () => true);
  await session.blobs.deleteAll();
  while (session.state.ledger.pending.length > 0) await session.reports.work();
  session.watchdog.close();
}
