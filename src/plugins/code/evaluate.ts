import { InputError } from "nahida-sdk";
import type { QuickJSContext } from "quickjs-emscripten-core";
import { startEngine } from "./engine.ts";
import { MAX_OUTPUT_CHARS, MEMORY_MB } from "./limits.ts";
import { PRELUDE } from "./prelude.ts";

/** QuickJS's JS_EVAL_FLAG_ASYNC: a script may use `await`, and gives a promise of `{ value }`. */
const ASYNC_SCRIPT = 1 << 7;

interface Ending {
  failed: boolean;
  text: string;
}

const UNSETTLED: Ending = { failed: true, text: "The code waits for a promise that never settles." };

function clip(text: string): string {
  if (text.length <= MAX_OUTPUT_CHARS) return text;
  return `${text.slice(0, MAX_OUTPUT_CHARS).toWellFormed()}\n(Cut at ${MAX_OUTPUT_CHARS} characters.)`;
}

/** `log` returns whether there is room for more. */
function runToEnd(context: QuickJSContext, code: string, log: (line: string) => boolean): Ending {
  let ending: Ending = UNSETTLED;
  const end = (failed: boolean) =>
    context.newFunction("end", (text) => {
      ending = { failed, text: context.getString(text) };
    });
  const print = context.newFunction("log", (line) =>
    log(context.getString(line)) ? context.true : context.false,
  );
  const prelude = context.evalCode(PRELUDE, "prelude.js", { type: "global" }).unwrap();
  const report = context.callFunction(prelude, context.undefined, print, end(false), end(true)).unwrap();

  const result = context.evalCode(code, "code.js", ASYNC_SCRIPT);
  const outcome = result.error ? [result.error, context.true] : [result.value];
  context.callFunction(report, context.undefined, outcome).unwrap();
  context.runtime.executePendingJobs().unwrap();
  return ending;
}

function crash(error: unknown): Ending {
  // Recursion inside a built-in can use up the host's stack before QuickJS notices.
  if (error instanceof RangeError) return { failed: true, text: "InternalError: stack overflow" };
  return { failed: true, text: `The engine failed: ${String(error)}` };
}

/** Runs `code` in a fresh engine. Returns what it logged and its last value, or throws its error with that log. */
export async function evaluate(code: string): Promise<string> {
  const { context, outOfTime, outOfMemory } = await startEngine();
  let output = "";
  let ending: Ending;
  try {
    ending = runToEnd(context, code, (line) => {
      output += `${line}\n`;
      return output.length <= MAX_OUTPUT_CHARS + 1;
    });
  } catch (error) {
    ending = crash(error);
  }

  const logged = output && `Output:\n${clip(output.slice(0, -1))}`;
  const lines = (...parts: (string | false)[]) => parts.filter(Boolean).join("\n");
  if (outOfTime()) throw new InputError(lines("The code ran past its time limit, and was stopped.", logged));
  if (ending.failed && outOfMemory()) {
    const reason = `The code ran out of memory, which is limited to ${MEMORY_MB} MB.`;
    throw new InputError(lines(reason, ending !== UNSETTLED && clip(ending.text), logged));
  }
  if (ending.failed) throw new InputError(lines(clip(ending.text), logged));
  return (
    lines(logged, ending.text && `Result: ${clip(ending.text)}`) ||
    "The code ended with no output and no value."
  );
}
