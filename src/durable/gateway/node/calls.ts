import { MINUTE, SECOND, withTimeout } from "../../../core/time.ts";
import { Bodies, type Body } from "../../../protocol/bodies.ts";
import { type Answer, type FailureCode, type Frame, MAX_OPEN_CALLS } from "../../../protocol/frames.ts";
import { type Actor, audit } from "../../audit.ts";
import { logOf, recentBot } from "../../current-bot.ts";
import type { Env } from "../../env.ts";
import { inboundContext } from "../../inbound.ts";
import { CallRecords, type OpenCall } from "./call-records.ts";
import type { Connection } from "./connection.ts";

const CHECK_SECONDS = 15;
const REPORT_AGAIN_AFTER = MINUTE / 4;

export interface Order<Type extends "check" | "call"> {
  frame: Frame<Type>;
  ticket: string;
  by: Actor;
}

export interface CallOrder extends Order<"call"> {
  waitSeconds: number;
  body?: Body;
  report?: OpenCall["report"];
}

/** An error would lose its class on the way to the session, so a failure is a value. `data` is JSON. */
export type Reply =
  | { type: "result"; text: string; data?: string; body?: Body }
  | { type: "failure"; code: string; message: string }
  | { type: "running" };

export function failure(
  code: FailureCode | "offline" | "unpaired",
  message: string,
): Reply & { type: "failure" } {
  return { type: "failure", code, message };
}

export const OFFLINE = failure("offline", "It is offline, so nothing was run.");
const RESTARTED = failure("interrupted", "It was restarted during this call, whose outcome is unknown.");

/** A failure as the model reads it. */
export function failureText(node: string, { message }: { message: string }): string {
  return `Node ${node}: ${message}`;
}

export function summaryOf({ capability, input }: Frame<"check" | "call">): string {
  return `${capability} ${JSON.stringify(input)}`;
}

/**
 * Calls to one node. An open call is stored and is sent again after every reconnect, but only to the process
 * that first got it, which knows its id. So it runs at most once.
 */
export class Calls {
  readonly records: CallRecords;
  readonly bodies: Bodies;
  readonly #name: string;
  readonly #env: Env;
  readonly #storage: DurableObjectStorage;
  readonly #connection: Connection;
  /** Whoever waits keeps the object awake, so these need no storage. */
  readonly #waiting = new Map<string, (reply: Reply) => void>();
  readonly #checks = new Map<string, Frame<"check">>();

  constructor(name: string, env: Env, storage: DurableObjectStorage, connection: Connection) {
    this.#name = name;
    this.#env = env;
    this.#storage = storage;
    this.#connection = connection;
    this.records = new CallRecords(storage.kv);
    this.bodies = new Bodies((frame, bytes) => connection.send(frame, bytes));
  }

  knows(id: string): boolean {
    return this.records.find(id) !== undefined || this.records.ended().some((call) => call.id === id);
  }

  /** A result if the node would run the call. */
  async check({ frame, by }: Order<"check">): Promise<Reply> {
    this.#checks.set(frame.id, frame);
    this.#connection.send(frame);
    const reply = await this.#wait(frame.id, CHECK_SECONDS);
    this.#checks.delete(frame.id);
    if (reply.type === "running") return OFFLINE;
    if (reply.type === "failure") {
      const event = reply.code === "needs_approval" ? "node.held" : "node.refused";
      this.#audit(event, by, { request: summaryOf(frame), authority: frame.authority, reason: reply.code });
    }
    return reply;
  }

  async call({ frame, ticket, by, waitSeconds, body, report }: CallOrder): Promise<Reply> {
    const { id } = frame;
    const open = this.records.find(id);
    const ended = open ? undefined : this.records.ended().find((call) => call.id === id);
    const instance = (open ?? ended)?.instance ?? this.#connection.instance;
    if (!instance) return OFFLINE;
    if (!open && !ended) {
      if (this.records.open().length >= MAX_OPEN_CALLS) {
        return failure("busy", `It has ${MAX_OPEN_CALLS} calls open already.`);
      }
      this.#audit("node.called", by, { call: id, request: summaryOf(frame), authority: frame.authority });
    }
    const call = open ?? { id, ticket, instance, frame, by, startedAt: Date.now(), isRepeat: Boolean(ended) };
    if (!open || report) this.records.save({ ...call, report });
    if (body) this.bodies.offer(id, body);
    const reply = report ? undefined : this.#wait(id, waitSeconds);
    void this.#dispatch({ ...call, report: report ?? open?.report });
    return reply ?? { type: "running" };
  }

  /** A node that is offline gets the cancel when it is back. */
  cancel(by: Actor, id?: string): number {
    const calls = this.records.open().filter((call) => id === undefined || call.id === id);
    for (const call of calls) {
      const cancelled = { ...call, isCancelled: true };
      this.records.save(cancelled);
      this.bodies.withdraw(call.id);
      this.#audit("node.cancelled", by, { call: call.id });
      if (!this.#connection.instance) {
        this.#waiting.get(call.id)?.(
          failure("cancelled", "It is offline, and will end the call when it is back."),
        );
      }
      void this.#dispatch(cancelled);
    }
    return calls.length;
  }

  /** Sends again all that has no answer yet. */
  async resume(): Promise<void> {
    for (const frame of this.#checks.values()) this.#connection.send(frame);
    const dispatched = this.records.open().map((call) => this.#dispatch(call));
    this.bodies.resume();
    await Promise.all(dispatched);
  }

  /** False if nothing waits for it. */
  async answer(answer: Answer): Promise<boolean> {
    const { id } = answer;
    const waiter = this.#waiting.get(id);
    const call = this.records.find(id);
    if (!call && !waiter) return false;
    const reply: Reply =
      answer.type === "failure"
        ? { type: "failure", code: answer.code, message: answer.message }
        : {
            type: "result",
            text: answer.text,
            data: JSON.stringify(answer.data),
            body: call && waiter && answer.hasBody ? this.bodies.open(id) : undefined,
          };
    if (call) await this.#end(call, reply);
    else waiter?.(reply);
    return true;
  }

  /** Ends every call, for a node that will not be back. */
  async abandon(reply: Reply): Promise<void> {
    this.bodies.abort("The node was revoked.");
    for (const waiter of this.#waiting.values()) waiter(reply);
    await Promise.all(this.records.open().map((call) => this.#end(call, reply)));
  }

  async #dispatch(call: OpenCall): Promise<void> {
    const { instance } = this.#connection;
    if (instance && instance !== call.instance) return this.#end(call, RESTARTED);
    // One that is overdue must not start now. If it has ended, the node answers the cancel with its result.
    const isOverdue = Date.now() > call.startedAt + call.frame.timeoutSeconds * SECOND;
    this.#connection.send(call.isCancelled || isOverdue ? { type: "cancel", id: call.id } : call.frame);
  }

  async #wait(id: string, seconds: number): Promise<Reply> {
    const { promise, resolve } = Promise.withResolvers<Reply>();
    // An earlier waiter is a session that has been reset since.
    this.#waiting.get(id)?.({ type: "running" });
    this.#waiting.set(id, resolve);
    const timer = setTimeout(() => resolve({ type: "running" }), seconds * SECOND);
    const reply = await promise;
    clearTimeout(timer);
    if (this.#waiting.get(id) === resolve) this.#waiting.delete(id);
    return reply;
  }

  async #end(call: OpenCall, reply: Reply): Promise<void> {
    const { id, by, report } = call;
    this.bodies.withdraw(id);
    this.#waiting.get(id)?.(reply);
    if (report && !(await this.#report(report, reply))) return;
    // During the report a second answer may have ended it, or another operation may have asked for it.
    const current = this.records.find(id);
    if (!current || current.report?.handle !== report?.handle) return;
    this.records.end(call);
    if (call.isRepeat) return;
    const outcome = reply.type === "failure" ? reply.code : "done";
    this.#audit("node.ended", by, { call: id, outcome, ms: Date.now() - call.startedAt });
  }

  /** If the session cannot be told, the call stays open, and an alarm asks the node for its answer again. */
  async #report({ plugin: id, handle }: NonNullable<OpenCall["report"]>, reply: Reply): Promise<boolean> {
    if (reply.type === "running") return true;
    const text = reply.type === "result" ? reply.text : `Error: ${failureText(this.#name, reply)}`;
    try {
      const bot = await recentBot(this.#env);
      const plugin = bot.pluginSet.all.plugins.find((each) => each.id === id);
      if (!plugin) return true;
      await withTimeout(CHECK_SECONDS, undefined, (signal) =>
        inboundContext(this.#env, bot, plugin, signal).finishOperation(handle, text),
      );
      return true;
    } catch (error) {
      logOf(this.#env).warn("node.unreported", { node: this.#name, error });
      await this.#storage.setAlarm(Date.now() + REPORT_AGAIN_AFTER);
      return false;
    }
  }

  #audit(event: string, by: Actor, detail: Record<string, string | number>): void {
    void audit(this.#env, { event, subject: this.#name, ...by, detail });
  }
}
