import { escapeMarkdown, explain, inlineCode, ModelError } from "nahida-sdk";
import type { Ending } from "../../../agent/loop.ts";
import { CAP_SETTINGS } from "../../../agent/spending.ts";
import { isOwnerAlone } from "../../../core/access.ts";
import { ellipsize } from "../../../core/clip.ts";
import type { Texts } from "../../../core/texts.ts";
import { DAY, HOUR, localTime, utcDay } from "../../../core/time.ts";
import { driverError } from "../../../store/database.ts";
import type { CapReached } from "../models/ledger.ts";
import { notice } from "../sending/owners.ts";
import { firstSight } from "../storage/seen.ts";
import type { LiveRun } from "./live-run.ts";

// What people are told when a run ends. All of it belongs inside the run's last commit.

const MAX_CAUSE = 1000;
const MAX_REASONING = 3000;

export interface Endings {
  answer(run: LiveRun, ending: Ending): void;
  noModel(run: LiveRun): void;
  cap(run: LiveRun, error: CapReached): void;
  failure(run: LiveRun, error: unknown): void;
}

export function causeOf({ session }: LiveRun, error: unknown): string {
  return ellipsize(session.redact(explain(driverError(error))), MAX_CAUSE);
}

export function say({ session, state }: LiveRun, ...paragraphs: (string | false | undefined)[]): void {
  session.outbox.answer({ markdown: paragraphs.filter(Boolean).join("\n\n") }, state.messageId);
}

export function textsOf({ session, standing }: LiveRun): Texts {
  return session.texts(standing.bot, standing.sender);
}

function isForOwnerAlone({ session, standing }: LiveRun): boolean {
  return isOwnerAlone(standing.caller, session.chat);
}

/** Keeps the run's rows out of later requests, where the provider would refuse them again. */
function withdraw({ session, state }: LiveRun): void {
  const { view } = session.state;
  const range: [number, number] = [state.from, session.history.nextSeq() - 1];
  session.state.view = { ...view, withdrawn: [...view.withdrawn, range] };
}

function shownReasoning(run: LiveRun, { answer }: Ending): string {
  const earlier = run.rows().map(({ entry }) => entry.type === "assistant" && entry.reasoning);
  const reasoning = [...earlier, answer.response.reasoning].filter(Boolean).join("\n").trim();
  const lines = ellipsize(reasoning, MAX_REASONING)
    .split("\n")
    .filter((line) => line.trim() !== "");
  return lines.map((line) => `> ${escapeMarkdown(line.trim())}`).join("\n");
}

function tellAnswer(run: LiveRun, ending: Ending): void {
  const { session } = run;
  const { reason, text, answer, entry } = ending;
  const reasoning = session.state.choices.showReasoning && shownReasoning(run, ending);
  run.accept(answer);
  if (entry) session.history.append(run.id, entry);
  if (reason === "refusal") {
    withdraw(run);
    session.state.rejected = true;
  }
  if (reason === "quiet") return;
  const remark = reason && textsOf(run)[reason];
  // An answer that was cut off may have left a code block open, which would swallow the remark.
  if (reason === "cutShort" && text !== "") {
    say(run, reasoning, text);
    say(run, remark);
  } else {
    say(run, reasoning, text, remark);
  }
}

function tellNoModel(run: LiveRun): void {
  const text = textsOf(run);
  const problems = isForOwnerAlone(run) ? run.standing.bot.models.problems.map(escapeMarkdown) : [];
  say(run, text.noModel, ...problems, text.addModel);
}

function tellCap(run: LiveRun, { cap }: CapReached): void {
  const { session, standing } = run;
  const now = Date.now();
  const key = `cap:${cap.scope}:${cap.limit}:${utcDay(now)}`;
  if (!firstSight(session.store, cap.scope === "person" ? `${key}:${standing.caller.person}` : key)) return;
  const text = textsOf(run);
  const timeZone = session.timeZone(standing.bot);
  const renewal = `${localTime(Math.ceil(now / DAY) * DAY, timeZone).slice(0, 16)} (${escapeMarkdown(timeZone)})`;
  const fix = (their: Texts): string => their.raiseCap(CAP_SETTINGS[cap.scope]);
  say(run, `${text.capReached[cap.scope]} ${text.capRenews(renewal)}`, isForOwnerAlone(run) && fix(text));
  if (isForOwnerAlone(run) || (cap.scope !== "bot" && cap.scope !== "others")) return;
  session.outbox.tellOwners(notice(`told:${key}`, (their) => `${their.capReached[cap.scope]} ${fix(their)}`));
}

/** Everyone gets a plain sentence. The cause and the fix go to owners alone, and for each kind once an hour. */
function tellFailure(run: LiveRun, error: unknown): void {
  const { session } = run;
  const kind = error instanceof ModelError ? error.kind : undefined;
  if (kind === "refused") withdraw(run);
  session.state.rejected = kind === "refused" || kind === "request" || kind === "signature";

  const text = textsOf(run);
  const cause = escapeMarkdown(causeOf(run, error));
  say(run, kind ? text.modelFailed[kind] : text.runFailed, isForOwnerAlone(run) && text.cause(cause));
  if (isForOwnerAlone(run)) return;
  const key = `fault:${kind}:${Math.floor(Date.now() / HOUR)}`;
  session.outbox.tellOwners(
    notice(key, (their) => `${their.faultIn(inlineCode(session.id))}\n\n${their.cause(cause)}`),
  );
}

export const chatEndings: Endings = {
  answer: tellAnswer,
  noModel: tellNoModel,
  cap: tellCap,
  failure: tellFailure,
};
