import { type Fetch, InputError, type Logger, PermissionDenied, SERVICE_NAMES } from "nahida-sdk";
import * as z from "zod";
import { ellipsize } from "../../core/clip.ts";
import { driverError } from "../../store/database.ts";
import { channelEvent } from "./answers.ts";
import { type Door, failureOf, LOG_LEVELS, type LogLevel } from "./wire.ts";

/** For one call of a handler. */
const MAX_REQUESTS = 1000;
const MAX_LINES = 100;
const MAX_LOG_TEXT = 100_000;
const MAX_TICKET = 4000;
const MAX_STREAMED = 1_000_000;

/** All of a context that an isolate can call, besides `fetch`, `log` and `onText`. The host has guarded each. */
export const REACHABLE = [
  ...SERVICE_NAMES,
  ...["store", "blobs", "send", "askModel", "secret", "defer", "commands", "receive", "finishOperation"],
];

/** Any of the contexts that handlers get. */
export interface HostContext {
  signal: AbortSignal;
  config?: unknown;
  fetch?: Fetch;
  log?: Logger;
  onText?(delta: string): void;
}

export interface LogLine {
  level: LogLevel;
  event: string;
  /** JSON, or whatever else the isolate sent. */
  fields: string;
}

const fetchRequest = z.object({
  id: z.int(),
  url: z.string().max(16_000),
  method: z.string(),
  headers: z.array(z.tuple([z.string(), z.string()])),
  body: z.instanceof(ArrayBuffer).nullable(),
  follow: z.boolean(),
});
const logText = z.string().transform((text) => text.slice(0, MAX_LOG_TEXT));
const logLine = z.tuple([z.enum(LOG_LEVELS), logText, logText]);

/** Arguments that the host would store as they come. */
const ARGUMENTS = new Map<string, z.ZodType<unknown[]>>([
  ["receive", z.tuple([channelEvent])],
  ["finishOperation", z.tuple([z.string(), z.string()])],
  ["defer", z.tuple([z.number(), z.string().max(MAX_TICKET).optional()])],
]);

function parse<Value>(schema: z.ZodType<Value>, given: unknown, method: string): Value {
  const { data, error } = schema.safeParse(given);
  if (error) throw new InputError(`The arguments of ${method} are wrong.\n${z.prettifyError(error)}`);
  return data;
}

/** Follows own properties only, and never those of a function, so that no path leads to the host's own code. */
function callAt(context: object, method: string, args: unknown[]): unknown {
  const [root = "", ...keys] = method.split(".");
  let owner: unknown = context;
  let target: unknown = REACHABLE.includes(root) ? Reflect.get(context, root) : undefined;
  for (const key of keys) {
    owner = target;
    const isOwn = typeof owner === "object" && owner !== null && Object.hasOwn(owner, key);
    target = isOwn ? Reflect.get(Object(owner), key) : undefined;
  }
  if (typeof target !== "function") throw new InputError(`This context has no ${ellipsize(method, 100)}.`);
  const schema = ARGUMENTS.get(method);
  // A clone refuses stubs, through which the plugin could answer a check one way and its use another.
  const data = schema ? parse(schema, args, method) : structuredClone(args);
  if (method === "nodes.callOrDefer") data[1] = Reflect.get(context, "defer");
  return Reflect.apply(target, owner, data);
}

/** Lends a context to an isolate until `close`. Fetches that are under way then end, unless they are `kept`. */
export function openDoor(
  context: HostContext,
  onLine: (line: LogLine) => void,
): { door: Door; close(fetches?: "kept"): void } {
  const closed = Promise.withResolvers<void>();
  const fetches = new Map<number, AbortController>();
  const used = { requests: 0, lines: 0, streamed: 0 };
  let isOpen = true;

  function fetch(given: unknown): Promise<Response> {
    const { id, url, follow, ...init } = parse(fetchRequest, given, "fetch");
    if (!context.fetch || fetches.has(id)) throw new PermissionDenied("It cannot fetch here.");
    const own = new AbortController();
    fetches.set(id, own);
    const signal = AbortSignal.any([own.signal, context.signal]);
    return context.fetch(url, { ...init, signal, redirect: follow ? "follow" : "manual" });
  }

  function log(given: unknown): void {
    const [level, event, fields] = parse(logLine, given, "log");
    if (++used.lines <= MAX_LINES) onLine({ level, event, fields });
  }

  function stream(given: unknown): void {
    const delta = parse(z.string(), given, "onText");
    used.streamed += delta.length + 1;
    if (used.streamed <= MAX_STREAMED) context.onText?.(delta);
  }

  function serve(method: string, args: unknown[]): unknown {
    if (!isOpen) throw new PermissionDenied("The call that this context was made for has ended.");
    if (method === "onText") return stream(args[0]);
    if (method === "log") return log(args);
    if (++used.requests > MAX_REQUESTS)
      throw new InputError(`One call may make ${MAX_REQUESTS} requests of the bot at most.`);
    if (method === "ended") return closed.promise;
    if (method === "abortFetch") return fetches.get(Number(args[0]))?.abort();
    return method === "fetch" ? fetch(args[0]) : callAt(context, method, args);
  }

  return {
    async door(method, args) {
      try {
        return { value: await serve(String(method), args) };
      } catch (error) {
        return { failure: failureOf(driverError(error)) };
      }
    },
    close(kept) {
      isOpen = false;
      closed.resolve();
      if (!kept) for (const one of fetches.values()) one.abort();
    },
  };
}
