import { type Agent, type AgentService, hasRole, InputError, PermissionDenied } from "nahida-sdk";
import { agentBrief, forkOf } from "../../../agent/briefs.ts";
import { visibleRows } from "../../../agent/entries.ts";
import { SECOND, withTimeout } from "../../../core/time.ts";
import { childTools, requirePolicy } from "../../../host/policy.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { checkYield, endYield, queuedResult, resultText, stopAgents } from "../work/agent-results.ts";
import { delegate } from "../work/delegate.ts";
import type { Task } from "../work/tasks.ts";
import { modelNamed } from "./session.ts";

const MAX_BRIEF = 32_000;
const ENDED_LISTED = 10;
/** A result starts a run, which can spawn again. This many runs' worth needs a new message from a person. */
const UNATTENDED_RUNS = 4;

function shown({ number, label, status, spawnedAt }: Task): Agent {
  return { id: number, label, status, spawnedAt };
}

export function agentsOf(session: Session): Agent[] {
  const agents = session.tasks.all().filter((task) => !task.job);
  const hidden = agents.filter((task) => task.status !== "running").slice(0, -ENDED_LISTED);
  return agents.filter((task) => !hidden.includes(task)).map(shown);
}

/** For this session's own model. A label may have been written under outside text. */
export function listAgents(session: Session): Agent[] {
  if (session.tasks.all().some((task) => !task.job && task.tainted)) session.taint();
  return agentsOf(session);
}

export function agentService(session: Session, standing: Admitted, signal: AbortSignal): AgentService {
  const { bot, caller, sender } = standing;
  const { chat, tasks } = session;
  const limits = bot.settings.agents;
  const isOwn = (task: Task): boolean => task.sender.id === sender.id;

  function find(id: number): Task {
    const task = tasks.get(id);
    if (!task || task.job) throw new InputError(`There is no sub-agent ${id} here.`);
    return task;
  }

  function own(id: number): Task {
    const task = find(id);
    if (!isOwn(task)) throw new PermissionDenied(`Sub-agent ${id} is someone else's.`);
    return task;
  }

  function requireRoom(agents: Task[]): void {
    const { run, unattended } = session.state;
    if (agents.filter((task) => task.run === run?.id).length >= limits.perRun)
      throw new InputError(`One run may spawn ${limits.perRun} sub-agents.`);
    if (agents.filter((task) => task.status === "running").length >= limits.perRun)
      throw new InputError(`${limits.perRun} sub-agents are running here already. Wait for one, or stop it.`);
    if ((unattended?.spawned ?? 0) >= UNATTENDED_RUNS * limits.perRun)
      throw new InputError("That is enough sub-agents for one request. Answer with what you have.");
  }

  return {
    async spawn({ task, instructions, context, model, tools, withoutTools, timeoutSeconds }, key) {
      const { state, history } = session;
      if (state.child) throw new PermissionDenied("A sub-agent or a job cannot spawn a sub-agent.");
      if (!hasRole(caller.role, "member")) throw new PermissionDenied("A sub-agent needs the role member.");
      const agents = tasks.all().filter((known) => !known.job);
      const earlier = agents.find((known) => known.key === key);
      if (earlier) return shown(earlier);

      if (task.trim() === "" || task.length + (instructions?.length ?? 0) > MAX_BRIEF)
        throw new InputError(`A task and its instructions have 1 to ${MAX_BRIEF} characters.`);
      if (timeoutSeconds !== undefined && !(timeoutSeconds >= 1 && timeoutSeconds <= limits.timeoutSeconds))
        throw new InputError(`A sub-agent may be given 1 to ${limits.timeoutSeconds} s.`);
      requireRoom(agents);
      const asker = { caller, chat, session: session.id };
      requirePolicy(bot, "canSpawn", { ...asker, task });
      const fork =
        context === "fork" ? forkOf(visibleRows(history.rows(), state.view), state.view.summary) : undefined;
      const brief = {
        kind: "agent" as const,
        key,
        about: bot.redact(task),
        tainted: state.tainted,
        text: bot.redact(agentBrief({ task, instructions, fork }, session.timeZone(bot))),
        tools: childTools(bot, asker, { only: tools, without: withoutTools, strictly: true }),
        namesTools: Boolean(tools?.length),
        model: model ? modelNamed(model, standing) : undefined,
        timeoutSeconds: timeoutSeconds ?? limits.timeoutSeconds,
      };
      return session.commit(() => {
        state.unattended = { ...state.unattended, spawned: (state.unattended?.spawned ?? 0) + 1 };
        return shown(delegate(session, standing, brief));
      });
    },
    list: async () => listAgents(session),
    async wait(id, seconds) {
      if (find(id).status === "running")
        await withTimeout(seconds, signal, () => tasks.endOf(id)).catch(() => signal.throwIfAborted());
      return shown(find(id));
    },
    async takeResult(id, key) {
      const task = own(id);
      const note = queuedResult(session, id);
      if (!task.result || !(note || task.isHeld || task.takenBy === key)) return undefined;
      session.commit(() => {
        if (note) session.inbox.remove(note);
        if (task.result?.tainted) session.taint();
        tasks.save({ ...task, isHeld: undefined, takenBy: key });
      });
      return resultText(id, task.result);
    },
    async yield({ ids, all, seconds }) {
      const { run } = session.state;
      if (!run) throw new InputError("Only a run can yield.");
      const named = ids?.length ? ids.map(own) : tasks.all().filter((task) => !task.job && isOwn(task));
      const numbers = named.filter((task) => task.status === "running").map((task) => task.number);
      const arrived = named.filter((task) => task.isHeld || queuedResult(session, task.number));
      if (numbers.length === 0 || (!all && arrived.length > 0)) {
        session.commit(() => endYield(session, "met"));
        return [];
      }
      session.commit(() => {
        endYield(session, "met");
        // Results that are in already wait with the rest, so that one run gets them all.
        for (const task of arrived) {
          const row = queuedResult(session, task.number);
          if (row) session.inbox.remove(row);
          tasks.save({ ...task, isHeld: true });
        }
        const until = seconds === undefined ? undefined : Date.now() + seconds * SECOND;
        const awaited = [...arrived.map((task) => task.number), ...numbers];
        session.state.yielded = { numbers: awaited, all, until, sender, messageId: run.messageId };
        run.hasYielded = true;
        checkYield(session);
      });
      return numbers;
    },
    async stop(id) {
      const mayStop = (task: Task): boolean => isOwn(task) || caller.role === "owner";
      if (id !== "all" && !mayStop(find(id)))
        throw new PermissionDenied(`Sub-agent ${id} is someone else's.`);
      return session.commit(() =>
        stopAgents(session, (task) => mayStop(task) && (id === "all" || task.number === id)),
      );
    },
  };
}
