#!/usr/bin/env node
// The `nahida` command, and the door for every npm script: installs what a clone is missing, then runs the task
// on the pinned Node 24.
// It has to work on Node 20 with no node_modules, so it is plain JavaScript with no dependencies.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import module from "node:module";
import { constants } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const SELF = fileURLToPath(import.meta.url);
const ROOT = dirname(dirname(SELF));
const WINDOWS = process.platform === "win32";
/** npm leaves the lockfile out of a package. */
const IS_CLONE = existsSync(join(ROOT, "package-lock.json"));
const NODE = join(
  IS_CLONE
    ? join(ROOT, "node_modules/node")
    : dirname(module.createRequire(SELF).resolve("node/package.json")),
  "bin",
  WINDOWS ? "node.exe" : "node",
);

const TSC = "node_modules/typescript/bin/tsc";

/**
 * Tasks for working on Nahida, each a list of Node command lines. Any other name is a `nahida` command.
 * @type {Map<string, (args: string[]) => string[][]>}
 */
const TASKS = new Map([
  ["test", (args) => [["node_modules/vitest/vitest.mjs", "run", ...args]]],
  ["chaos", (args) => [["node_modules/vitest/vitest.mjs", "run", "test/chaos", "--mode", "chaos", ...args]]],
  ["coverage", (args) => [["--disable-warning=ExperimentalWarning", "scripts/coverage/main.ts", ...args]]],
  [
    "fixture",
    (args) => [["node_modules/vitest/vitest.mjs", "run", "-c", "test/fixtures/make.config.ts", ...args]],
  ],
  ["demo", (args) => [["scripts/demo.ts", ...args]]],
  ["pack-sdk", (args) => [["scripts/pack-sdk.ts", ...args]]],
  ["check-package", (args) => [["scripts/check-package.ts", ...args]]],
  ["screenshots", (args) => [["scripts/screenshots.ts", ...args]]],
  ["bench", (args) => [["bench/main.ts", ...args]]],
  [
    "check",
    (args) => [
      ["node_modules/@biomejs/biome/bin/biome", "check", "--error-on-warnings", ...args],
      ...[".", "src/cli", "src/node", "src/console", "examples", "bench/workers"].map((project) => [
        TSC,
        "-p",
        project,
      ]),
    ],
  ],
]);

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(message);
  process.exit(1);
}

/** @param {string} path */
function readJson(path) {
  return JSON.parse(readFileSync(join(ROOT, path), "utf8"));
}

/**
 * Runs a program to its end, passing signals on to it, and resolves with its exit code.
 * @param {string} command @param {string[]} args @param {import("node:child_process").SpawnOptions} options
 * @returns {Promise<number>}
 */
function run(command, args, options) {
  const child = spawn(command, args, options);
  // On Windows the child gets Ctrl+C from the console, and `kill` would end it before it has cleaned up.
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => WINDOWS || child.kill(signal);
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) process.on(signal, forward);
  return new Promise((resolve) => {
    child.on("error", (error) => fail(`Could not run ${command}: ${error.message}`));
    child.on("exit", (code, ender) => {
      for (const signal of signals) process.off(signal, forward);
      resolve(ender ? 128 + constants.signals[ender] : (code ?? 1));
    });
  });
}

/** Compares the lockfile with npm's own record of node_modules, so that an install made by hand counts. */
function isInstalled() {
  const record = "node_modules/.package-lock.json";
  if (!existsSync(join(ROOT, record))) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages).every(([path, wanted]) => {
    if (path === "") return true;
    return installed[path] ? installed[path].version === wanted.version : wanted.optional;
  });
}

async function install() {
  console.error("Installing dependencies. This is needed once, and after an update.");
  // `npm ci` empties node_modules first, which Windows refuses while the Node in it runs this script.
  const command = existsSync(NODE) ? ["install", "--no-save"] : ["ci"];
  const args = [
    ...command,
    "--include=dev",
    "--include=optional",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  ];
  /** @type {import("node:child_process").SpawnOptions} */
  const options = { cwd: ROOT, stdio: ["ignore", 2, 2] };
  const code = await (WINDOWS
    ? run(["npm", ...args].join(" "), [], { ...options, shell: true })
    : run("npm", args, options));
  if (code !== 0) fail(`npm ${command[0]} failed. Fix the cause shown above, then run this again.`);
}

/** @param {string[]} args @param {string} cwd */
function runNode(args, cwd) {
  // Tools that start `node` by name get the pinned one too.
  process.env.PATH = `${dirname(NODE)}${delimiter}${process.env.PATH}`;
  const lifeline = args[0] === SELF ? /** @type {const} */ (["ipc"]) : [];
  return run(NODE, args, { cwd, stdio: ["inherit", "inherit", "inherit", ...lifeline] });
}

async function runCli() {
  // The channel closes when the process that started this one is killed without a chance to say so.
  process.once("disconnect", () => process.kill(process.pid, "SIGTERM"));
  process.channel?.unref();
  module.enableCompileCache(join(ROOT, "node_modules/.cache/node"));
  if (!IS_CLONE) await import("./installed.mjs");
  await import(pathToFileURL(join(ROOT, "src/cli/main.ts")).href);
}

if (Number.parseInt(process.versions.node, 10) < 20) {
  fail(`Nahida needs Node 20 or later, and this is ${process.version}. Get it from https://nodejs.org.`);
}
if (IS_CLONE && !isInstalled()) await install();
if (!existsSync(NODE)) {
  fail(
    `Node 24 is missing from ${NODE}. It is put there by an install script, so npm's ignore-scripts ` +
      "setting is the usual cause. Run: npm rebuild node workerd esbuild --ignore-scripts=false",
  );
}

const [name = "", ...args] = process.argv.slice(2);
const task = IS_CLONE && TASKS.get(name);
if (task) {
  for (const line of task(args)) process.exitCode ||= await runNode(line, ROOT);
} else if (
  process.execPath === realpathSync(NODE) ||
  process.version === `v${readJson("package.json").dependencies.node}`
) {
  await runCli();
} else {
  process.exitCode = await runNode([SELF, ...process.argv.slice(2)], process.cwd());
}
