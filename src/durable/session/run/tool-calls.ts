import {
  explain,
  hasRole,
  InputError,
  NahidaError,
  TimeoutError,
  type Tool,
  type ToolCall,
} from "nahida-sdk";
import type { OpenCall } from "../../../agent/entries.ts";
import { defuse } from "../../../agent/framing.ts";
import { DAY, SECOND, withTimeout } from "../../../core/time.ts";
import { toolboxFor } from "../../../host/policy.ts";
import { estimated } from "../../../host/provider-calls.ts";
import type { CheckedCall } from "../../../host/toolbox.ts";
import { driverError } from "../../../store/database.ts";
import { forHistory } from "../media/archive.ts";
import { CapReached } from "../models/ledger.ts";
import { callContext, watchCall } from "../services/call-context.ts";
import { requestApproval } from "./approvals.ts";
import type { LiveRun } from "./live-run.ts";
import { nextPoll } from "./operations.ts";

const INTERRUPTED =
  "Interrupted, outcome unknown: the bot was restarted while this call ran. Check before repeating it.";
const LONGEST_WAIT = 30 * DAY;

export interface ToolResult {
  text: string;
  isError: boolean;
  /** To be done in the commit that stores the result. */
  alongside?: () => void;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** Calls a tool that has passed the checks, unless it has to wait for an owner. */
async function invoke(
  run: LiveRun,
  call: CheckedCall,
  index: number,
  isApproved: boolean,
): Promise<ToolResult> {
  const { session, standing } = run;
  const { plugin, item: tool, input } = call;
  const { tools } = standing.bot.settings;
  const { sender, messageId } = run.state;
  const callId = `${run.id}-${run.state.steps}-${index}`;
  let deferred: string | undefined;

  async function defer(seconds: number, ticket?: string): Promise<string> {
    if (!(seconds > 0 && seconds * SECOND <= LONGEST_WAIT))
      throw new InputError("A call may wait 30 days at most.");
    // A call that is made again after a reset keeps its operation.
    deferred ??= session.operations.all().find(({ operation }) => operation.callId === callId)?.code;
    const code = deferred ?? session.operations.newCode();
    const deadline = Date.now() + seconds * SECOND;
    const origin = { sender, messageId, tool: tool.name, callId };
    const open = (): void =>
      ticket !== undefined && tool.polling
        ? session.operations.add(code, nextPoll(tool.polling, deadline), {
            ...origin,
            waitsFor: "poll",
            ticket,
            deadline,
          })
        : session.operations.add(code, deadline, { ...origin, waitsFor: "plugin", plugin: plugin.id });
    if (!deferred) run.commit(open);
    deferred = code;
    return `${session.id}#${code}`;
  }

  return withTimeout(tool.timeoutSeconds ?? tools.timeoutSeconds, run.signal, async (signal) => {
    const context = callContext(session, plugin, standing, { signal, isApproved });
    if (
      !isApproved &&
      ((await tool.needsApproval?.(input, context)) || tools.requireApproval.includes(tool.name))
    ) {
      const { code, open } = await requestApproval(session, standing, call, messageId);
      return {
        text: `Pending as ${code}: an owner has been asked to approve this call.`,
        isError: false,
        alongside: open,
      };
    }
    const tokens = (await tool.charge?.(context.config, input)) ?? 0;
    signal.throwIfAborted();
    const cap = tokens > 0 && session.ledger.reachedCap(standing);
    if (cap) throw new CapReached(cap);
    run.commit(() => {
      if (tokens > 0)
        session.ledger.charge(standing.caller, { spec: tool.name }, "tool", estimated(tokens, ""));
      if (!tool.retrySafe) run.state.started.push(index);
    });
    try {
      const text = textOf(await tool.run(input, { ...context, callId, defer }));
      if (deferred) return { text: `Pending as ${deferred}. ${text}`.trim(), isError: false };
      return { text: text || "Done.", isError: false, alongside: () => session.operations.dropOf(callId) };
    } catch (error) {
      const code = deferred;
      if (code) session.commit(() => session.operations.drop(code));
      throw error;
    }
  });
}

function failure(run: LiveRun, tool: string, thrown: unknown): ToolResult {
  run.signal.throwIfAborted();
  const error = driverError(thrown);
  run.log[error instanceof NahidaError ? "info" : "warn"]("tool.failed", { tool, error });
  const text =
    error instanceof TimeoutError
      ? `Timed out, outcome unknown. ${error.message}`
      : `Error: ${explain(error)}`;
  return { text, isError: true };
}

/** The result of `work`, or its failure, as the history will hold it. */
async function recorded(
  run: LiveRun,
  { name: tool, untrusted }: Tool,
  work: () => Promise<ToolResult>,
): Promise<ToolResult> {
  const { session, standing } = run;
  const startedAt = Date.now();
  const result = await work().catch((error: unknown) => failure(run, tool, error));
  const text = await forHistory(session, standing.bot, defuse(result.text));
  // An error can quote outside text too.
  session.taint(untrusted ?? false);
  const ms = Date.now() - startedAt;
  session.emit(standing.bot, "tool.finished", {
    chat: session.chat,
    run: run.id,
    tool,
    ok: !result.isError,
    ms,
  });
  return { ...result, text };
}

/** What the call comes to at once, or how to make it and the queue that it has to keep to. */
function prepare(
  run: LiveRun,
  { name, arguments: text }: Omit<ToolCall, "id">,
  index: number,
  isApproved: boolean,
): { queue?: string; make(): Promise<ToolResult> } {
  const { session, standing } = run;
  const settled = (result: ToolResult) => ({ make: async (): Promise<ToolResult> => result });
  if (run.state.started.includes(index)) return settled({ text: INTERRUPTED, isError: true });
  try {
    const call = toolboxFor(standing.bot, session.chat.channel, session.state.child?.tools).check(
      name,
      text,
      standing.caller.role,
    );
    if (typeof call === "string") return settled({ text: call, isError: false });
    const make = (): Promise<ToolResult> => invoke(run, call, index, isApproved);
    return {
      queue: call.item.queue,
      make: () => recorded(run, call.item, () => watchCall(session, standing, call, make, run.signal)),
    };
  } catch (error) {
    return settled(failure(run, name, error));
  }
}

/** Runs a step's calls side by side, except those that share a queue, and commits each result as it comes. */
export async function callTools(run: LiveRun, calls: OpenCall[]): Promise<void> {
  const queues = new Map<string | number, Promise<void>>();
  for (const { index, call } of calls) {
    const { queue = index, make } = prepare(run, call, index, false);
    const turn = (queues.get(queue) ?? Promise.resolve()).then(async () => {
      const { alongside, ...result } = await make();
      run.append({ type: "result", call: index, ...result }, alongside);
    });
    queues.set(queue, turn);
  }
  await Promise.all(queues.values());
}

/** Runs the call that an owner approved, with the rights that its caller has now. */
export function callApproved(run: LiveRun, name: string, text: string): Promise<ToolResult> {
  return prepare(run, { name, arguments: text }, 0, true).make();
}

/** Fetches the result of work that a poll has found to be over. */
export async function collectPolled(run: LiveRun, name: string, ticket: string): Promise<ToolResult> {
  const { session, standing } = run;
  const { bot, caller } = standing;
  const owned = bot.tools.get(name);
  const polling = owned?.item.polling;
  if (!polling || !hasRole(caller.role, owned.item.role ?? "owner"))
    return { text: `Error: ${name} can no longer be used here.`, isError: true };
  if (run.state.started.length > 0) return { text: INTERRUPTED, isError: true };
  const { plugin, item: tool } = owned;
  return recorded(run, tool, () =>
    withTimeout(tool.timeoutSeconds ?? bot.settings.tools.timeoutSeconds, run.signal, async (signal) => {
      // Saves the run, so that resets are counted.
      run.commit(() => undefined);
      const beforeSending = (): void => run.commit((state) => state.started.push(0));
      const context = callContext(session, plugin, standing, { signal, isApproved: false, beforeSending });
      return { text: textOf(await polling.collect(ticket, context)) || "Done.", isError: false };
    }),
  );
}
