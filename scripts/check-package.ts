// Installs the last commit as users would, from `npm pack` and from a git URL, and uses each in an empty folder with
// only Node 20 on the path. It needs git, a POSIX shell and the registry, so it is no part of .ci/run.
import { deepStrictEqual, match, ok, strictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { PACKAGE_ROOT } from "../src/cli/project.ts";
import { type Launched, listening, Sandbox } from "../test/cli/launch.ts";
import { startWorld } from "../test/cli/world.ts";

const PLUGIN = `import { definePlugin } from "nahida-sdk";
import * as z from "zod";

export default definePlugin({
  id: "own",
  name: "Own",
  version: "1.0.0",
  config: z.object({ word: z.string().default("from a plugin") }),
  setup() {},
});
`;

// What npm and run.mjs have added would lend the package this clone's Node 24 and libraries.
process.env.PATH = process.env.PATH?.split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);
for (const name of Object.keys(process.env)) {
  if (/^(npm_(?!config_)|npm_config_local_prefix|INIT_CWD$|NODE$)/.test(name)) delete process.env[name];
}
Object.assign(process.env, { WRANGLER_SEND_METRICS: "false", WRANGLER_SEND_ERROR_REPORTS: "false" });

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd })).stdout.trim();
}

async function step<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
  const start = performance.now();
  const result = await work();
  console.log(`ok  ${name} (${((performance.now() - start) / 1000).toFixed(1)} s)`);
  return result;
}

async function succeeds(launched: Launched): Promise<string> {
  const { code, stdout } = await launched.ended;
  strictEqual(code, 0, launched.output());
  return stdout;
}

async function use(label: string, source: string): Promise<void> {
  await using world = await startWorld();
  await using sandbox = new Sandbox({ empty: true });
  const { telegram } = world;
  const nahida = (...args: string[]): Launched =>
    sandbox.program(sandbox.path("node_modules/.bin/nahida"), args);
  const check = <Result>(name: string, work: () => Promise<Result>) => step(`${label}: ${name}`, work);

  sandbox.write("package.json", "{}");
  await check("npm install", () => run(sandbox.folder, "npm", "install", "--no-audit", "--no-fund", source));
  ok(!existsSync(sandbox.path("node_modules/nahida-sdk")), "nahida-sdk came from the registry.");
  await check("init", async () => match(await succeeds(nahida("init")), /npx nahida start/));

  const lines = Object.entries(world.polling).map(([name, value]) => `${name}=${value}\n`);
  appendFileSync(sandbox.path(".dev.vars"), lines.join(""));
  sandbox.write("own.ts", PLUGIN);
  const config = readFileSync(sandbox.path("nahida.config.ts"), "utf8").replace("plugins]", "plugins, own]");
  sandbox.write("nahida.config.ts", `import own from "./own.ts";\n${config}`);
  const bot = await check("start", () => listening(nahida("start", "--port", "0")));

  await check("a reply", async () => {
    telegram.enqueue(telegram.message({ from: 7, text: await bot.printed(/`(\/claim \S+)`/) }));
    await telegram.waitFor(7);
    world.model.respond(() => "Hello, owner.");
    telegram.enqueue(telegram.message({ from: 7, text: "Hello" }));
    strictEqual((await telegram.waitFor(7, 2))[1]?.text, "Hello, owner.");
  });
  await check("status", () => succeeds(nahida("status")));
  await check("the console", async () => {
    const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(bot.url)).text()) ?? [];
    ok(script, "The page names no script.");
    strictEqual((await fetch(bot.url + script)).status, 200);
  });
  await check("plugin new", () => succeeds(nahida("plugin", "new", "weather")));
  await check("the folder's own plugin", async () =>
    strictEqual(await succeeds(nahida("config", "get", "plugins.own.word")), "from a plugin\n"),
  );
  await check("node run", async () => {
    const { code } = JSON.parse(await succeeds(nahida("node", "pair", "home", "--json")));
    await nahida("node", "run", "--url", bot.url, "--pair", code, "--home", "home").printed(/connected/i);
    const { nodes } = JSON.parse(await succeeds(nahida("node", "list", "--json")));
    deepStrictEqual([nodes[0].name, nodes[0].state], ["home", "online"]);
  });
  await check("stop", async () => {
    await succeeds(nahida("stop"));
    await succeeds(bot);
  });
  await check("deploy --dry-run", async () =>
    match(await succeeds(nahida("deploy", "--dry-run")), /Would deploy/),
  );
}

const node = await run(".", "node", "--version");
ok(node.startsWith("v20."), `This needs Node 20 as the system's, and found ${node}.`);

await using scratch = new Sandbox({ empty: true });
const clone = scratch.path("clone");
await run(scratch.folder, "git", "clone", "--quiet", PACKAGE_ROOT, clone);
await step("npm ci and npm pack", async () => {
  await run(clone, "npm", "ci", "--no-audit", "--no-fund");
  await run(clone, "npm", "pack", "--pack-destination", scratch.folder);
});
const tarball = readdirSync(scratch.folder).find((name) => name.endsWith(".tgz")) ?? "";
await use("tarball", join(scratch.folder, tarball));
await use("git", `git+${pathToFileURL(clone)}`);
