import { isMap, LineCounter, parseDocument } from "yaml";
import { readTextFile } from "../node/text-file.ts";
import { explain, SettingsError } from "../sdk/errors.ts";

const MAX_ALIASES = 100;

/** Parses nahida.yaml to JSON text. The Worker fills in `${NAME}` and checks the settings themselves. */
export function readSettingsFile(path: string): string {
  const lineCounter = new LineCounter();
  // The library's own messages quote the line, which may hold a key.
  const document = parseDocument(readTextFile(path) ?? "", { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${path}:${line}:${col}`;
  };

  // A warning, such as for an unknown tag, means that a value was dropped or read as something else.
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw new SettingsError(`${at(fault.pos[0])}: ${fault.message}`);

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
    throw new SettingsError(`${at(document.contents?.range[0] ?? 0)}: expected "key: value" lines.`);
  }
  return json;
}
