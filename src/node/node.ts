import { randomUUID } from "node:crypto";
import manifest from "../../package.json" with { type: "json" };
import { Bodies } from "../protocol/bodies.ts";
import { type EdgeFrame, PROTOCOL } from "../protocol/frames.ts";
import { explain } from "../sdk/errors.ts";
import { Calls } from "./calls.ts";
import { type Credentials, saveCredentials } from "./credentials.ts";
import { Link } from "./link.ts";
import { Relays } from "./relays/index.ts";
import type { RelaySettings } from "./relays/settings.ts";
import type { Offer } from "./settings.ts";

export interface NodeOptions {
  home: string;
  credentials: Credentials;
  offers: Map<string, Offer>;
  relays?: Map<string, RelaySettings>;
  signal: AbortSignal;
  log(line: string): void;
}

/** Serves the bot until the signal aborts, or the bot turns the node away. Running calls end with it. */
export async function runNode(options: NodeOptions): Promise<void> {
  const { home, credentials, offers, signal, log } = options;
  const { url, name } = credentials;
  let { token } = credentials;
  const link = new Link({
    url,
    token: () => token,
    hello: {
      type: "hello",
      protocol: PROTOCOL,
      // What has run is known to this process alone, so the gateway repeats a call to no other.
      instance: randomUUID(),
      version: manifest.version,
      platform: `${process.platform}-${process.arch}`,
      capabilities: [...offers.keys()],
    },
    receive,
    lost: () => relays.lost(),
    log,
  });
  const bodies = new Bodies((frame, bytes) => link.send(frame, bytes));
  const calls = new Calls({ offers, home, bodies, send: (answer) => link.send(answer), log });
  const relays: Relays = new Relays(options.relays ?? new Map(), { home, bodies, link, log });

  function renew(renewed: string): void {
    token = renewed;
    try {
      saveCredentials(home, { ...credentials, token });
    } catch (error) {
      log(`The renewed token could not be saved: ${explain(error)}`);
    }
  }

  function receive(frame: EdgeFrame, bytes: Uint8Array): void {
    switch (frame.type) {
      case "welcome":
        renew(frame.token);
        bodies.resume();
        log(`Connected to ${url} as ${name}.`);
        relays.receive(frame);
        break;
      case "token":
        renew(frame.token);
        break;
      case "check":
        calls.check(frame);
        break;
      case "call":
        if (!signal.aborted) calls.start(frame);
        break;
      case "cancel":
        calls.cancel(frame.id);
        break;
      case "request":
      case "abort":
      case "ack":
        relays.receive(frame);
        break;
      case "read":
      case "chunk":
      case "stop":
        bodies.receive(frame, bytes);
    }
  }

  // The socket outlasts the calls, so that the bot hears how they ended.
  const leaving = new AbortController();
  const leave = (): Promise<void> => calls.stopAll().then(() => leaving.abort());
  signal.addEventListener("abort", leave, { once: true });
  try {
    if (!signal.aborted) await link.keep(leaving.signal);
  } finally {
    relays.close();
    await leave();
    bodies.abort("The node was stopped.");
    await Promise.all(Array.from(offers.values(), ({ capability }) => capability.close?.()));
  }
}
