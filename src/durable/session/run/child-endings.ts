import { ModelError } from "nahida-sdk";
import { alertIn, withoutSignal } from "../../../agent/reply-signals.ts";
import { causeOf, type Endings, textsOf } from "./endings.ts";

const PASSING = ["unavailable", "rate_limit", "timeout", "malformed"];

/** A child session says nothing in the chat. How its run ended goes to its parent. */
export const childEndings: Endings = {
  answer(run, { reason, answer, entry }) {
    const { session } = run;
    run.accept(answer);
    if (entry) session.history.append(run.id, entry);
    // What it said on the way is not part of its result.
    const read = session.state.child?.record.kind === "heartbeat" ? alertIn : withoutSignal;
    const said = session.redact(read(answer.response.text)).trim();
    if (said === "" && answer.response.text.trim() !== "")
      return session.assignment.conclude({ status: "quiet", text: "" });
    const remark = reason && reason !== "quiet" ? textsOf(run)[reason] : undefined;
    const status = said !== "" && (!remark || reason === "cutShort") ? "done" : "failed";
    const text = [said, remark ?? (said === "" && textsOf(run).emptyAnswer)].filter(Boolean).join("\n\n");
    session.assignment.conclude({ status, text });
  },
  noModel: (run) =>
    run.session.assignment.conclude({
      status: "failed",
      text: textsOf(run).modelFailed.unavailable,
      fault: textsOf(run).noModel,
    }),
  cap: (run, { cap }) =>
    run.session.assignment.conclude({ status: "capped", text: textsOf(run).capReached[cap.scope] }),
  failure(run, error) {
    const { session, state } = run;
    const kind = error instanceof ModelError ? error.kind : undefined;
    const hasActed = state.steps > 0 || session.state.child?.conclusion !== undefined;
    session.assignment.conclude({
      status: "failed",
      text: kind ? textsOf(run).modelFailed[kind] : textsOf(run).runFailed,
      fault: causeOf(run, error),
      mayRetry: !hasActed && PASSING.includes(kind ?? ""),
    });
  },
};
