import { setTimeout as sleep } from "node:timers/promises";
import { explain } from "../sdk/errors.ts";
import type { Api } from "./api.ts";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;
/** Keeps a platform that answers empty polls at once from being asked in a tight loop. */
const EMPTY_POLL_MS = 250;
const CHANNEL_CHECK_MS = 5000;
const MAX_DISTINCT_ERRORS = 20;

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** The bot fetches and stores the events itself. This loop only keeps asking it to. */
async function pollChannel(api: Api, channel: string, signal: AbortSignal): Promise<void> {
  const shown = new Set<string>();
  let cursor: string | undefined;
  let retryMs = FIRST_RETRY_MS;
  while (!signal.aborted) {
    const started = performance.now();
    try {
      const result = await api.poll(channel, cursor);
      if (result.status === "off") return console.log(`${channel}: not polling. ${result.reason}`);
      if (shown.size > 0) console.log(`${channel}: polling works again.`);
      shown.clear();
      retryMs = FIRST_RETRY_MS;
      if (result.cursor !== undefined && result.cursor !== cursor) cursor = result.cursor;
      else await pause(Math.max(0, started + EMPTY_POLL_MS - performance.now()), signal);
    } catch (error) {
      if (signal.aborted) return;
      const message = explain(error);
      if (!shown.has(message) && shown.size < MAX_DISTINCT_ERRORS) {
        shown.add(message);
        console.error(`${channel}: polling failed, and will be tried again. ${message}`);
      }
      await pause(retryMs, signal);
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    }
  }
}

/** Polls each configured channel until `signal` aborts, following changes that are saved meanwhile. */
export async function pollChannels(api: Api, first: string[], signal: AbortSignal): Promise<void> {
  const loops = new Map<string, AbortController>();
  let channels = first;
  while (!signal.aborted) {
    for (const [channel, loop] of loops) {
      if (channels.includes(channel)) continue;
      loop.abort();
      loops.delete(channel);
    }
    for (const channel of channels.filter((id) => !loops.has(id))) {
      const loop = new AbortController();
      loops.set(channel, loop);
      void pollChannel(api, channel, AbortSignal.any([signal, loop.signal]));
    }
    await pause(CHANNEL_CHECK_MS, signal);
    // A bot that is restarting keeps its channels.
    channels = (await api.status().catch(() => undefined))?.channels ?? channels;
  }
}
