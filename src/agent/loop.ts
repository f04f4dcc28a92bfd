import type { ModelRequest, ModelResponse } from "nahida-sdk";
import { head } from "../core/clip.ts";
import type { Answer } from "./ask.ts";
import { type AssistantEntry, type OpenCall, openCalls, type Row } from "./entries.ts";
import { withoutSignal } from "./reply-signals.ts";

const MAX_CALLS = 32;
/** In UTF-16 units, which take up to 3 bytes each. Five such fields fit the 2 MB of a row. */
const MAX_FIELD = 120_000;

/** What the loop needs of the session that it runs in. Each `commit` is one transaction. */
export interface Run {
  maxSteps: number;
  silentReplies: boolean;
  /** The rows of this run, those from before a reset included. */
  rows(): Row[];
  steps(): number;
  /** Appends the messages that have arrived for this run. */
  takeMessages(): Promise<void>;
  ask(toolChoice: ModelRequest["toolChoice"]): Promise<Answer>;
  commitStep(entry: AssistantEntry, answer: Answer): void;
  /** Commits the result of each call as it ends. */
  callTools(calls: OpenCall[]): Promise<void>;
  /** Whether a tool has ended the run, to wait for sub-agents. */
  hasYielded(): boolean;
}

export interface Ending {
  /** Why the answer is missing or incomplete. `quiet` is the model's own choice. */
  reason?: "quiet" | "refusal" | "emptyAnswer" | "cutShort" | "stepLimit";
  text: string;
  answer: Answer;
  /** To be committed with the reply. Absent when the model said nothing. */
  entry?: AssistantEntry;
}

/** The run ends with no further model call. `text` is what the model has said beside its calls. */
export interface Yielding {
  reason: "yielded";
  text: string;
}

/** The entry for an answer, within what a row can hold. `native` goes only with the answer as it was given. */
function entryFor(
  { response, model, prefix }: Answer,
  text: string,
  calls: ModelResponse["toolCalls"],
): AssistantEntry {
  const kept = calls.slice(0, MAX_CALLS);
  const argumentUnits = kept.reduce((sum, call) => sum + call.arguments.length, 0);
  const share = argumentUnits > 2 * MAX_FIELD ? (2 * MAX_FIELD) / kept.length : argumentUnits;
  const toolCalls = kept.map((call) => ({
    id: head(call.id, 128),
    name: head(call.name, 128),
    arguments: head(call.arguments, Math.floor(share)),
  }));
  const entry: AssistantEntry = {
    type: "assistant",
    text: head(text, MAX_FIELD),
    toolCalls,
    model: model.spec,
    prefix,
  };
  if (response.reasoning) entry.reasoning = head(response.reasoning, MAX_FIELD);
  const isWhole =
    entry.text === response.text &&
    (entry.reasoning ?? "") === (response.reasoning ?? "") &&
    kept.length === response.toolCalls.length &&
    share === argumentUnits;
  if (isWhole && response.native !== undefined && JSON.stringify(response.native).length <= MAX_FIELD) {
    entry.native = response.native;
  }
  return entry;
}

/** A model often gives its answer beside a call, and has little or nothing to add once that is done. */
function withEarlier(run: Run, last: string): string {
  const earlier = run.rows().flatMap(({ entry }) => (entry.type === "assistant" ? [entry.text.trim()] : []));
  return [...new Set(earlier.filter((said) => !last.includes(said))), last].filter(Boolean).join("\n\n");
}

function ending(run: Run, answer: Answer): Ending {
  const { response } = answer;
  if (response.finish === "refusal") return { reason: "refusal", text: response.text, answer };
  const last = (run.silentReplies ? withoutSignal(response.text) : response.text).trimEnd();
  const text = withEarlier(run, last);

  let reason: Ending["reason"];
  if (response.toolCalls.length > 0) reason = "stepLimit";
  else if (response.finish === "length") reason = "cutShort";
  else if (text === "") reason = response.text.trim() === "" ? "emptyAnswer" : "quiet";
  if (last === "") return { reason, text, answer };
  return {
    reason,
    text,
    answer,
    entry: entryFor(answer, last === response.text.trimEnd() ? response.text : last, []),
  };
}

/** Steps until the model answers. After a reset it starts from the top, and the history says where it was. */
export async function runLoop(run: Run): Promise<Ending | Yielding> {
  for (;;) {
    const calls = openCalls(run.rows());
    if (calls.length > 0) await run.callTools(calls);
    if (run.hasYielded()) return { reason: "yielded", text: withEarlier(run, "") };
    await run.takeMessages();

    const isLast = run.steps() + 1 >= run.maxSteps;
    const answer = await run.ask(isLast ? "none" : "auto");
    const { text, toolCalls, finish } = answer.response;
    if (isLast || toolCalls.length === 0 || finish === "refusal") return ending(run, answer);
    run.commitStep(entryFor(answer, run.silentReplies ? withoutSignal(text) : text, toolCalls), answer);
  }
}
