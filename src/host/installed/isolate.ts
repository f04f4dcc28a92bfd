import { explain, PluginError } from "nahida-sdk";
import * as z from "zod";
import { untilAborted } from "../../core/time.ts";
import { failure } from "./answers.ts";
import { type HostContext, type LogLine, openDoor, REACHABLE } from "./door.ts";
import { errorOf, type Guest } from "./wire.ts";

const MAX_RESULT = 5_000_000;

/** The plain values that a context can have. */
const VALUES = [
  "config",
  "caller",
  "chat",
  "language",
  "timeZone",
  "callId",
  "prefix",
  "repliedTo",
  "connection",
];

/** How one release of a plugin is reached. */
export interface Isolate extends Guest {
  /** Gets each line that it logs, and each failure. `context` is that of the call. */
  onLine(line: LogLine, context: HostContext): void;
}

const outcome = z.union([
  z.object({ failure }),
  z.object({
    value: z.union([z.string().max(MAX_RESULT), z.instanceof(Response), z.undefined()]),
  }),
]);

/** For a handler whose result nobody reads. */
export const NOTHING = z.void();

function resultOf<Result>(given: unknown, schema: z.ZodType<Result>): Result {
  const said = outcome.safeParse(given).data;
  if (!said) throw new PluginError(`The plugin's answer is malformed, or has over ${MAX_RESULT} characters.`);
  if ("failure" in said) throw errorOf(said.failure);
  const { data, error } = schema.safeParse(
    typeof said.value === "string" ? JSON.parse(said.value) : said.value,
  );
  if (error) throw new PluginError(`The plugin's answer is wrong. ${z.prettifyError(error).slice(0, 1000)}`);
  return data;
}

/** Runs a handler in the isolate, with `context` lent to it until it ends or the context's signal aborts. */
export async function invoke<Result>(
  isolate: Isolate,
  { handler, args, context }: { handler: string; args: unknown[]; context: HostContext },
  schema: z.ZodType<Result>,
): Promise<Result> {
  context.signal.throwIfAborted();
  const { door, close } = openDoor(context, (line) => isolate.onLine(line, context));
  const present = (names: string[]): string[] => names.filter((name) => name in context);
  let result: Result | undefined;
  try {
    const answer = isolate.invoke({
      ...{ handler, args, door, reach: present(REACHABLE), wantsResult: !Object.is(schema, NOTHING) },
      values: Object.fromEntries(present(VALUES).map((name) => [name, Reflect.get(context, name)])),
    });
    result = resultOf(await untilAborted(answer, context.signal), schema);
    return result;
  } catch (error) {
    const fields = JSON.stringify({ handler, error: explain(error) });
    // The host logs the failure itself, with all that it knows of the call.
    isolate.onLine({ level: "error", event: "failed", fields }, { signal: context.signal });
    throw error;
  } finally {
    // A download is still being read.
    close(result instanceof Response ? "kept" : undefined);
  }
}
