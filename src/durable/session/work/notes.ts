import { ellipsize } from "../../../core/clip.ts";
import type { Session } from "../session.ts";
import type { NoteItem } from "../storage/inbox.ts";

const MAX_RECORDED = 8000;

/** Inside a commit, and never between a tool call and its result. */
export function recordNote(session: Session, { text, tainted }: Pick<NoteItem, "text" | "tainted">): void {
  if (tainted) session.taint();
  session.history.append(session.state.run?.id ?? "", { type: "user", text: ellipsize(text, MAX_RECORDED) });
}

/** Inside a commit. Tells the model of something at its next turn, and starts no run. */
export function leaveNote(session: Session, note: Pick<NoteItem, "sender" | "text" | "tainted">): void {
  if (session.state.run) session.inbox.add("queue", { ...note, type: "note", answers: false });
  else recordNote(session, note);
}
