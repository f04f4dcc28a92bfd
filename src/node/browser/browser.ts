import { setTimeout as sleep } from "node:timers/promises";
import type { Locator, Page } from "playwright-core";
import * as z from "zod";
import { type Capability, defineCapability, type Outcome } from "../capability.ts";
import { closingOnAbort, reasonOf } from "./chromium.ts";
import { type Network, spelt } from "./reach.ts";
import { browserSettings, type Window, Windows } from "./windows.ts";

const PAGE_CHARACTERS = 12_000;
/** For a script to react, or a link to open another page. */
const REACTION_MS = 250;
const LOAD_MS = 5000;
const FRAMES_MS = 1500;
const NO_PAGE = "No page is open in this chat. One closes when it has been idle. Open it again.";

const session = z.string().min(1).max(500);
const ref = z.string().regex(/^(f\d+)?e\d+$/, "Give a ref from the page, such as e5.");
const input = z.discriminatedUnion("action", [
  z.strictObject({
    session,
    action: z.literal("open"),
    url: z.url({ protocol: /^https?$/, error: "Give an address that starts with https:// or http://." }),
  }),
  z.strictObject({ session, action: z.literal("read"), offset: z.int().min(0).optional() }),
  z.strictObject({ session, action: z.literal("click"), ref }),
  z.strictObject({
    session,
    action: z.literal("type"),
    ref,
    text: z.string(),
    submit: z.boolean().optional(),
  }),
  z.strictObject({ session, action: z.literal("screenshot") }),
  z.strictObject({ session, action: z.literal("close") }),
]);
type Step = Exclude<z.infer<typeof input>, { action: "close" }>;

/** The newest, so that a link which opens a tab is followed. */
function frontPage({ context }: Window): Page {
  const page = context.pages().at(-1);
  if (!page) throw new Error(NO_PAGE);
  return page;
}

async function element(page: Page, ref: string): Promise<Locator> {
  const locator = page.locator(`aria-ref=${ref}`);
  if (await locator.count().catch(() => 0)) return locator;
  throw new Error(`The page has no ${ref} now. Read it again.`);
}

async function open({ context }: Window, url: string): Promise<void> {
  // A page that has crashed or hangs cannot be sent elsewhere.
  const earlier = context.pages();
  const page = await context.newPage();
  await Promise.all(earlier.map((one) => one.close()));
  await page.goto(url, { waitUntil: "domcontentloaded" });
}

async function type(field: Locator, text: string, submit = false): Promise<void> {
  if (await field.evaluate(({ tagName }) => tagName === "SELECT")) await field.selectOption(text);
  else await field.fill(text);
  if (submit) await field.press("Enter");
}

async function outline(window: Window, offset = 0): Promise<Outcome> {
  const page = frontPage(window);
  // A page whose last advert never arrives can still be read.
  await page.waitForLoadState("load", { timeout: LOAD_MS }).catch(() => {});
  // A frame that never loads is waited for until the timeout, which only a very large page needs in full.
  const whole = await page
    .ariaSnapshot({ mode: "ai", timeout: FRAMES_MS })
    .catch(() => page.ariaSnapshot({ mode: "ai" }));
  const end = offset + PAGE_CHARACTERS;
  const lines = [
    `${(await page.title()).slice(0, 200)} <${page.url().slice(0, 500)}>`,
    ...window.gate.takeRefusals().map((refusal) => `Not loaded: ${refusal}`),
    whole.slice(offset, end),
    ...(end < whole.length ? [`[${whole.length - end} more characters. Read with offset ${end}.]`] : []),
  ];
  return { text: lines.join("\n") };
}

async function take(step: Step, window: Window): Promise<Outcome> {
  switch (step.action) {
    case "read":
      return outline(window, step.offset);
    case "screenshot": {
      const picture = await frontPage(window).screenshot({ type: "jpeg", quality: 85 });
      return { text: "", body: new Blob([picture]).stream() };
    }
    case "open":
      await open(window, step.url);
      break;
    case "click":
      await (await element(frontPage(window), step.ref)).click();
      break;
    case "type":
      await type(await element(frontPage(window), step.ref), step.text, step.submit);
  }
  await sleep(REACTION_MS);
  return outline(window);
}

export function browserOn(network: Network): Capability {
  const windows = new Windows(network);
  return defineCapability({
    name: "browser",
    input,
    settings: browserSettings,
    actions: input.options.map(({ shape }) => shape.action.value),
    subject: (step) => (step.action === "open" ? ["open", new URL(step.url).hostname] : [step.action]),
    // A denial that is written with a port, or as a whole address, must not miss.
    canonical: ([action = "", ...hosts]) => [
      action.toLowerCase(),
      ...hosts.map((host) => spelt(host) ?? host),
    ],
    async run(step, { settings, home, signal }) {
      if (step.action === "close") return windows.close(step.session).then(() => ({ text: "It is closed." }));
      if (step.action !== "open" && !windows.has(step.session)) throw new Error(NO_PAGE);
      return windows.use(step.session, { settings, home }, (window) =>
        closingOnAbort(window.context, signal, () => take(step, window)).catch((error: unknown) => {
          throw new Error([...window.gate.takeRefusals(), reasonOf(error)].join("\n"));
        }),
      );
    },
    close: () => windows.closeAll(),
  });
}
