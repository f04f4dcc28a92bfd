import type { Delegation, TaskKind, TaskRecord } from "nahida-sdk";
import { ellipsize } from "../../../core/clip.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import type { Order } from "./orders.ts";
import type { Task } from "./tasks.ts";

const MAX_LABEL = 80;

export function labelOf(text: string): string {
  return ellipsize(
    text
      .slice(0, 10 * MAX_LABEL)
      .replace(/\s+/g, " ")
      .trim(),
    MAX_LABEL,
  );
}

/** Inside a commit. The ledger's line for this session's next task. */
export function newRecord(
  session: Session,
  kind: TaskKind,
  about: string,
  job: Task["job"],
): { number: number; record: TaskRecord } {
  const number = ++session.state.counters.tasks;
  const record = {
    id: `${session.id}/${number}`,
    kind,
    label: labelOf(about),
    status: "queued" as const,
    job: job?.id ?? null,
    dueAt: job?.due.at ?? null,
    missed: job?.due.missed ?? 0,
    queuedAt: Date.now(),
    startedAt: null,
    endedAt: null,
    tokens: 0,
    fault: null,
  };
  return { number, record };
}

type Brief = Pick<Order, "text" | "tools" | "namesTools" | "tainted" | "timeoutSeconds" | "budget"> &
  Pick<Delegation, "model"> &
  Pick<Task, "kind" | "key" | "job"> & { about: string };

/** Inside a commit. Makes a task, which the session then hands to a child of its own. */
export function delegate(session: Session, standing: Admitted, brief: Brief): Task {
  const { bot, sender, caller, spent } = standing;
  const { chat, state } = session;
  const { kind, about, key, job, model = state.choices.model, ...terms } = brief;
  const { number, record } = newRecord(session, kind, about, job);
  const order = {
    ...terms,
    record,
    parent: session.id,
    number,
    chat,
    sender,
    movedTo: state.movedTo,
    workspace: state.workspace,
    chatSpent: session.ledger.chatSpent(),
    personSpent: session.ledger.caps(standing).find((cap) => cap.scope === "person")?.used ?? spent.person,
    byOwner: caller.role === "owner",
    choices: { ...state.choices, model, language: session.language(bot, sender) },
  };
  const spawnedBy = job ? { job } : { key, run: state.run?.id, messageId: state.run?.messageId };
  const task = {
    number,
    kind,
    sender,
    order,
    ...spawnedBy,
    status: "running" as const,
    label: record.label,
    tainted: terms.tainted,
    spawnedAt: record.queuedAt,
    timeoutSeconds: terms.timeoutSeconds,
  };
  session.tasks.save(task, 0);
  session.announce(bot, record);
  return task;
}
