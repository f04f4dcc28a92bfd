import { MAX_OUTPUT_CHARS } from "./limits.ts";

/**
 * Runs inside QuickJS before the code. It is a function that installs `console`, and returns the function
 * that reports how the code ended. Values become text in there, so that the limits cover that work too.
 */
export const PRELUDE = `(log, succeed, fail) => {
  const MAX = ${MAX_OUTPUT_CHARS};
  // Bound now, so that the code cannot replace it. One character too many tells the host that there was more.
  const slice = Function.prototype.call.bind(String.prototype.slice);
  const clip = (text) => slice(text, 0, MAX + 1);
  // Text crosses to the host as a C string, which ends at a NUL.
  const forHost = (text) => clip(clip(text).replaceAll("\\0", "\\\\0"));

  function list(items, showItem) {
    let text = "";
    for (const item of items) {
      if (text.length > MAX) break;
      text += (text && ", ") + showItem(item);
    }
    return text;
  }

  function show(value, parents) {
    if (typeof value === "string") return parents.length ? JSON.stringify(clip(value)) : clip(value);
    if (typeof value === "function") return "[Function " + value.name + "]";
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Error || value instanceof RegExp) return String(value);
    if (value instanceof Promise) return "[Promise]";
    if (parents.includes(value)) return "[Circular]";
    if (parents.length >= 20) return "[Nested]";
    const inner = (item) => show(item, [...parents, value]);
    const entry = ([key, item]) => inner(key) + ": " + inner(item);
    if (typeof value.toJSON === "function") return show(value.toJSON(), [...parents, value]);
    if (value instanceof Map) return "Map {" + list(value, entry) + "}";
    if (value instanceof Set) return "Set {" + list(value, inner) + "}";
    if (Array.isArray(value) || value.BYTES_PER_ELEMENT) return "[" + list(value, inner) + "]";
    return "{" + list(Object.keys(value), (key) => entry([key, value[key]])) + "}";
  }

  let hasRoom = true;
  const print = (...values) => {
    if (hasRoom) hasRoom = log(forHost(values.map((value) => show(value, [])).join(" ")));
  };
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print, table: print };

  return async (completion, threw) => {
    try {
      if (threw) throw completion;
      const value = await (await completion).value;
      succeed(value === undefined ? "" : forHost(show(value, [])));
    } catch (error) {
      const line = /code\\.js:(\\d+)/.exec(error?.stack)?.[1];
      fail(forHost((error instanceof Error ? "" : "Uncaught ") + show(error, []) + (line ? " (line " + line + ")" : "")));
    }
  };
}`;
