import { isMap, LineCounter, parseDocument } from "yaml";
import { readTextFile } from "../node/text-file.ts";
import { explain, SettingsError } from "../sdk/errors.ts";

const MAX_ALIASES = 100;

/** What an input method or a paste from a page leaves, which looks right and which the parser does not name. */
const LOOKALIKES: [RegExp, string][] = [
  [/^ *[\w.-]+：/m, "Use a plain colon and a space after a key, not the full-width ："],
  [
    /^ *([\w.-]+:|-)?[\u00a0\u3000]/m,
    "A no-break or full-width space stands for a plain one. Type it again.",
  ],
  [/^```/m, "Remove the ``` lines."],
];

/** Parses nahida.yaml to JSON text. The Worker fills in `${NAME}` and checks the settings themselves. */
export function readSettingsFile(path: string): string {
  const text = readTextFile(path) ?? "";
  const fix = LOOKALIKES.find(([pattern]) => pattern.test(text))?.[1];
  const lineCounter = new LineCounter();
  // The library's own messages quote the line, which may hold a key.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${path}:${line}:${col}`;
  };

  // A warning, such as for an unknown tag, means that a value was dropped or read as something else.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw new SettingsError(`${at(fault.pos[0])}: ${fault.message}${fix ? "." : ""}`, { fix });

  let json: string;
  try {
    json = JSON.stringify(document.toJS({ maxAliasCount: MAX_ALIASES }) ?? {});
  } catch (cause) {
    throw new SettingsError(`${path}: ${explain(cause).split("\n")[0]}.`, {
      fix: `An alias needs an earlier anchor outside itself, and an anchor may be used ${MAX_ALIASES} times.`,
      cause,
    });
  }
  if (json !== "{}" && !isMap(document.contents)) {
    throw new SettingsError(`${at(document.contents?.range[0] ?? 0)}: expected "key: value" lines.`, { fix });
  }
  return json;
}
