import { frameNote } from "../../../agent/framing.ts";
import { ADMIN_SENDER } from "../../../core/web-chat.ts";
import { stopWork } from "../run/stop.ts";
import type { Session } from "../session.ts";
import { leaveNote } from "../work/notes.ts";

/** In UTF-16 units. Of the earlier messages, the end is kept. */
const MAX_EARLIER = 100_000;

/** What a chat program that keeps its own conversation has sent besides the new message. */
export interface Briefing {
  /** Present for a conversation that this chat does not hold, even when there is nothing before the message. */
  earlier?: string;
  instructions: string;
}

/** Both texts count as outside text, since such programs put documents and fetched pages in them. */
export function brief(session: Session, { earlier, instructions }: Briefing): void {
  if (earlier !== undefined) stopWork(session, () => true);
  const record = (note: string, body: string): void => {
    const text = frameNote(note, session.redact(body).toWellFormed());
    session.taint();
    // A note would be clipped, but nothing may come between a call and its result.
    if (session.state.run) leaveNote(session, { sender: ADMIN_SENDER, text, tainted: true });
    else session.history.append("", { type: "user", text });
  };
  session.commit(() => {
    if (earlier !== undefined) {
      session.operations.clear();
      session.history.startConversation();
      session.state.choices = {};
    }
    if (instructions) record("The person's chat program gives these instructions from now on:", instructions);
    if (earlier) record("This conversation began in the person's chat program:", earlier.slice(-MAX_EARLIER));
  });
}
