import {
  InputError,
  type NodeCall,
  type NodeRequest,
  type NodeResult,
  type NodeService,
  PermissionDenied,
  type Plugin,
  type Sender,
} from "nahida-sdk";
import { backoff, SECOND, sleep, untilAborted } from "../../../core/time.ts";
import type { Authority } from "../../../protocol/frames.ts";
import { listNodeNames } from "../../../store/nodes.ts";
import type { Actor } from "../../audit.ts";
import { errorOf, resultOf, sendable } from "../../gateway/node/caller.ts";
import type { CallOrder, Reply } from "../../gateway/node/calls.ts";
import { type GatewayStub, gatewayOf, nameOf } from "../../gateway/node/directory.ts";
import type { Session } from "../session.ts";
import type { State } from "../storage/state.ts";

const TRIES = 4;
const CALLS_REMEMBERED = 50;
/** Past a call's own timeout, how long a node that has lost its connection is waited for. */
const CALL_GRACE_SECONDS = 15;
const OPERATION_GRACE_SECONDS = 600;

export interface Caller {
  plugin: Plugin;
  signal: AbortSignal;
  by: Actor;
  sender: Sender;
  authority(): Authority;
}

async function digest(...parts: unknown[]): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(parts)));
  return new Uint8Array(hash, 0, 10).toHex();
}

/** A node's gateway. One stub keeps a cancel behind its call, and a new one is taken after a reset. */
class Line {
  readonly #open: () => GatewayStub;
  #stub: GatewayStub;

  constructor(open: () => GatewayStub) {
    this.#open = open;
    this.#stub = open();
  }

  async ask<Result>(work: (gateway: GatewayStub) => Promise<Result>, tries = TRIES): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await work(this.#stub);
      } catch (error) {
        this.#stub = this.#open();
        if (attempt >= tries || !(error instanceof Error && "retryable" in error && error.retryable))
          throw error;
        await sleep(backoff(attempt, 100, SECOND));
      }
    }
  }
}

export function nodeCalls(
  session: Session,
  { plugin, signal, by, sender, authority }: Caller,
): Pick<NodeService, "needsApproval" | "call" | "callOrDefer"> {
  const { env } = session;
  const chosen = new Map<string, { node: string; isAlone: boolean }>();

  /** The same for the same request in the same step, across resets. */
  function ticketOf({ capability, input }: NodeRequest): Promise<string> {
    const { run } = session.state;
    return digest(session.id, run?.id ?? crypto.randomUUID(), run?.steps, capability, input);
  }

  /** `isAlone` if no other node could be chosen later. */
  async function choose(capability: string, ticket: string): Promise<{ node: string; isAlone: boolean }> {
    const names = await listNodeNames(await session.database());
    const [first] = names;
    if (!first) throw new InputError("No node is paired. An owner can pair one with /nodes pair.");
    if (names.length === 1) return { node: first, isAlone: true };
    const nodes = await Promise.all(names.map((name) => gatewayOf(env, name).describeNode(ticket)));
    const able = nodes.filter(
      (node) => node?.info.state === "online" && node.info.capabilities.includes(capability),
    );
    const only = nodes.find((node) => node?.holds) ?? (able.length === 1 ? able[0] : undefined);
    if (only) return { node: only.info.name, isAlone: false };
    if (able.length === 0) throw new InputError(`No node that offers ${capability} is online.`);
    const listed = authority() === "shared" ? "" : `: ${able.map((node) => node?.info.name).join(", ")}`;
    throw new InputError(`Several nodes are online, so name one${listed}.`);
  }

  async function target(request: NodeRequest): Promise<{ node: string; isFixed: boolean; ticket: string }> {
    if (session.state.child && !session.state.child.namesTools)
      throw new PermissionDenied(
        "A sub-agent or a job reaches a node only with a tool that was named for it.",
      );
    const ticket = await ticketOf(request);
    if (request.node !== undefined) return { node: nameOf(request.node), isFixed: true, ticket };
    const choice = chosen.get(ticket) ?? (await choose(request.capability, ticket));
    chosen.set(ticket, choice);
    return { node: choice.node, isFixed: choice.isAlone, ticket };
  }

  // Another node could be the one online by the time that an owner has read the call.
  const unnamed = (node: string): InputError =>
    new InputError(`An owner must see where this runs. Call again with the node named, such as "${node}".`);

  /** Makes the call, and cancels it if the signal aborts or `finish` throws. */
  async function place(
    call: NodeCall,
    waitSeconds: number,
    finish: (resend: (report: CallOrder["report"]) => Promise<Reply>, id: string) => Promise<Reply>,
  ): Promise<NodeResult> {
    const { capability, input, timeoutSeconds, body } = call;
    const { node, isFixed, ticket } = await target(call);
    if (!isFixed && authority() === "approved") throw unnamed(node);
    const id = await digest(session.id, plugin.id, call.id);
    const hasBody = body ? true : undefined;
    const frame = sendable({
      type: "call",
      id,
      capability,
      input,
      authority: authority(),
      timeoutSeconds,
      hasBody,
    });
    const line = new Line(() => gatewayOf(env, node));
    const send = (report?: CallOrder["report"]): Promise<Reply> =>
      untilAborted(
        line.ask<Reply>(
          (gateway) => {
            signal.throwIfAborted();
            return gateway.callNode({ frame, ticket, by, waitSeconds, body, report });
          },
          // A body can be read once only.
          body ? 1 : TRIES,
        ),
        signal,
      );
    const cancel = (): Promise<unknown> =>
      line
        .ask((gateway) => gateway.cancelNode(by, id))
        .catch((error: unknown) => session.log.warn("node.uncancelled", { node, error }));

    signal.throwIfAborted();
    const others = (): NonNullable<State["nodeCalls"]> =>
      session.state.nodeCalls?.filter((open) => open.id !== id) ?? [];
    // Stored, so that /stop finds it after a reset, and while it runs in the background.
    session.store.commit(() => {
      session.state.nodeCalls = [...others(), { node, id, sender }].slice(-CALLS_REMEMBERED);
    });
    session.taint("node");
    let reply: Reply;
    try {
      reply = await send();
      if (reply.type === "running") reply = await finish(send, id);
      else session.state.nodeCalls = others();
    } catch (error) {
      await session.watchdog.hold("nodes", cancel());
      throw error;
    }
    if (reply.type === "running") await cancel();
    return resultOf(node, reply);
  }

  return {
    async needsApproval(request) {
      const { capability, input } = request;
      const { node, isFixed, ticket } = await target(request);
      const frame = sendable({
        type: "check",
        id: crypto.randomUUID(),
        capability,
        input,
        authority: authority(),
      });
      const line = new Line(() => gatewayOf(env, node));
      const reply = await line.ask<Reply>((gateway) => gateway.checkNode({ frame, ticket, by }));
      if (reply.type === "result") return false;
      if (reply.type === "running" || reply.code !== "needs_approval") throw errorOf(node, reply);
      if (!isFixed) throw unnamed(node);
      return true;
    },
    call: (call) => place(call, call.timeoutSeconds + CALL_GRACE_SECONDS, async () => ({ type: "running" })),
    callOrDefer: (call, waitSeconds, defer) =>
      place(call, waitSeconds, async (resend, id) => {
        const handle = await defer(call.timeoutSeconds + OPERATION_GRACE_SECONDS);
        const reply = await resend({ plugin: plugin.id, handle });
        if (reply.type !== "running") return reply;
        return { type: "result", text: `It is still running, as the node's call ${id}.` };
      }),
  };
}
