import * as z from "zod";
import { defineCapability } from "../capability.ts";
import { Chromium, chromiumSettings, closingOnAbort } from "./chromium.ts";

const MAX_WIDTH = 2000;
const MAX_HEIGHT = 4000;
/** A page that is given no height is as tall as its content, and at least this. */
const LEAST_HEIGHT = 100;
const MAX_ERRORS = 3;

const chromium = new Chromium();

export const canvas = defineCapability({
  name: "canvas",
  input: z.strictObject({
    html: z.string().min(1),
    width: z.int().min(16).max(MAX_WIDTH).default(800),
    height: z.int().min(16).max(MAX_HEIGHT).optional(),
  }),
  settings: chromiumSettings,
  actions: ["render"],
  subject: () => ["render"],
  async run({ html, width, height }, { settings, home, signal }) {
    const viewport = { width, height: height ?? LEAST_HEIGHT };
    const context = await chromium.newContext({ settings, home }, { viewport });
    const notes = new Set<string>();
    const note = (text: string): void => void (notes.size < MAX_ERRORS && notes.add(text.slice(0, 300)));
    context.on("weberror", (thrown) => note(`A script failed: ${thrown.error().message}`));
    context.on("requestfailed", (request) => note(`Not loaded, as there is no network: ${request.url()}`));

    return closingOnAbort(context, signal, async () => {
      // The page stays about:blank, from which Chromium opens no file.
      const page = await context.newPage();
      await page.setContent(html);
      const picture = await page.screenshot({
        fullPage: height === undefined,
        clip: { x: 0, y: 0, width, height: height ?? MAX_HEIGHT },
        animations: "disabled",
      });
      const isCut =
        !height && Number(await page.evaluate("document.documentElement.scrollHeight")) > MAX_HEIGHT;
      const lines = [...notes, ...(isCut ? [`It was cut off at a height of ${MAX_HEIGHT}.`] : [])];
      return { text: lines.join("\n"), body: new Blob([picture]).stream() };
    }).finally(() => context.close());
  },
  close: () => chromium.close(),
});
