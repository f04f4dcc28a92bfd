import type { Sender } from "nahida-sdk";
import { frameNote } from "../../../agent/framing.ts";
import { identityOf } from "../../../core/access.ts";
import { gatewayOf } from "../../gateway/node/directory.ts";
import type { Session } from "../session.ts";
import { stopAgents } from "../work/agent-results.ts";
import { leaveNote } from "../work/notes.ts";
import type { Task } from "../work/tasks.ts";

/** Whose run, sub-agents and pending calls there are. A call that waits for an owner is theirs to deny. */
function ofRequests({ queue, tasks, operations }: Session): Sender[] {
  return [
    ...(queue.sender ? [queue.sender] : []),
    ...tasks.all().flatMap((task) => (!task.job && task.status === "running" ? [task.sender] : [])),
    ...operations
      .all()
      .flatMap(({ operation }) => (operation.waitsFor === "owner" ? [] : [operation.sender])),
  ];
}

/** Runs of jobs count only when there is nothing else, since /stop is seldom meant for one that happens to be due. */
function jobRunsAlone(session: Session): Task[] {
  return ofRequests(session).length > 0
    ? []
    : session.tasks.all().filter((task) => task.status === "running");
}

export function atWork(session: Session): Sender[] {
  return [...ofRequests(session), ...jobRunsAlone(session).map((task) => task.sender)];
}

/** Stops all that `atWork` lists of these people, on nodes too. Nothing that it ends starts a run later. */
export function stopWork(session: Session, isMeant: (sender: Sender) => boolean): void {
  const { chat, env, operations, queue } = session;
  const onNodes = session.state.nodeCalls?.filter((call) => isMeant(call.sender)) ?? [];
  // Before the run, at whose end a result that waits would start the next.
  session.store.commit(() => {
    for (const task of jobRunsAlone(session)) if (isMeant(task.sender)) session.tasks.stop(task);
    stopAgents(session, (task) => isMeant(task.sender));
    for (const { code, operation } of operations.all()) {
      if (operation.waitsFor === "owner" || !isMeant(operation.sender)) continue;
      operations.drop(code);
      const text = frameNote(
        `The pending call ${code} of ${operation.tool} was stopped, and will give no result.`,
      );
      leaveNote(session, { sender: operation.sender, text, tainted: false });
    }
    session.state.nodeCalls &&= session.state.nodeCalls.filter((call) => !onNodes.includes(call));
  });
  if (queue.sender && isMeant(queue.sender)) queue.stop();
  for (const { node, id, sender } of onNodes) {
    const by = { actor: identityOf(chat, sender.id), session: session.id };
    void session.watchdog.hold("nodes", gatewayOf(env, node).cancelNode(by, id));
  }
  session.watchdog.tick();
}
