import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { InputError } from "../../sdk/errors.ts";
import { ID_FORM, SDK_VERSION } from "../../sdk/manifest.ts";
import { PACKAGE_ROOT } from "../project.ts";
import { packSdk, SDK_TARBALL } from "./sdk-package.ts";

const TEMPLATE = join(PACKAGE_ROOT, "src/cli/plugin/template");
/** The id also names the plugin's command. */
const MAX_ID = 32;
/** What a folder may hold and still count as empty. */
const IGNORED = [".git", ".DS_Store"];

const TSCONFIG = {
  compilerOptions: {
    target: "es2023",
    module: "nodenext",
    types: ["node"],
    strict: true,
    noEmit: true,
    allowImportingTsExtensions: true,
    skipLibCheck: true,
  },
};

/** With the versions that this bot was tested with. */
function packageOf(id: string): object {
  const bot = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
  const versions = { ...bot.devDependencies, ...bot.dependencies };
  return {
    name: `nahida-plugin-${id}`,
    version: "0.1.0",
    type: "module",
    exports: "./index.ts",
    scripts: { test: "node --import tsx --test index.test.ts", check: "tsc" },
    allowScripts: { esbuild: true },
    devDependencies: {
      "@types/node": versions["@types/node"],
      "nahida-sdk": `file:vendor/${SDK_TARBALL}`,
      tsx: versions.tsx,
      typescript: versions.typescript,
      zod: versions.zod,
    },
  };
}

function filesOf(id: string): Record<string, string> {
  const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;
  const words: Record<string, string> = {
    "my-plugin": id,
    my_plugin: id.replaceAll("-", "_"),
    "My plugin": id.charAt(0).toUpperCase() + id.slice(1).replaceAll("-", " "),
    'sdk: "*"': `sdk: "^${SDK_VERSION}"`,
  };
  const filled = readdirSync(TEMPLATE).map((name) => [
    name,
    readFileSync(join(TEMPLATE, name), "utf8").replace(
      /my-plugin|my_plugin|My plugin|sdk: "\*"/g,
      (word) => words[word] ?? word,
    ),
  ]);
  return {
    ...Object.fromEntries(filled),
    "package.json": json(packageOf(id)),
    "tsconfig.json": json(TSCONFIG),
    ".gitignore": "node_modules/\n",
  };
}

function isFree(path: string): boolean {
  if (!existsSync(path)) return true;
  return statSync(path).isDirectory() && readdirSync(path).every((name) => IGNORED.includes(name));
}

/** Writes a plugin with a test into a new or empty folder, whose name is its id. It replaces no file. */
export async function scaffoldPlugin(folder: string): Promise<{ id: string; path: string }> {
  const path = resolve(folder);
  const id = basename(path).replace(/^nahida-plugin-/, "");
  if (!ID_FORM.test(id) || id.length > MAX_ID) {
    throw new InputError(`The folder's name, "${id}", cannot be a plugin's id.`, {
      fix: `Use up to ${MAX_ID} lower case letters, digits and -, with a letter first, as in my-plugin.`,
    });
  }
  if (!isFree(path)) throw new InputError(`${path} is in use.`, { fix: "Name a new or an empty folder." });
  const files = filesOf(id);
  await packSdk(join(path, "vendor"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text, { flag: "wx" });
  return { id, path };
}

/** `nahida plugin new <folder>` */
export async function newPlugin(folder: string, { json = false } = {}): Promise<void> {
  const made = await scaffoldPlugin(folder);
  const steps = [
    `Made the plugin ${made.id} in ${made.path}.`,
    "In that folder, run:         npm install && npm test",
    "Then, in your bot's folder:  nahida plugin add <that folder>",
  ];
  console.log(json ? JSON.stringify(made) : steps.join("\n"));
}
