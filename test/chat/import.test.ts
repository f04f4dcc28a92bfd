import { mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { factsIn } from "../../src/cli/import/facts.ts";
import { readOpenClaw } from "../../src/cli/import/openclaw.ts";
import { ADMIN_TOKEN, fakeModel, MODEL_KEY, startBot, until } from "../bot/harness.ts";
import { Sandbox } from "../cli/launch.ts";
import { isChild } from "../work/harness.ts";

const WORKSPACE = {
  "AGENTS.md": "Answer in rhyme.\n",
  "SOUL.md": "You are dry.\n",
  "IDENTITY.md": "- **Name:** Pinchy\n",
  "USER.md": "Ada keeps hush-bees.\n",
  "TOOLS.md": "ssh hush-host\n",
  "HEARTBEAT.md": "- Look at the hush-hive\n",
  "MEMORY.md":
    "# MEMORY.md\n\n## Home\n\n- The locker code is\n  hush-4417\n- Cats:\n  - 汤圆 is hush-grey\n",
  "memory/2026-03-01.md": "Saw the hush-doctor.\n",
  "skills/trips/pack/SKILL.md": "---\ndescription: Use when: hush-packing\n---\nRun {baseDir}/list.sh\n",
  "skills/trips/pack/list.sh": "echo socks\n",
  "skills/trips/pack/.env": "KEY=1\n",
  "skills/broken/SKILL.md": "No front matter.\n",
  "BOOT.md": "Say hello.\n",
  "projects/notes.txt": "x",
};

function lay(sandbox, folder, files, save = (text) => text) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(sandbox.path(`${folder}/${path}`)), { recursive: true });
    sandbox.write(`${folder}/${path}`, save(text));
  }
  return sandbox.path(folder);
}

const onWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

test("both kinds are imported once, and what was private stays so", async () => {
  const bot = await startBot({ variables: { NAHIDA_GUESTS: "telegram:3" } });
  await using sandbox = new Sandbox();
  async function nahida(...words) {
    const given = ["import", "--json", "--url", bot.runtime.url, ...words];
    const { code, stdout } = await sandbox.nahida(given, { NAHIDA_ADMIN_TOKEN: ADMIN_TOKEN }).ended;
    expect(stdout).not.toContain(MODEL_KEY);
    return { code, ...JSON.parse(stdout) };
  }
  const left = (outcome) => outcome.left.map(({ what }) => what).sort();
  const folder = lay(sandbox, "claw", WORKSPACE, onWindows);
  sandbox.write("outside.md", "not to be sent");
  symlinkSync(sandbox.path("outside.md"), `${folder}/memory/link.md`);

  expect(await nahida(folder, "--person", "telegram:3")).toMatchObject({ code: 2 });
  const first = await nahida(folder);
  expect(first).toMatchObject({ code: 0, person: "telegram:1", facts: 3, files: { length: 9 } });
  const behind = [
    "BOOT.md",
    "memory/link.md",
    "projects",
    "skills/broken/SKILL.md",
    "skills/trips/pack/.env",
  ];
  expect(left(first)).toEqual(behind);

  await bot.ask("what is the locker code?");
  const owners = JSON.stringify(bot.model.requests.at(-1).body);
  for (const text of ["rhyme", "Pinchy", "hush-bees", "hush-packing", "Home: The locker code is hush-4417"])
    expect(owners).toContain(text);
  const prying = [
    ["memory_search", { query: "locker code" }],
    ["workspace_search", { query: "the" }],
    ["workspace_read", { path: "MEMORY.md" }],
  ];
  expect(await bot.ask(prying)).toMatch(/hush-4417.*hush-doctor.*hush-grey/s);
  for (const where of [{ from: 3 }, { chat: -100 }]) {
    await bot.ask(prying, where);
    expect(JSON.stringify(bot.model.requests.at(-1).body)).not.toContain("hush");
    expect(bot.model.requests.at(-1).system).toContain("rhyme");
  }
  await bot.runtime.triggerCron();
  await until(() => expect(JSON.stringify(bot.model.requests.filter(isChild))).toContain("hush-hive"));

  sandbox.write("claw/USER.md", "Changed.\n");
  const second = await nahida(folder);
  expect(second).toMatchObject({ files: [], facts: 0, unchanged: 11 });
  expect(left(second)).toContain("USER.md");
  expect(await nahida(folder, "--replace")).toMatchObject({ files: ["USER.md"], facts: 0 });
  expect(await bot.d1("SELECT count(*) AS facts FROM facts")).toEqual([{ facts: 3 }]);

  const model = await fakeModel();
  const config = `app_name: "Nahida Bot"
port: 6185
providers:
  My_Main:
    api_key: "\${LLM_KEY}"
    base_url: "\${LLM_URL:${model.url}}"
    stream_responses: true
    models:
      - small
      - {name: sighted, tags: [embedding], capabilities: {image_input: yes, max_image_count: 4}}
  keyless: {type: deepseek, api_key: "\${NEVER_SET_KEY}", models: [deepseek-chat]}
  openai-compatible: {base_url: "https://elsewhere.example/v1", models: [other]}
default_provider: My_Main
multimodal: {image_fallback_mode: off, image_fallback_model: sighted, max_image_bytes: 10485760}
agent: {max_steps: "12"}
telegram: {allowed_chats: [], group_trigger_mode: command}
milky: {allowed_groups: ["700001"]}
onebot: {max_forward_depth: 99}
`;
  const old = `${lay(sandbox, "old", { "config.yaml": config, ".env": `LLM_KEY="${MODEL_KEY}" \n` }, onWindows)}/config.yaml`;
  expect(left(await nahida(old))).toEqual([
    "default_provider",
    "multimodal.max_image_bytes",
    "onebot",
    "port",
    "providers.My_Main: max_image_count",
    "providers.keyless",
    "providers.openai-compatible",
    "the tag embedding of my-main/sighted",
  ]);
  const { version, saved } = await bot.api("GET", "/settings");
  expect(saved).toEqual({
    providers: {
      "my-main": {
        type: "openai-compatible",
        baseUrl: model.url,
        apiKey: "********",
        models: { small: {}, sighted: { images: true, tags: ["vision"] } },
      },
    },
    plugins: { milky: { allowedGroups: [700001] } },
    images: { fallback: "off" },
    agent: { maxSteps: 12 },
    groups: { trigger: "command" },
  });
  expect(await nahida(old)).toMatchObject({ settings: [], unchanged: 5 });
  expect(await bot.api("GET", "/settings")).toMatchObject({ version });
  expect(await bot.api("POST", "/models/test", { model: "my-main/small" })).toMatchObject({ ok: true });
  // The file has another address for it, and no key.
  expect(left(await nahida(old, "--replace"))).toContain("providers.openai-compatible");
});

test("a workspace reads the same from Windows, and a file that is not UTF-8 is named", async () => {
  await using sandbox = new Sandbox();
  const plan = readOpenClaw(lay(sandbox, "plain", WORKSPACE));
  expect(plan.facts).toEqual([
    "Home: The locker code is hush-4417",
    "Home: Cats:",
    "Home / Cats: 汤圆 is hush-grey",
  ]);
  expect(readOpenClaw(lay(sandbox, "windows", WORKSPACE, onWindows))).toEqual(plan);
  const wide = lay(sandbox, "wide", { "SOUL.md": "x" }, (text) => Buffer.from(`\uFEFF${text}`, "utf16le"));
  expect(readOpenClaw(wide)).toMatchObject({ files: [], left: [{ why: expect.stringContaining("UTF-8") }] });
  expect(() => readOpenClaw(lay(sandbox, "home", { "workspace/SOUL.md": "x" }))).toThrow(
    "no OpenClaw workspace",
  );
});

test("a long paragraph becomes facts that fit, and loses nothing", async () => {
  const unit = fc.constantFrom("word ", "End. ", "字", "。", "🦞", "x".repeat(300));
  const property = fc.property(fc.array(unit, { maxLength: 400, size: "max" }), (units) => {
    const text = units.map((one, index) => index + one).join("_");
    const facts = factsIn(`a${text}`);
    expect(facts.filter((fact) => fact.length > 1000)).toEqual([]);
    expect(facts.join("").replaceAll(" ", "")).toBe(`a${text}`.replaceAll(" ", ""));
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
