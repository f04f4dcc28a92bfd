export const NO_REPLY = "NO_REPLY";
export const HEARTBEAT_OK = "HEARTBEAT_OK";
/** A sub-agent has nothing to report. */
export const ANNOUNCE_SKIP = "ANNOUNCE_SKIP";
/** Another session's message needs no answer. */
export const REPLY_SKIP = "REPLY_SKIP";
const SIGNALS = [NO_REPLY, HEARTBEAT_OK, ANNOUNCE_SKIP, REPLY_SKIP];

const TOKEN = `(?:${SIGNALS.join("|")})`;
/** Models dress a token up in emphasis, code marks or a full stop. */
const DRESSED = `[*\`"]{0,3}${TOKEN}[.。!]?[*\`"]{0,3}[.。]?`;
const ENVELOPE = `\\{\\s*"action"\\s*:\\s*"${TOKEN}"\\s*\\}`;
const WHOLE = new RegExp(`^(?:\`\`\`\\w*\\s+)?(?:${DRESSED}|${ENVELOPE})(?:\\s+\`\`\`)?$`, "i");
const TRAILING = new RegExp(`\\*{0,2}${TOKEN}\\*{0,2}$`);
/** Longer than any signal, so that no pattern ever scans a whole answer. */
const REACH = 80;

/** Whether a token after this text stands by itself, and is not the last word of a sentence about it. */
function endsThought(before: string): boolean {
  const text = before.trimEnd();
  const inCodeBlock = text.split("```").length % 2 === 0;
  if (inCodeBlock || /[:：]$/.test(text.slice(-1))) return false;
  const gap = before.slice(text.length);
  return (
    gap.includes("\n") || /[。！？]$/.test(text.slice(-1)) || (gap !== "" && /[.!?]$/.test(text.slice(-1)))
  );
}

/** The answer without its signal. Empty when the model chose silence. */
export function withoutSignal(answer: string): string {
  const text = answer.trim();
  if (text.length <= REACH && WHOLE.test(text)) return "";
  const token = TRAILING.exec(text.slice(-REACH))?.[0];
  if (!token) return answer;
  const before = text.slice(0, -token.length);
  return endsThought(before) ? before.trimEnd() : answer;
}

const OPENINGS = SIGNALS.flatMap((token) => [token, `{"ACTION":"${token}"}`]);

/** Whether an answer that starts like this may yet turn out to be a signal, so that none of it can be shown. */
export function mayBecomeSignal(start: string): boolean {
  if (start.length > REACH) return false;
  const text = start.replace(/^\s*```\w*|[\s*`]/g, "").toUpperCase();
  return OPENINGS.some((opening) => opening.startsWith(text)) || withoutSignal(start) === "";
}

/** What may be shown of an answer that is still being written: nothing that could end up as a signal. */
export function withoutPossibleSignal(start: string): string {
  if (mayBecomeSignal(start)) return "";
  const tail = /[A-Z_]+$/.exec(start.slice(-REACH))?.[0];
  return tail && SIGNALS.some((token) => token.startsWith(tail))
    ? start.slice(0, -tail.length)
    : withoutSignal(start);
}

/** Models seldom leave it at the token, and add that all is well. More than this is an alert after all. */
const LONGEST_ALL_CLEAR = 300;

/** What a heartbeat has to say. Empty if it found nothing. */
export function alertIn(answer: string): string {
  const rest = answer.replace(/[*`]{0,3}HEARTBEAT_OK[.。!]?[*`]{0,3}/g, "").trim();
  return answer.includes(HEARTBEAT_OK) && rest.length <= LONGEST_ALL_CLEAR ? "" : withoutSignal(rest);
}
