import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { SDK_VERSION } from "nahida-sdk";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { scaffoldPlugin } from "../../src/cli/plugin/new.ts";
import { PACKAGE_ROOT } from "../../src/cli/project.ts";
import { startBot } from "../bot/harness.ts";
import { Sandbox } from "../cli/launch.ts";
import { installScaffold, readJson, run, workplace } from "./author.ts";
import { EXAMPLES } from "./examples.ts";

const sandbox = new Sandbox({ empty: true });
const home = sandbox.folder;
const folder = join(home, "我的 plugins", "nahida-plugin-tea-time");

beforeAll(async () => {
  const { stdout } = await sandbox.nahida(["plugin", "new", folder, "--json"]).ended;
  expect(JSON.parse(stdout)).toEqual({ id: "tea-time", path: folder });
  await installScaffold(folder);
});
afterAll(() => sandbox[Symbol.asyncDispose]());

test("the SDK installs alone, as JavaScript with types", () => {
  const sdk = join(folder, "node_modules/nahida-sdk");
  expect(realpathSync(sdk)).toBe(sdk);
  expect(readJson(sdk, "package.json").version).toBe(SDK_VERSION);
  expect(readdirSync(sdk).sort()).toEqual(["LICENSE", "README.md", "dist", "package.json"]);
  expect(existsSync(join(folder, "node_modules/nahida-bot"))).toBe(false);
});

test("it runs with no loader", async () => {
  const readme = readFileSync(join(folder, "node_modules/nahida-sdk/README.md"), "utf8");
  const [, code] = /```ts\n(.*?)```/s.exec(readme);
  writeFileSync(join(folder, "readme.mjs"), code.replace(/(await .*);/, "console.log($1);"));
  expect(await run(folder, "node readme.mjs")).toBe("Pong.\n");
});

test("a scaffolded plugin passes its test, is installed, answers in chat and reloads on save", {
  timeout: 90_000,
}, async () => {
  const [bot, tested] = await Promise.all([startBot(), run(folder, "npm test")]);
  expect(tested).toMatch(/pass 2\n. fail 0/);
  const { launch, plugin } = workplace(bot);
  expect(await plugin("add", folder)).toMatchObject({ code: 0, id: "tea-time", state: "enabled" });
  expect(await bot.ask("/tea_time Ada")).toBe("Hello, Ada!");
  expect(await bot.ask([["tea_time_greet", { name: "Bo" }]])).toBe("results: Hello, Bo!");

  const dev = launch("dev", folder);
  await dev.printed(/Loaded tea-time/);
  const file = join(folder, "index.ts");
  const source = readFileSync(file, "utf8");
  onTestFinished(() => writeFileSync(file, source));
  writeFileSync(file, `${source}\n}`);
  await dev.printed(/Unexpected "}"/);
  writeFileSync(
    file,
    source.replace("caller }) => `", 'caller }) => console.log("greeting", args) ?? `Oh. '),
  );
  await dev.printed(/Unexpected.*Loaded/s);
  expect(await bot.ask("/tea_time Ada")).toBe("Oh. Hello, Ada!");
  await dev.printed(/INFO console .*"greeting","Ada"/);
  await dev.signalAll("SIGINT");

  expect(await plugin("rollback", "tea-time")).toMatchObject({ code: 0 });
  expect(await bot.ask("/tea_time Ada")).toBe("Hello, Ada!");
});

test("the packed types accept a new plugin, and catch a mistake", async () => {
  const source = readFileSync(join(folder, "index.ts"), "utf8");
  writeFileSync(join(folder, "wrong.ts"), source.replace("config.greeting", "config.greting"));
  const failure = await run(folder, "npm run check").catch((error) => error.message);
  expect(failure.match(/^\S+\.ts\(.*/gm)).toEqual([expect.stringMatching(/^wrong\.ts.*greting/)]);
});

test("each example passes its unit test against the packed SDK", async () => {
  const examples = join(PACKAGE_ROOT, "examples");
  expect(readdirSync(examples).filter((name) => !name.includes("."))).toEqual(EXAMPLES.toSorted());
  for (const name of EXAMPLES) cpSync(join(examples, name), join(folder, name), { recursive: true });
  const imports = EXAMPLES.map((name) => `import "./${name}/index.test.ts";`);
  writeFileSync(join(folder, "examples.mjs"), imports.join("\n"));
  expect(await run(folder, "node --import tsx examples.mjs")).toMatch(/pass [1-9]\d*\n. fail 0/);
});

test("the tutorial's plugin passes the tutorial's test, and needs the permission that it is said to", async () => {
  const tutorial = readFileSync(join(PACKAGE_ROOT, "docs/plugins.md"), "utf8");
  const [plugin, itsTest] = Array.from(tutorial.matchAll(/```ts\n(.*?)```/gs), ([, code]) => code);
  mkdirSync(join(folder, "stars"));
  writeFileSync(join(folder, "stars/index.test.ts"), itsTest);
  const tried = (source) => {
    writeFileSync(join(folder, "stars/index.ts"), source);
    return run(folder, "node --import tsx stars/index.test.ts");
  };
  expect(await tried(plugin)).toMatch(/pass 2\n/);
  const [denial] = /The plugin stars has not[^`]+/.exec(tutorial);
  await expect(tried(plugin.replace(", storage: true", ""))).rejects.toThrow(denial);
});

test("a folder that is in use, or whose name is no id, is refused and left as it is", async () => {
  const used = join(home, "used");
  mkdirSync(used);
  writeFileSync(join(used, "index.ts"), "mine");
  await expect(scaffoldPlugin(used)).rejects.toThrow("is in use");
  await expect(scaffoldPlugin(join(home, "My Plugin"))).rejects.toThrow("cannot be a plugin's id");
  expect(readdirSync(used)).toEqual(["index.ts"]);
  expect(existsSync(join(home, "My Plugin"))).toBe(false);
});
