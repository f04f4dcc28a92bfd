// Photographs every page of the console into dist/screenshots. An argument keeps the names that match it.
import { join } from "node:path";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { startInProcess } from "../bench/in-process.ts";
import { buildConsole } from "../src/cli/build-console.ts";
import { PACKAGE_ROOT } from "../src/cli/project.ts";
import { launchBrowser, openTab } from "../test/console/browser.ts";
import { OWNER, startSampleBot, TOKEN } from "./sample-bot.ts";

const FOLDER = join(PACKAGE_ROOT, "dist/screenshots");
/** For charts and dialogs to be drawn. */
const SETTLE_MS = 500;
const wanted = new RegExp(process.argv[2] ?? "");

const LOOKS: Record<string, BrowserContextOptions> = {
  wide: { viewport: { width: 1280, height: 840 } },
  narrow: { viewport: { width: 390, height: 800 }, isMobile: true },
  chinese: { viewport: { width: 1280, height: 800 }, locale: "zh-CN" },
};

const PAGES = [
  "dashboard",
  "chat",
  "sessions",
  "people",
  "workspace",
  "memory",
  "jobs",
  "nodes",
  "plugins",
  "settings",
  "audit",
  "doctor",
  "setup",
];
const session = `sessions/telegram%3A${OWNER}`;

/** An address, and what to click there. */
const VIEWS: Record<string, string[]> = {
  ...Object.fromEntries(PAGES.map((name) => [name, [name]])),
  transcript: [session],
  runs: [`${session}/runs`],
  undelivered: ["sessions/telegram%3A1003/undelivered"],
  workspaces: ["workspace/all"],
  "file-history": ["workspace", "label:has(:text-matches('^(History|历史)$'))"],
  "settings-models": ["settings/models", "summary"],
  "settings-history": ["settings/history"],
  permissions: ["plugins", "summary"],
  dialog: ["people", "main button"],
};

async function shoot(page: Page, name: string): Promise<void> {
  await page.locator("[aria-busy=true]").first().waitFor({ state: "detached" });
  await page.waitForTimeout(SETTLE_MS);
  if (await page.evaluate("document.documentElement.scrollWidth > screen.width"))
    console.error(`${name} is wider than the screen.`);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
    await page.screenshot({ path: join(FOLDER, `${name}-${colorScheme}.png`), animations: "disabled" });
  }
}

async function tour(
  browser: Browser,
  url: string,
  look: string,
  views: Record<string, string[]>,
): Promise<void> {
  const { page, faults } = await openTab(browser, url, LOOKS[look]);
  await page.goto("/");
  await page.locator("[name=token]").waitFor();
  if (wanted.test(`${look}/login`)) await shoot(page, `${look}/login`);
  await page.locator("[name=token]").fill(TOKEN);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation").first().waitFor({ state: "attached" });
  for (const [name, [address, target]] of Object.entries(views)) {
    if (!wanted.test(`${look}/${name}`)) continue;
    await page.goto(`/?${name}#/${address}`);
    await page.getByRole("heading", { level: 1 }).waitFor();
    if (target) await page.locator(target).first().click();
    await shoot(page, `${look}/${name}`);
  }
  for (const fault of faults) console.error(fault);
  await page.close();
}

await buildConsole();
await using stack = new AsyncDisposableStack();
const browser = stack.use(await launchBrowser());
const url = await startSampleBot(stack);
for (const look of Object.keys(LOOKS)) await tour(browser, url, look, VIEWS);

const unset = {
  NAHIDA_MODEL: "",
  OPENAI_COMPATIBLE_BASE_URL: "",
  OPENAI_COMPATIBLE_API_KEY: "",
  TELEGRAM_BOT_TOKEN: "",
};
const empty = await startInProcess(stack, { variables: { ...unset, NAHIDA_ADMIN_TOKEN: TOKEN } });
const emptyViews = Object.fromEntries(PAGES.map((name) => [`empty-${name}`, [name]]));
await tour(browser, empty.url, "wide", emptyViews);
console.log(`The screenshots are in ${FOLDER}.`);
