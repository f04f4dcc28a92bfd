import type { BrowserContext } from "playwright-core";
import * as z from "zod";
import { Chromium, chromiumSettings } from "./chromium.ts";
import { type Gate, openGate } from "./gate.ts";
import { addressesFor, type Network, reachSettings } from "./reach.ts";

const MAX_WINDOWS = 8;
const MAX_PAGES = 4;
const ACTION_MS = 10_000;
const NAVIGATION_MS = 30_000;

export const browserSettings = z.strictObject({
  ...chromiumSettings.shape,
  ...reachSettings.shape,
  idleMinutes: z.number().positive().max(1440).default(15),
});

interface Setup {
  settings: z.infer<typeof browserSettings>;
  home: string;
}

/** One session's pages, cookies and storage. */
export interface Window {
  context: BrowserContext;
  gate: Gate;
}

interface Kept {
  window: Promise<Window>;
  calls: number;
  idle?: NodeJS.Timeout;
}

/** Keeps a window for each session, until it has been idle or is the longest unused of too many. */
export class Windows {
  readonly #network: Network;
  readonly #chromium = new Chromium();
  /** In order of use. */
  readonly #kept = new Map<string, Kept>();

  constructor(network: Network) {
    this.#network = network;
  }

  has(session: string): boolean {
    return this.#kept.has(session);
  }

  async use<Result>(
    session: string,
    setup: Setup,
    work: (window: Window) => Promise<Result>,
  ): Promise<Result> {
    const kept = this.#kept.get(session) ?? this.#add(session, setup);
    this.#kept.delete(session);
    this.#kept.set(session, kept);
    clearTimeout(kept.idle);
    kept.calls++;
    try {
      return await work(await kept.window);
    } finally {
      if (--kept.calls === 0 && this.#kept.get(session) === kept)
        kept.idle = setTimeout(() => this.close(session), setup.settings.idleMinutes * 60_000);
    }
  }

  async close(session: string): Promise<void> {
    const kept = this.#kept.get(session);
    this.#kept.delete(session);
    clearTimeout(kept?.idle);
    await kept?.window.then(({ context }) => context.close()).catch(() => {});
  }

  async closeAll(): Promise<void> {
    await Promise.all([this.#chromium.close(), ...[...this.#kept.keys()].map((one) => this.close(one))]);
  }

  #add(session: string, setup: Setup): Kept {
    const [oldest] = this.#kept.keys();
    if (oldest !== undefined && this.#kept.size >= MAX_WINDOWS) void this.close(oldest);
    const kept: Kept = { window: this.#open(setup), calls: 0 };
    const forget = (): void => {
      clearTimeout(kept.idle);
      if (this.#kept.get(session) === kept) this.#kept.delete(session);
    };
    kept.window.then(({ context }) => context.once("close", forget), forget);
    return kept;
  }

  async #open(setup: Setup): Promise<Window> {
    const gate = await openGate((target) => addressesFor(target, setup.settings, this.#network));
    try {
      const context = await this.#chromium.newContext(
        setup,
        { viewport: { width: 1280, height: 800 } },
        gate,
      );
      context.setDefaultTimeout(ACTION_MS);
      context.setDefaultNavigationTimeout(NAVIGATION_MS);
      context.once("close", gate.close).on("page", () => {
        for (const page of context.pages().slice(0, -MAX_PAGES)) page.close().catch(() => {});
      });
      return { context, gate };
    } catch (error) {
      gate.close();
      throw error;
    }
  }
}
