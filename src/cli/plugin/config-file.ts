import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { tokenizer } from "acorn";
import { readTextFile } from "../../node/text-file.ts";
import { InputError } from "../../sdk/errors.ts";
import { buildOnce } from "../build.ts";
import type { Project } from "../project.ts";
import { bundleForConfig } from "./bundle.ts";
import type { Source } from "./source.ts";

interface Word {
  text: string;
  start: number;
  end: number;
}

/** Tokens, not a syntax tree: TypeScript has the same ones as JavaScript. */
function wordsOf(text: string): Word[] {
  try {
    const tokens = tokenizer(text, { ecmaVersion: "latest", sourceType: "module" });
    return Array.from(tokens, ({ start, end }) => ({ text: text.slice(start, end), start, end }));
  } catch {
    return [];
  }
}

/** From the `[` of the one list of plugins, up to but without its `]`. */
function listIn(words: Word[]): Word[] {
  const [open, another] = [...words.keys()].filter(
    (at) =>
      words[at]?.text === "[" &&
      words[at - 1]?.text === ":" &&
      /^["']?plugins["']?$/.test(words[at - 2]?.text ?? ""),
  );
  if (open === undefined || another !== undefined) return [];
  let depth = 0;
  const length = words.slice(open).findIndex(({ text }) => {
    depth += Number(text === "[") - Number(text === "]");
    return depth === 0;
  });
  return words.slice(open, open + length);
}

function freeName(text: string, stem: string): string {
  const name = `${stem.replace(/^[^a-z]+|[^a-z\d]+$/gi, "").replace(/[^a-z\d]+(.)/gi, (_, next) => next.toUpperCase()) || "my"}Plugin`;
  let free = name;
  for (let count = 2; text.includes(free); count++) free = name + count;
  return free;
}

/** The text of a nahida.config.ts with one more plugin. It goes last, so that it takes no name from another. */
export function withPlugin(text: string, stem: string, specifier: string): string {
  const words = wordsOf(text);
  const imports = words.flatMap((word, at) =>
    words[at - 1]?.text === "from" ? [{ word, next: words[at + 1] }] : [],
  );
  if (imports.some(({ word }) => word.text.slice(1, -1) === specifier)) return text;
  const name = freeName(text, stem);
  const line = `import ${name} from ${JSON.stringify(specifier)};`;
  const list = listIn(words);
  const [open, first] = list;
  const last = list.findLast((word) => word.text !== ",");
  const lastImport = imports.findLast(({ word }) => word.end < (open?.start ?? 0));
  if (!last || !lastImport)
    throw new InputError("nahida.config.ts has no one list `plugins: [...]` to add it to.", {
      fix: `Add ${name} to its plugins yourself, after: ${line}`,
    });
  const importsEnd = (lastImport.next?.text === ";" ? lastImport.next : lastImport.word).end;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const gap = /\r?\n[ \t]*$/.exec(text.slice(0, first?.start))?.[0] ?? " ";
  const entry = first ? `,${gap}${name}` : name;
  return (
    text.slice(0, importsEnd) +
    newline +
    line +
    text.slice(importsEnd, last.end) +
    entry +
    text.slice(last.end)
  );
}

/** Adds a folder as it is, and a package as a copy under `plugins/`. If the bot then fails to build, nothing changes. */
export async function addToConfig(
  project: Project,
  source: Source,
): Promise<{ config: string; file: string }> {
  const { config } = project;
  const { packageName } = source;
  const stem = (packageName?.replace("@", "").replace(/[^\w-]/g, "-") ?? basename(source.root)).replace(
    "nahida-plugin-",
    "",
  );
  const file = packageName ? join(dirname(config), "plugins", `${stem}.js`) : source.entry;
  const path = relative(dirname(config), file).replaceAll("\\", "/");
  const text = readFileSync(config, "utf8");
  const earlierCopy = packageName && readTextFile(file);
  if (packageName) {
    const code = await bundleForConfig(source);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, code);
  }
  const changed = withPlugin(text, stem, /^(\.\.\/|[a-z]:)/i.test(path) ? path : `./${path}`);
  try {
    writeFileSync(config, changed);
    await buildOnce(project);
  } catch (error) {
    writeFileSync(config, text);
    if (earlierCopy) writeFileSync(file, earlierCopy);
    else if (packageName) rmSync(file);
    throw error;
  }
  return { config, file };
}
