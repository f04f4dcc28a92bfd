import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, resolve } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { NahidaError } from "../sdk/errors.ts";
import { PACKAGE_ROOT, VERSION } from "./project.ts";
import { readSettingsFile } from "./settings-file.ts";

const PROJECT_MODULE = "nahida:project";
const NODE_MODULE = "nahida:node";

export interface Sources {
  entry: string;
  config: string;
  settingsFile?: string;
  readable?: boolean;
}

export interface Compiled {
  /** Source text by file name. */
  modules: Record<string, string>;
  /** WebAssembly modules by file name. */
  wasm: Record<string, Uint8Array>;
  settings: string;
  variables: string[];
  /** Every file that was read. */
  inputs: string[];
}

function projectModule(config: string, settings: string): Plugin {
  const contents = [
    `import config from ${JSON.stringify(config)};`,
    "export const plugins = config.plugins;",
    // As a literal, a `__proto__` key would set the prototype instead of being refused by the schema.
    `export const settingsFile = JSON.parse(${JSON.stringify(settings)});`,
    `export const version = ${JSON.stringify(VERSION)};`,
  ].join("\n");
  return {
    name: PROJECT_MODULE,
    setup(esbuild) {
      esbuild.onResolve({ filter: /^nahida:project$/ }, () => ({ namespace: "nahida", path: "project" }));
      esbuild.onLoad({ filter: /^project$/, namespace: "nahida" }, () => ({
        contents,
        resolveDir: PACKAGE_ROOT,
      }));
    },
  };
}

/** Neither package has to be installed in the bot's folder, and a plugin's own copy of the SDK is not used. */
export const ownPackages: Plugin = {
  name: "own-packages",
  setup(esbuild) {
    esbuild.onResolve({ filter: /^nahida-(sdk|bot)(\/|$)/ }, ({ path }) => {
      // A package may import itself by name.
      const manifest = join(PACKAGE_ROOT, path.startsWith("nahida-sdk") ? "src/sdk" : ".", "package.json");
      return { path: createRequire(manifest).resolve(path) };
    });
  },
};

/** Anyone can download the node, so it takes nothing else from package.json. */
const versionOnly: Plugin = {
  name: "version-only",
  setup(esbuild) {
    esbuild.onLoad({ filter: /package\.json$/ }, ({ path }) =>
      path === resolve(PACKAGE_ROOT, "package.json")
        ? { contents: JSON.stringify({ version: VERSION }), loader: "json" }
        : undefined,
    );
  },
};

/** Bundles the node, adds the files that it read to `inputs`, and gives the Worker the result as a string. */
function nodeModule(inputs: string[]): Plugin {
  async function contents(): Promise<string> {
    const { outputFiles, metafile } = await build({
      absWorkingDir: PACKAGE_ROOT,
      entryPoints: ["src/node/main.ts"],
      write: false,
      metafile: true,
      bundle: true,
      minify: true,
      format: "esm",
      platform: "node",
      target: "node20",
      // The first two are optional add-ons of ws. The last is large, and is installed by those who want it.
      external: ["bufferutil", "utf-8-validate", "playwright-core"],
      banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
      plugins: [versionOnly, ownPackages],
      logLevel: "silent",
    });
    inputs.push(...Object.keys(metafile.inputs));
    return `export const source = ${JSON.stringify(outputFiles[0]?.text)};`;
  }
  return {
    name: NODE_MODULE,
    setup(esbuild) {
      esbuild.onResolve({ filter: /^nahida:node$/ }, () => ({ namespace: "nahida", path: "node" }));
      esbuild.onLoad({ filter: /^node$/, namespace: "nahida" }, async () => ({ contents: await contents() }));
    },
  };
}

/**
 * The variables that nahida.yaml refers to, and those that a plugin spells out in quotes, as it does in `env`
 * and in a webhook's `auth`. The source is searched because a plugin may not be able to run under Node.
 */
function namedVariables(settings: string, metafile: Metafile): string[] {
  const pluginSources = Object.entries(metafile.inputs)
    .filter(([, { imports }]) => imports.some(({ original }) => original === "nahida-sdk"))
    .map(([path]) => readFileSync(resolve(PACKAGE_ROOT, path), "utf8"));
  const names = [
    ...(settings.match(/(?<=\$\{)\w+/g) ?? []),
    ...pluginSources.flatMap((source) => source.match(/(?<=["'])[A-Z][A-Z0-9_]+(?=["'])/g) ?? []),
  ];
  return [...new Set(names)].sort();
}

export async function compile({ entry, config, settingsFile, readable }: Sources): Promise<Compiled> {
  const settings = settingsFile ? readSettingsFile(settingsFile) : "{}";
  const nodeInputs: string[] = [];
  const { outputFiles, metafile } = await build({
    absWorkingDir: PACKAGE_ROOT,
    entryPoints: { index: entry },
    outdir: "dist",
    write: false,
    metafile: true,
    bundle: true,
    splitting: true,
    // Half of the Worker's start-up is parsing. Names stay, for the stacks in the log.
    minifyWhitespace: !readable,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    loader: { ".sql": "text", ".wasm": "copy" },
    // A project outside the package still finds zod.
    nodePaths: createRequire(import.meta.url).resolve.paths("zod") ?? [],
    plugins: [ownPackages, projectModule(config, settings), nodeModule(nodeInputs)],
    logLevel: "silent",
  }).catch((cause: Error) => {
    throw new NahidaError(cause.message, { cause });
  });
  const outputs = (ending: string) => outputFiles.filter(({ path }) => path.endsWith(ending));
  return {
    modules: Object.fromEntries(outputs(".js").map(({ path, text }) => [basename(path), text])),
    wasm: Object.fromEntries(outputs(".wasm").map(({ path, contents }) => [basename(path), contents])),
    settings,
    variables: namedVariables(settings, metafile),
    inputs: [...Object.keys(metafile.inputs), ...nodeInputs]
      .filter((path) => path !== PROJECT_MODULE && path !== NODE_MODULE)
      .map((path) => resolve(PACKAGE_ROOT, path)),
  };
}
