import { expect, onTestFinished, test } from "vitest";
import { buildConsole } from "../../src/cli/build-console.ts";
import { ADMIN_TOKEN, call, lastWords, MODEL_KEY, resultsOf, startBot, until } from "../bot/harness.ts";
import { launchBrowser, openTab } from "./browser.ts";

const STRANGER = { id: 2, first_name: "<b>Stranger</b>" };
const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==",
  "base64",
);
const SVG = '<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.ran = "yes"</script></svg>';

function shorthand(page) {
  return {
    field: (label) => page.getByLabel(label).and(page.locator("input:visible, textarea:visible")),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    see: (text, within = page.getByRole("main")) =>
      within.getByText(text).filter({ visible: true }).first().waitFor(),
    visit: (name) => page.getByRole("navigation").first().getByRole("link", { name }).click(),
    confirm: async (name) => {
      await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
      await page.getByRole("dialog").waitFor({ state: "detached" });
    },
  };
}

async function firstRun({ bot, page, field, press, see }) {
  await page.goto("/");
  await field("Admin token").fill("not-the-token");
  await page.keyboard.press("Enter");
  await see("That is not this bot's admin token.");
  await field("Admin token").fill(` ${ADMIN_TOKEN} `);
  await page.keyboard.press("Enter");

  await field("Provider").click();
  await page.getByRole("option", { name: "openai-compatible" }).click();
  await field("API key").fill("a-wrong-key");
  await field("API address").fill(bot.model.url);
  await field(/^Model/).fill("test-model");
  await page.keyboard.press("Enter");
  await page.getByRole("main").getByRole("alert").waitFor();
  expect(bot.model.rejections.splice(0)).toMatchObject([{ kind: "auth" }]);
  expect(await bot.api("GET", "/settings")).toMatchObject({ version: 0 });
  await field("API key").fill(MODEL_KEY);
  await press("Test and save");

  await field("Bot token").fill(`123456:${"A".repeat(35)}`);
  await press("Connect");
  await see("Unauthorized");
  expect(bot.telegram.rejections.splice(0)).toMatchObject([{ method: "getMe", error_code: 401 }]);
  expect(await bot.api("GET", "/status")).toMatchObject({ channels: [] });
  // Telegram takes only an HTTPS address, which this bot lacks.
  await page.route(
    "**/api/v1/setup",
    (route) =>
      route.continue({ postData: { ...route.request().postDataJSON(), url: "https://bot.example" } }),
    { times: 1 },
  );
  await field("Bot token").fill(bot.telegram.token);
  await press("Connect");
  await bot.ask(await page.getByText(/^\/claim \S+$/).textContent());
  await see("The bot has an owner");
  const hooks = bot.telegram.calls.filter(({ method }) => method === "setWebhook");
  expect(hooks).toMatchObject([{ payload: { url: "https://bot.example/webhooks/telegram" } }]);
  expect(await bot.ask("hello")).toBe("echo: hello");
  await page.getByRole("link", { name: "Chat here" }).click();
}

async function chat({ bot, page, field, press, see, visit }) {
  const elsewhere = bot.probe.url;
  bot.model.respond((request) => {
    const [result] = resultsOf(request);
    const words = lastWords(request);
    if (result || words.startsWith("[note")) return `Outcome: ${result ?? words}`;
    if (words === "note") return call("workspace_write", { path: "note.md", content: "kept" });
    if (words === "deep") return `${">".repeat(5000)} bottom`;
    if (words === "long")
      return { text: `Begun. ${"word ".repeat(2000)}`, chunkChars: 20, chunkDelayMs: 100 };
    return `**bold** <img src="${elsewhere}/a"> ![chart](${elsewhere}/b) [run](javascript:alert(1))`;
  });
  const say = async (text) => {
    await field("Message").fill(text);
    await page.keyboard.press("Enter");
    await until(async () => expect(await field("Message").inputValue()).toBe(""));
  };
  const idle = () => page.getByRole("button", { name: "Stop" }).waitFor({ state: "detached" });
  const log = page.getByRole("log");

  await say("hello");
  await log.locator("strong", { hasText: "bold" }).waitFor();
  await idle();
  await see(`<img src="${elsewhere}/a">`);
  expect(await log.locator("img").count()).toBe(0);
  expect(await log.getByRole("link").allTextContents()).toEqual(["chart"]);

  await say("deep");
  await see("> bottom");
  await idle();

  await say("long");
  await see("Begun.");
  await press("Stop");
  await idle();
  await until(() => expect(bot.model.requests.at(-1).aborted).toBe(true));

  await bot.api("PATCH", "/settings", { tools: { requireApproval: ["workspace_write"] } });
  await say("note");
  await log.locator("summary", { hasText: "workspace_write" }).waitFor();
  await log.getByRole("button", { name: /Approve/ }).waitFor();
  const written = () => bot.d1("SELECT path FROM files WHERE path = 'note.md'");
  expect(await written()).toEqual([]);
  await log.getByRole("button", { name: /Approve/ }).click();
  await until(async () => expect(await written()).toHaveLength(1));

  await page.locator("input[type=file]").setInputFiles([
    { name: "dot.png", mimeType: "image/png", buffer: PIXEL },
    { name: "drawing.svg", mimeType: "image/svg+xml", buffer: Buffer.from(SVG) },
  ]);
  await see("drawing.svg");
  await visit("Memory");
  await visit("Chat");
  await say("look");
  await until(async () =>
    expect(await log.getByAltText("dot.png").evaluate((image) => image.naturalWidth)).toBe(1),
  );
  const drawing = await log.getByRole("link", { name: "drawing.svg" }).getAttribute("href");
  await expect(page.goto(drawing)).rejects.toThrow("Download is starting");
  expect(await page.evaluate(() => localStorage.ran)).toBeUndefined();

  await page.reload();
  await log.getByAltText("dot.png").waitFor();
}

async function pairing({ bot, page, press, see, visit }) {
  bot.model.respond(() => "Welcome.");
  expect(await bot.ask("let me in", { from: STRANGER })).not.toBe("Welcome.");
  await visit("People");
  // The list was read a moment ago, and would next be in ten seconds.
  await page.reload();
  const requests = page.getByRole("region", { name: "Requests" });
  await see(STRANGER.first_name, requests);
  await press("Approve", requests);
  await see("Guest", page.getByRole("region", { name: "Roles" }));
  await bot.replies(2, STRANGER.id);
  expect(await bot.ask("hello", { from: STRANGER })).toBe("Welcome.");
}

async function settings({ bot, page, field, press, see, visit, confirm }) {
  const before = await bot.api("GET", "/settings");
  await visit("Settings");
  await field(/^Name$/).fill("Sprout");
  await field("Time zone").fill("Nowhere/Land");
  await press("Save");
  await see("expected an IANA time zone");
  await field("Time zone").fill("Asia/Tokyo");
  const typeMeanwhile = (route) =>
    field("Time zone")
      .fill("Asia/Shanghai")
      .then(() => route.continue());
  await page.route("**/api/v1/settings", typeMeanwhile, { times: 1 });
  await press("Save");
  await page.getByText("Saved", { exact: true }).waitFor();
  await press("Save");
  await see("Saved here", page.locator("[data-setting=name]"));
  expect((await bot.api("GET", "/settings")).saved).toEqual({
    ...before.saved,
    name: "Sprout",
    timeZone: "Asia/Shanghai",
  });

  await page.getByRole("link", { name: "Telegram" }).click();
  await see("TELEGRAM_API_ROOT");
  expect(await field("Bot token").inputValue()).toBe("");
  expect(await field("Bot token").getAttribute("placeholder")).toMatch(/^Set\./);

  await page.getByRole("tab", { name: "History" }).click();
  await see('"Sprout"');
  await press("Roll back", page.getByRole("article").filter({ hasText: `Version ${before.version}` }));
  await confirm("Roll back");
  expect((await bot.api("GET", "/settings")).settings).toEqual(before.settings);
}

async function workspace({ bot, page, field, press, see, visit }) {
  const file = "/workspaces/main/file";
  const read = () => bot.api("GET", `${file}?path=AGENTS.md`);
  await visit("Workspace");
  await field("AGENTS.md").fill("Mine.");
  await bot.api("PUT", file, { path: "AGENTS.md", content: "Theirs.", version: (await read()).version });
  await visit("Memory");
  await visit("Workspace");
  await field("AGENTS.md").press("Control+s");
  await see("The file has changed since you began.");
  expect(await read()).toMatchObject({ content: "Theirs." });
  await press("Save mine anyway");
  await until(async () => expect(await read()).toMatchObject({ content: "Mine." }));

  const note = { path: "shared/note.md" };
  const { version } = await bot.api("PUT", file, { ...note, content: "Theirs." });
  await see("Saved", page);
  await page.reload();
  await press(note.path);
  await field(note.path).fill("Still mine.");
  await bot.api("DELETE", `${file}?${new URLSearchParams({ ...note, version })}`);
  await field(note.path).press("Control+s");
  await see("The file has been deleted since you began.");
  await press("Save mine anyway");
  await until(async () =>
    expect(await bot.api("GET", `${file}?path=${note.path}`)).toMatchObject({ content: "Still mine." }),
  );
}

async function onAPhone({ page, press, visit }) {
  await page.setViewportSize({ width: 360, height: 700 });
  for (const name of [
    "Dashboard",
    "Sessions",
    "Jobs and tasks",
    "Nodes",
    "Plugins",
    "Audit log",
    "Workspace",
  ]) {
    await press("Menu");
    await visit(name);
    await page.getByRole("heading", { name, level: 1 }).waitFor();
    await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
    expect(await page.getByRole("button", { name: "Try again" }).count(), name).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(360);
  }
  await page.setViewportSize({ width: 1280, height: 720 });
}

async function leaving({ press, see }) {
  await press("中文");
  await see("机器人的指令、技能和文件。");
  await press("退出登录");
  await see("登录 Nahida");
}

test("an owner sets a bot up, chats, lets a stranger in, changes a setting and rolls it back", async () => {
  await buildConsole();
  const unset = [
    "NAHIDA_OWNERS",
    "NAHIDA_MODEL",
    "OPENAI_COMPATIBLE_BASE_URL",
    "OPENAI_COMPATIBLE_API_KEY",
    "TELEGRAM_BOT_TOKEN",
  ];
  const bot = await startBot({ variables: Object.fromEntries(unset.map((name) => [name, undefined])) });
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  // Browsers take this name to loopback. To the console it is a deployed bot, which gets a webhook.
  const { page, faults } = await openTab(browser, bot.runtime.url.replace("127.0.0.1", "bot.localhost"));

  for (const part of [firstRun, chat, pairing, settings, workspace, onAPhone, leaving])
    await part({ bot, page, ...shorthand(page) });
  expect(faults).toEqual([]);

  await page.evaluate(() =>
    document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" })),
  );
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
  expect((await bot.fetch("/console/..%2F..%2Fconsole.json")).status).toBe(404);
  await buildConsole();
  expect(await buildConsole()).toBe(false);
}, 180_000);
