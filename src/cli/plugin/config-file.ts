import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { basename, dirname, join, relative } from "node:path";
import { type ArrayExpression, type Program, parse } from "acorn";
import { simple } from "acorn-walk";
import { readTextFile } from "../../node/text-file.ts";
import { InputError } from "../../sdk/errors.ts";
import { buildOnce } from "../build.ts";
import type { Project } from "../project.ts";
import { bundleForConfig } from "./bundle.ts";
import type { Source } from "./source.ts";

/** Types become spaces, so every position is that in `text`. */
function syntaxOf(text: string): Program | undefined {
  try {
    return parse(stripTypeScriptTypes(text), { ecmaVersion: "latest", sourceType: "module" });
  } catch {
    return undefined;
  }
}

function pluginLists(program: Program): ArrayExpression[] {
  const lists: ArrayExpression[] = [];
  simple(program, {
    Property({ key, value }) {
      const name = key.type === "Identifier" ? key.name : Object(key).value;
      if (name === "plugins" && value.type === "ArrayExpression") lists.push(value);
    },
  });
  return lists;
}

function freeName(text: string, stem: string): string {
  const name = `${stem.replace(/^[^a-z]+|[^a-z\d]+$/gi, "").replace(/[^a-z\d]+(.)/gi, (_, next) => next.toUpperCase()) || "my"}Plugin`;
  let free = name;
  for (let count = 2; text.includes(free); count++) free = name + count;
  return free;
}

/** The text of a nahida.config.ts with one more plugin. It goes last, so that it takes no name from another. */
export function withPlugin(text: string, stem: string, specifier: string): string {
  const program = syntaxOf(text);
  const imports = program?.body.filter((statement) => statement.type === "ImportDeclaration") ?? [];
  if (imports.some(({ source }) => source.value === specifier)) return text;
  const name = freeName(text, stem);
  const line = `import ${name} from ${JSON.stringify(specifier)};`;
  const [list, another] = program ? pluginLists(program) : [];
  const importsEnd = imports.findLast(({ end }) => end < (list?.start ?? 0))?.end;
  if (!list || another || importsEnd === undefined)
    throw new InputError("nahida.config.ts has no one list `plugins: [...]` to add it to.", {
      fix: `Add ${name} to its plugins yourself, after: ${line}`,
    });
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const last = list.elements.at(-1);
  const indent = last && /\n([ \t]*)$/.exec(text.slice(0, last.start))?.[1];
  const entry = last ? `,${typeof indent === "string" ? newline + indent : " "}${name}` : name;
  const at = last?.end ?? list.start + 1;
  return text.slice(0, importsEnd) + newline + line + text.slice(importsEnd, at) + entry + text.slice(at);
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
  const changed = withPlugin(text, stem, /^(\.\.\/|[a-z]:)/i.test(path) ? path : `./${path}`);
  const earlierCopy = packageName && readTextFile(file);
  if (packageName) {
    const code = await bundleForConfig(source);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, code);
  }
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
