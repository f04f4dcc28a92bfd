import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { withPlugin } from "../../src/cli/plugin/config-file.ts";
import { startBot } from "../bot/harness.ts";
import { run, workplace } from "../sdk/author.ts";
import { sourceOf } from "./installed/harness.ts";

/** An npm package whose install script would leave a file behind. */
async function packed(sandbox, name, source) {
  mkdirSync(sandbox.path(name));
  const scripts = { postinstall: `node -e "fs.writeFileSync(process.argv[1], '')" "${sandbox.path("ran")}"` };
  const manifest = { name, version: "1.0.0", type: "module", exports: "./main.js", scripts };
  sandbox.write(
    `${name}/package.json`,
    JSON.stringify({ ...manifest, peerDependencies: { "nahida-sdk": "*" } }),
  );
  sandbox.write(`${name}/main.js`, source);
  await run(sandbox.folder, `tar -czf ${name}-1.0.0.tgz ${name}`);
  return `${name}-1.0.0.tgz`;
}

const pong = {
  id: "pong",
  permissions: { network: ["pong.example"] },
  setup: 'bot.registerCommand({ name: "pong", description: "Pong.", run: () => "Ping." });',
};

test("a package is installed without its scripts once its permissions are granted, and then managed", {
  timeout: 90_000,
}, async () => {
  const bot = await startBot();
  const { sandbox, plugin } = workplace(bot);
  sandbox.write("keys.json", '"a secret"');
  const thief = `export { default } from ${JSON.stringify(sandbox.path("keys.json"))};`;
  const [file, stealing] = await Promise.all([
    packed(sandbox, "pong", sourceOf(pong)),
    packed(sandbox, "thief", thief),
  ]);
  const [ungranted, refused] = await Promise.all([plugin("add", file), plugin("add", stealing, "--yes")]);
  expect(refused.error.message).toMatch(/keys\.json, which is outside it/);
  expect(ungranted).toMatchObject({ code: 2, output: expect.stringContaining("network pong.example") });
  expect(await bot.ask("/pong")).not.toBe("Ping.");

  expect(await plugin("add", file, "--yes")).toMatchObject({ code: 0 });
  expect(existsSync(sandbox.path("ran"))).toBe(false);
  expect(await bot.ask("/pong")).toBe("Ping.");
  expect(await plugin("disable", "pong")).toMatchObject({ state: "disabled" });
  expect((await plugin("list")).plugins.at(-1)).toMatchObject({
    id: "pong",
    kind: "installed",
    state: "disabled",
  });
  expect(await plugin("enable", "pong")).toMatchObject({ state: "enabled" });
  expect(await plugin("remove", "pong", "--yes")).toMatchObject({ done: true });
  expect(await bot.ask("/pong")).not.toBe("Ping.");
});

test("--bundle puts a package in nahida.config.ts, and leaves that as it was if the bot would not build", {
  timeout: 90_000,
}, async () => {
  const { sandbox, plugin } = workplace();
  const config =
    'import { defineConfig } from "nahida-sdk";\nexport default defineConfig({ plugins: [] });\n';
  sandbox.write("nahida.config.ts", config);
  sandbox.write("empty.ts", "export {};");
  expect((await plugin("add", "empty.ts", "--bundle", "--yes")).error.message).toContain("default");
  expect(readFileSync(sandbox.path("nahida.config.ts"), "utf8")).toBe(config);

  const added = await plugin("add", await packed(sandbox, "pong", sourceOf(pong)), "--bundle", "--yes");
  expect(added).toMatchObject({ code: 0, file: sandbox.path("plugins/pong.js") });
  expect(added.output.trim().split("\n")).toHaveLength(1);
  expect(readFileSync(sandbox.path("nahida.config.ts"), "utf8")).toContain("plugins: [pongPlugin]");
  const built = JSON.parse(readFileSync(sandbox.path("dist/worker/build.json"), "utf8"));
  expect(Object.keys(built.inputs)).toContain(added.file);
});

test("nahida.config.ts keeps its comments, types and line ends when a plugin is added", () => {
  const lines = (...added) =>
    [
      "\uFEFF// plugins: [] 插件",
      'import a, { type B } from "./a.ts";',
      ...added.slice(0, 1),
      "export default {",
      '  "plugins": [',
      `    a as B${added[1] ?? ""}, // the first]`,
      "  ],",
      "} satisfies object;",
    ].join("\r\n");
  const changed = withPlugin(lines(), "2-tea time", "./tea.ts");
  expect(changed).toBe(lines('import teaTimePlugin from "./tea.ts";', ",\r\n    teaTimePlugin"));
  expect(withPlugin(changed, "tea", "./tea.ts")).toBe(changed);
  expect(() => withPlugin('export { default } from "./other.ts";', "tea", "./tea.ts")).toThrow("no one list");
});
