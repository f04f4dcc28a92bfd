import type { UserEntry } from "../../../agent/entries.ts";
import { frameNote } from "../../../agent/framing.ts";
import { estimateTokens } from "../../../agent/tokens.ts";
import { utcDay } from "../../../core/time.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

/** The facts that the standing found for a message, within their budget. One that is in view is not repeated. */
export function recalledEntry(session: Session, { bot, recall }: Admitted): UserEntry | undefined {
  if (recall.facts.length === 0) return undefined;
  const inView = new Set(
    session.history.rows().flatMap(({ entry }) => (entry.type === "user" && entry.recalled) || []),
  );
  let left = bot.settings.memory.recallTokens;
  const facts = recall.facts.filter(({ id, text }) => {
    const tokens = estimateTokens(text);
    if (inView.has(id) || tokens > left) return false;
    left -= tokens;
    return true;
  });
  if (facts.length === 0) return undefined;
  if (facts.some((fact) => fact.tainted)) session.taint();
  const lines = facts.map(({ id, at, text }) => `${id} (${utcDay(at)}): ${text}`);
  const text = frameNote("From your memory, in case it bears on the next message:", lines.join("\n"));
  return { type: "user", text, recalled: facts.map((fact) => fact.id) };
}
