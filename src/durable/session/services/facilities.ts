import { type Facilities, PermissionDenied, type Plugin } from "nahida-sdk";
import { sessionIdOf } from "../../../core/access.ts";
import { sessionIdFor } from "../../../host/channels.ts";
import type { Surroundings } from "../../../host/plugin-context.ts";
import { answerQuestion } from "../../../host/questions.ts";
import { callModel } from "../models/model-calls.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

/** The surroundings of a tool or a command, in which sending and spending are the caller's. */
export function callerSurroundings(
  session: Session,
  standing: Admitted,
  isSuspect: () => boolean,
): Surroundings {
  const { bot, caller } = standing;
  const around = session.surroundings(bot, caller.identity);
  let asking: Promise<unknown> = Promise.resolve();

  function facilities(plugin: Plugin, signal: AbortSignal): Facilities {
    const own = around.facilities(plugin, signal);
    return {
      ...own,
      async send(to, markdown, options) {
        const isHere = sessionIdFor(bot, to) === sessionIdOf(session.chat);
        if (isHere || (caller.role === "owner" && !isSuspect())) return own.send(to, markdown, options);
        around.onDenied(plugin, `send ${to}, for this caller`);
        throw new PermissionDenied(
          caller.role === "owner"
            ? "Sending to another chat needs an owner's approval here."
            : "Only an owner may send to another chat.",
        );
      },
      // One after another, or they would all pass a cap that the first of them reaches.
      askModel(question) {
        const answer = asking.then(() =>
          answerQuestion(around, question, signal, (call) =>
            callModel(session, { ...call, standing, job: `plugin ${plugin.id}` }),
          ),
        );
        asking = answer.catch(() => undefined);
        return answer;
      },
    };
  }
  return { ...around, facilities };
}
