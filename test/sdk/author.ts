// A plugin author's machine: a folder outside the checkout, with no network.
import { exec } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { PACKAGE_ROOT } from "../../src/cli/project.ts";
import { ADMIN_TOKEN } from "../bot/harness.ts";
import { Sandbox } from "../cli/launch.ts";

/** The Node that started npm, which may be as old as 20. The tests themselves run on the pinned one. */
const NODE = process.env.npm_node_execpath ?? process.execPath;

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

/** Runs a command line in a folder, and gives its output. */
export async function run(folder, line) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_|VITEST)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: `${dirname(NODE)}${delimiter}${process.env.PATH}`,
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const { stdout } = await promisify(exec)(line, { cwd: folder, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** `npm install` in a scaffold. The SDK comes from its tarball, and the checkout stands in for the registry. */
export async function installScaffold(folder) {
  const manifest = readJson(folder, "package.json");
  const wanted = {
    ...manifest.devDependencies,
    ...readJson(PACKAGE_ROOT, "src/sdk/package.json").dependencies,
  };
  for (const [name, version] of Object.entries(wanted)) {
    if (name === "nahida-sdk") continue;
    const local = join(PACKAGE_ROOT, "node_modules", name);
    expect(readJson(local, "package.json").version).toBe(version);
    manifest.devDependencies[name] = `file:${local}`;
  }
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  await run(folder, "npm install --ignore-scripts --no-audit --no-fund");
}

/** A folder outside the checkout, from which `nahida plugin` is run. */
export function workplace(bot) {
  const sandbox = new Sandbox();
  onTestFinished(() => sandbox[Symbol.asyncDispose]());
  const variables = { NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN, npm_config_offline: "true" };
  const launch = (...args) =>
    sandbox.nahida(["plugin", ...args, ...(bot ? ["--url", bot.runtime.url] : [])], variables);
  async function plugin(...args) {
    const launched = launch(...args, "--json");
    const { code, stdout } = await launched.ended;
    return { code, ...JSON.parse(stdout), output: launched.output() };
  }
  return { sandbox, launch, plugin };
}
