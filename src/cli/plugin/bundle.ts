import { realpathSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { parse, type Statement } from "acorn";
import { simple } from "acorn-walk";
import { type BuildOptions, type BuildResult, build } from "esbuild";
import { InputError } from "../../sdk/errors.ts";
import { ownPackages } from "../bundler.ts";
import { PACKAGE_ROOT } from "../project.ts";
import type { Source } from "./source.ts";

const GUEST = join(PACKAGE_ROOT, "src/host/installed");
const SDK = join(PACKAGE_ROOT, "src/sdk");
const ZOD = dirname(fileURLToPath(import.meta.resolve("zod/package.json")));
const ENTRY = "<nahida>";

function optionsFor({ root }: Source, lines: string[]) {
  return {
    stdin: { contents: lines.join("\n"), resolveDir: root, sourcefile: ENTRY },
    absWorkingDir: root,
    write: false,
    metafile: true,
    bundle: true,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    logLevel: "silent",
  } satisfies BuildOptions;
}

/** The plugin with the guest that serves it, on this bot's SDK. It needs no zod of its own either. */
export function isolateOptions(source: Source): BuildOptions {
  const quoted = JSON.stringify;
  const lines = [
    `import ${quoted(join(GUEST, "guest/loops.ts"))};`,
    `import { serve } from ${quoted(join(GUEST, "guest/index.ts"))};`,
    `import plugin from ${quoted(source.entry)};`,
    "export default serve(plugin);",
  ];
  return { ...optionsFor(source, lines), plugins: [ownPackages], nodePaths: [dirname(ZOD)], minify: true };
}

/** An import could otherwise put any file of this machine, such as the bot's secrets, into the plugin. */
function refuseOutsideFiles({ root, packageName }: Source, { metafile }: BuildResult): void {
  const folders = [root, GUEST, SDK, ZOD].map((folder) => realpathSync(folder) + sep);
  for (const [name, input] of Object.entries(metafile?.inputs ?? {})) {
    const path = resolve(root, name);
    if (name.startsWith("(disabled):") || folders.some((folder) => path.startsWith(folder))) continue;
    const isCode = /\.[cm]?[jt]sx?$/.test(path) && !input.with;
    // Code that a folder shares with its neighbours, or a library that is installed further up.
    if (path.includes(`${sep}node_modules${sep}`) || (isCode && !packageName)) continue;
    throw new InputError(`The plugin imports ${path}, which is outside it.`);
  }
}

function textOf(source: Source, result: BuildResult): string {
  refuseOutsideFiles(source, result);
  return result.outputFiles?.[0]?.text ?? "";
}

/** Has each round of every loop call the guest, which ends a loop that spins. */
function boundLoops(code: string): string {
  const insertions: [number, string][] = [];
  const bound = ({ body }: { body: Statement }): void => {
    insertions.push([body.start, "{$nahidaLoop();"], [body.end, "}"]);
  };
  simple(parse(code, { ecmaVersion: "latest", sourceType: "module" }), {
    ...{ ForStatement: bound, ForInStatement: bound, ForOfStatement: bound },
    ...{ WhileStatement: bound, DoWhileStatement: bound },
  });
  insertions.sort(([a], [b]) => a - b);
  const pieces = insertions.map(
    ([at, text], index) => code.slice(insertions[index - 1]?.[0] ?? 0, at) + text,
  );
  return pieces.join("") + code.slice(insertions.at(-1)?.[0] ?? 0);
}

/** What is uploaded, from a build with `isolateOptions`. */
export function isolateCode(source: Source, result: BuildResult): string {
  return boundLoops(textOf(source, result));
}

function unbuildable(cause: Error): never {
  throw new InputError(cause.message, { cause });
}

export async function bundleForIsolate(source: Source): Promise<string> {
  return isolateCode(source, await build(isolateOptions(source)).catch(unbuildable));
}

/** One readable file for nahida.config.ts to import, with all but the SDK and zod in it. */
export async function bundleForConfig(source: Source): Promise<string> {
  const options = optionsFor(source, [`export { default } from ${JSON.stringify(source.entry)};`]);
  const external = [...options.external, "nahida-sdk", "zod"];
  return textOf(source, await build({ ...options, external }).catch(unbuildable));
}
