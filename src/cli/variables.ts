import { parse } from "dotenv";
import { readTextFile } from "../node/text-file.ts";
import { SettingsError } from "../sdk/errors.ts";

export type Variables = Record<string, string>;

export function isBotVariable(name: string): boolean {
  return /^(NAHIDA|TELEGRAM|MILKY|ONEBOT)_|_(API_KEY|BASE_URL)$/.test(name);
}

/** Blank means unset, so that an empty line of the example file or of a service unit hides nothing. */
function nonBlank(entries: [string, string | undefined][]): Variables {
  return Object.fromEntries(
    entries.flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : [])),
  );
}

/** What the parser would skip or misread without a word. */
function faultOf(line: string): string | undefined {
  if (/^\s*(#|$)/.test(line)) return undefined;
  const [value] = Object.values(parse(line));
  if (value === undefined) return "expected NAME=value.";
  if (/^[“”‘’]/.test(value)) return "the value is in curly quotes. Use straight ones, or none.";
  if (/^[^="'`#]+=\s*(["'`])(?!.*\1)/.test(line)) return "the quote is not closed on this line.";
  if (/^[^"'`#]*[^\s"'`#]#/.test(line)) return "a # would cut the value short. Put the value in quotes.";
  return undefined;
}

/** Reads `NAME=value` lines with the parser that wrangler uses. An error never quotes a value. */
export function readVariablesFile(path: string): Variables {
  const lines = readTextFile(path)?.split("\n") ?? [];
  for (const [index, line] of lines.entries()) {
    const fault = faultOf(line);
    if (fault) throw new SettingsError(`${path}:${index + 1}: ${fault}`);
  }
  return nonBlank(lines.flatMap((line) => Object.entries(parse(line))));
}

/**
 * The process environment over the variables file. Only what the bot can use is taken from the environment:
 * a shell holds other credentials, and every plugin could read them.
 */
export function givenVariables(variablesFile: string, named: string[] = []): Variables {
  const file = readVariablesFile(variablesFile);
  const usable = (name: string): boolean => isBotVariable(name) || name in file || named.includes(name);
  return { ...file, ...nonBlank(Object.entries(process.env).filter(([name]) => usable(name))) };
}
