import { identityOf } from "../../../core/access.ts";
import type { Bot } from "../../../host/bot.ts";
import { atWork, stopWork } from "../run/stop.ts";
import { describeJob, listedJobs } from "../services/jobs.ts";
import { statusOf } from "../services/session.ts";
import type { Session } from "../session.ts";
import { runsPage, transcriptPage } from "./timeline.ts";
import { settleUndelivered, undeliveredOf } from "./undelivered.ts";

/** What the API may ask of a session. */
const DESK = {
  status(session: Session, _: undefined, bot: Bot) {
    const { choices: _choices, ...status } = statusOf(session, bot);
    return { ...status, kind: session.chat.kind, name: session.state.peer?.name ?? "" };
  },
  stop(session: Session, _: undefined): boolean {
    const isAtWork = atWork(session).length > 0;
    if (isAtWork) stopWork(session, () => true);
    return isAtWork;
  },
  jobs: (session: Session, _: undefined, bot: Bot) =>
    listedJobs(session, bot).map((job) => describeJob(session, bot, job)),
  transcript: transcriptPage,
  runs: runsPage,
  undelivered: (session: Session, _: undefined) => undeliveredOf(session),
  retry: (session: Session, id: number): boolean => settleUndelivered(session, id, "retry"),
  discard: (session: Session, id: number): boolean => settleUndelivered(session, id, "discard"),
  heldCall({ operations, chat }: Session, code: string): { by: string; arguments: string } | undefined {
    const operation = operations.all().find((open) => open.code === code)?.operation;
    if (operation?.waitsFor !== "owner") return undefined;
    return { by: identityOf(chat, operation.sender.id), arguments: operation.arguments };
  },
};

export type Matter = keyof typeof DESK;
export type Question<M extends Matter> = Parameters<(typeof DESK)[M]>[1];
export type Reply<M extends Matter> = ReturnType<(typeof DESK)[M]>;

export function attend<M extends Matter>(
  session: Session,
  bot: Bot,
  matter: M,
  question: Question<M>,
): Reply<M> {
  const desk: { [One in Matter]: (session: Session, question: Question<One>, bot: Bot) => Reply<One> } = DESK;
  return desk[matter](session, question, bot);
}
