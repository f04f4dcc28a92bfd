import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as z from "zod";
import { explain } from "../../sdk/errors.ts";
import { workingFolder } from "../folders.ts";
import { killTree, scrubbedEnvironment } from "../processes.ts";

/** `npx` may have to download the server first. */
const START_MS = 120_000;
const MAX_MESSAGE_BYTES = 8_000_000;
const KEPT_STDERR = 20_000;
const SHOWN_STDERR = 400;
/** Shorter values, such as `1`, are no secrets. */
const SHORTEST_SECRET = 6;

const text = z.string("It must be text. Put a number, true or false in quotes.");

export const serverSettings = z.strictObject({
  command: text.min(1),
  args: z.array(text).default([]),
  env: z.record(z.string(), text).default({}),
  inherit: z.array(text).default([]),
  cwd: text.optional(),
  // It comes with the snippets that servers publish for other clients.
  type: z.literal("stdio").optional(),
});
type ServerSettings = z.infer<typeof serverSettings>;

interface Running {
  client: Client;
  ready: Promise<void>;
  /** The error, with the server's last words if it has ended. */
  explained(error: unknown): Error;
  stop(): Promise<void>;
}

function start(settings: ServerSettings, home: string, onEnd: () => void): Running {
  const { command, args, inherit } = settings;
  const env = z.record(z.string(), z.string()).parse({ ...scrubbedEnvironment(inherit), ...settings.env });
  const secrets = [...inherit, ...Object.keys(settings.env)]
    .map((name) => env[name] ?? "")
    .filter((value) => value.length >= SHORTEST_SECRET);
  const masked = (said: string): string =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), said);
  const transport = new StdioClientTransport({
    command,
    args,
    env,
    cwd: workingFolder(home, settings.cwd),
    stderr: "pipe",
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  let stderr = "";
  transport.stderr?.on("data", (chunk: Buffer) => {
    stderr = (stderr + chunk.toString()).slice(-KEPT_STDERR);
  });

  let hasEnded = false;
  function end(): void {
    hasEnded = true;
    onEnd();
  }
  const client = new Client({ name: "nahida", version: "1.0.0" });
  client.onclose = end;
  client.onerror = (error) => {
    stderr = `${stderr}\n${error.message}`.slice(-KEPT_STDERR);
  };
  const ready = client.connect(transport, { timeout: START_MS });
  ready.catch(end);
  return {
    client,
    ready,
    explained(error) {
      const reason = masked(explain(error));
      if (!hasEnded) return new Error(reason);
      const lastWords = masked(stderr).trim().slice(-SHOWN_STDERR);
      return new Error(
        `The server has ended, and the next call starts it again. ${reason} ${lastWords}`.trim(),
      );
    },
    async stop() {
      // `npx` and its like leave the server itself running when they alone are ended.
      if (transport.pid) await killTree(transport.pid);
      await client.close();
    },
  };
}

/** A start that one call has given up on goes on for the next. */
function untilAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((done, fail) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => fail(signal.reason), { once: true });
    work.then(done, fail);
  });
}

/** Servers that run as programs. Each is started by the first call that finds it not running. */
export class StdioServers {
  readonly #running = new Map<string, Running>();

  async use<Result>(
    name: string,
    { settings, home, signal }: { settings: ServerSettings; home: string; signal: AbortSignal },
    work: (client: Client) => Promise<Result>,
  ): Promise<Result> {
    const running = this.#running.get(name) ?? this.#start(name, settings, home);
    try {
      await untilAborted(running.ready, signal);
      return await work(running.client);
    } catch (error) {
      throw running.explained(error);
    }
  }

  async stopAll(): Promise<void> {
    await Promise.allSettled([...this.#running.values()].map((running) => running.stop()));
  }

  #start(name: string, settings: ServerSettings, home: string): Running {
    const forget = (): void => {
      if (this.#running.get(name) === starting) this.#running.delete(name);
    };
    const starting = start(settings, home, forget);
    this.#running.set(name, starting);
    return starting;
  }
}
