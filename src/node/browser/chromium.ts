import { stripVTControlCharacters } from "node:util";
import type { Browser, BrowserContext, BrowserContextOptions } from "playwright-core";
import * as z from "zod";
import { scrubbedEnvironment } from "../processes.ts";
import { type Gate, openGate } from "./gate.ts";
import { findChromium, loadPlaywright } from "./installation.ts";

const MAX_ERROR = 1500;

export const chromiumSettings = z.strictObject({
  chromium: z.string().min(1).optional(),
  // Chromium does not start as root with its sandbox.
  sandbox: z.boolean().default(process.getuid?.() !== 0),
});

export interface Launch {
  settings: z.infer<typeof chromiumSettings>;
  home: string;
}

/** These would send UDP, which goes round a proxy. The two flags for WebRTC are for different builds. */
const NO_UDP = [
  "--disable-quic",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
];

async function launch({ settings, home }: Launch): Promise<Browser> {
  const playwright = loadPlaywright(home);
  const executablePath = findChromium(settings.chromium, home);
  // For the browser's own traffic, and for each context that has no gate of its own.
  const shut = await openGate(() => Promise.reject(new Error("There is no network.")));
  try {
    const browser = await playwright.launch({
      executablePath,
      chromiumSandbox: settings.sandbox,
      proxy: shut.proxy,
      args: NO_UDP,
      env: scrubbedEnvironment([]),
      // The node ends its calls first, and then closes the browser.
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
    return browser.on("disconnected", shut.close);
  } catch (error) {
    shut.close();
    throw error;
  }
}

/** Playwright's words, without its colours and the tail of its log. */
export function reasonOf(error: unknown): string {
  return stripVTControlCharacters(error instanceof Error ? error.message : String(error)).slice(0, MAX_ERROR);
}

/** A headless browser with an empty profile. It runs only while one of its contexts is open. */
export class Chromium {
  #running?: { browser: Promise<Browser>; users: number };

  /** A context has its own cookies and storage. Without a gate it has no network. */
  async newContext(how: Launch, options: BrowserContextOptions, gate?: Gate): Promise<BrowserContext> {
    this.#running ??= { browser: launch(how), users: 0 };
    const running = this.#running;
    running.users++;
    const release = (): void => {
      if (--running.users === 0 && this.#running === running) void this.close();
    };
    try {
      const browser = await running.browser;
      const context = await browser.newContext({ ...options, acceptDownloads: false, proxy: gate?.proxy });
      return context.once("close", release);
    } catch (error) {
      release();
      throw error;
    }
  }

  async close(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.browser.then((browser) => browser.close()).catch(() => {});
  }
}

/** A script can hang a page for ever, and closing its context is what ends a call that waits on it. */
export async function closingOnAbort<Result>(
  context: BrowserContext,
  signal: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  const close = (): Promise<void> => context.close().catch(() => {});
  if (signal.aborted) await close();
  signal.addEventListener("abort", close);
  try {
    return await work();
  } finally {
    signal.removeEventListener("abort", close);
  }
}
