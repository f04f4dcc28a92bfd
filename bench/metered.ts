import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Runtime } from "../src/cli/runtime.ts";
import type { Target } from "./chats.ts";
import { FLOOR_BINDINGS } from "./floor-bindings.ts";
import { startInProcess } from "./in-process.ts";
import type { Counts, Order, Row } from "./orders.ts";

const QUIET_MS = 200;
/** An alarm that is due sooner belongs to the turn that set it. */
const ALARM_HORIZON_MS = 30_000;

const sessionOf = (chat: number): string => `telegram:${chat}`;

/** The bot or the floor inside the meter of bench/workers. */
export interface Metered extends Target {
  runtime: Runtime;
  counts(): Promise<Counts>;
  /** Runs SQL in a chat's session or, with no chat, on D1. It is counted like any other. */
  query(chat: number | undefined, sql: string, ...params: (string | number)[]): Promise<Row[]>;
  /** Drops a session from memory, as ten idle seconds would. */
  evict(chat: number): Promise<void>;
  /** Runs a session's alarm handler now, so that a long day need not wait for each alarm. */
  ring(chat: number): Promise<void>;
  /** Waits until these sessions have finished all that follows a reply. */
  settle(chats: number[]): Promise<void>;
}

export async function startMetered(
  stack: AsyncDisposableStack,
  subject: "bot" | "floor",
  variables?: Record<string, string>,
  config?: string,
): Promise<Metered> {
  const { world, url, runtime } = await startInProcess(stack, {
    variables,
    config,
    entry: join(import.meta.dirname, `workers/metered-${subject}.ts`),
    wrangler: subject === "floor" ? FLOOR_BINDINGS : undefined,
  });

  async function order<Answer>(body: Order): Promise<Answer> {
    const response = await fetch(`${url}/bench`, { method: "POST", body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${JSON.stringify(body).slice(0, 200)} failed: ${text}`);
    return JSON.parse(text);
  }
  const counts = (): Promise<Counts> => order({ do: "count" });

  async function alarmIsNear(chat: number): Promise<boolean> {
    const alarm = await order<number | null>({ do: "alarm", session: sessionOf(chat) });
    return alarm !== null && alarm < Date.now() + ALARM_HORIZON_MS;
  }

  return {
    world,
    url,
    runtime,
    counts,
    query: (chat, sql, ...params) =>
      order({ do: "query", sql, params, session: chat ? sessionOf(chat) : undefined }),
    evict: (chat) => order({ do: "evict", session: sessionOf(chat) }),
    ring: (chat) => order({ do: "ring", session: sessionOf(chat) }),
    async settle(chats) {
      for (const deadline = Date.now() + 2 * ALARM_HORIZON_MS; Date.now() < deadline; ) {
        const [before, ...alarms] = await Promise.all([counts(), ...chats.map(alarmIsNear)]);
        await sleep(QUIET_MS);
        if (!alarms.includes(true) && isDeepStrictEqual(before, await counts())) return;
      }
      throw new Error("The sessions are still at work a minute after their replies.");
    },
  };
}
