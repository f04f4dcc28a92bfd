import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";

const FIRST_WAIT_MS = 100;
/** Events are missed for as long as it waits, and the service is near. */
const LONGEST_WAIT_MS = 2000;
const HANDSHAKE_MS = 10_000;
const KEEP_ALIVE_MS = 30_000;

interface ListenOptions {
  headers: Record<string, string>;
  signal: AbortSignal;
  receive(event: Uint8Array): void;
  log(line: string): void;
}

/** Stays connected to a local service's WebSocket until the signal aborts. */
export async function listen(url: string, { headers, signal, receive, log }: ListenOptions): Promise<void> {
  let told = "";
  for (let failures = 0; !signal.aborted; failures++) {
    const socket = new WebSocket(url.replace(/^http/, "ws"), { headers, handshakeTimeout: HANDSHAKE_MS });
    const end = (): void => socket.terminate();
    let cause = "the connection was closed";
    signal.addEventListener("abort", end);
    socket.on("upgrade", (response) => response.socket.setKeepAlive(true, KEEP_ALIVE_MS));
    socket.on("open", () => {
      told = "";
      log("Listening for events.");
    });
    socket.on("message", (data: Buffer) => {
      failures = 0;
      receive(data);
    });
    socket.on("error", (error) => {
      cause = error.message || "the service cannot be reached";
    });
    await new Promise((resolve) => socket.on("close", resolve));
    signal.removeEventListener("abort", end);
    if (cause !== told && !signal.aborted) log(`Not listening for events: ${cause}. It keeps trying.`);
    told = cause;
    const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** failures);
    await sleep(wait, undefined, { signal }).catch(() => undefined);
  }
}
