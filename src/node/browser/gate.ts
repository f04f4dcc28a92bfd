import { once } from "node:events";
import { connect, createServer, isIP, type Socket } from "node:net";
import { explain } from "../../sdk/errors.ts";

const MAX_CONNECTIONS = 256;
const MAX_REFUSALS = 5;

/** SOCKS5, RFC 1928. Chromium gives every host as a name, an IP address too. */
const NO_AUTHENTICATION = Buffer.from([5, 0]);
const CONNECT_BY_NAME = Buffer.from([5, 1, 0, 3]);
const GRANTED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const REFUSED = Buffer.from([5, 2, 0, 1, 0, 0, 0, 0, 0, 0]);

type Target = { host: string; port: number };

export interface Gate {
  /** For Playwright. Without `bypass`, Chromium would reach loopback and link-local addresses directly. */
  proxy: { server: string; bypass: string };
  /** Why connections have failed since the last time that this was asked. */
  takeRefusals(): string[];
  close(): void;
}

async function read(socket: Socket, length: number): Promise<Buffer> {
  for (;;) {
    const bytes: Buffer | null = socket.read(length);
    if (bytes) return bytes;
    await once(socket, "readable");
  }
}

async function readTarget(socket: Socket): Promise<Target> {
  await read(socket, (await read(socket, 2)).readUInt8(1));
  socket.write(NO_AUTHENTICATION);
  if (!CONNECT_BY_NAME.equals(await read(socket, 4))) throw new Error("Only TCP connections are carried.");
  const host = await read(socket, (await read(socket, 1)).readUInt8());
  return { host: host.toString(), port: (await read(socket, 2)).readUInt16BE() };
}

/** The name is not resolved again, since it could then point elsewhere. */
function dial(port: number, addresses: string[]): Socket {
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  return connect({
    host: "admitted.invalid",
    port,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_name, _options, done) => process.nextTick(done, null, found),
  });
}

/**
 * A proxy on loopback through which a browser makes every connection. Unlike Playwright's routing it sees
 * redirects, workers and WebSockets too. `admit` gives the addresses to dial, or throws.
 */
export async function openGate(admit: (target: Target) => Promise<string[]>): Promise<Gate> {
  const sockets = new Set<Socket>();
  const refusals = new Set<string>();

  async function carry(near: Socket): Promise<void> {
    const target = await readTarget(near);
    const addresses = await admit(target);
    if (near.destroyed) return;
    const far = dial(target.port, addresses);
    near.on("close", () => far.destroy());
    await once(far, "connect").catch(() => {
      throw new Error(`Nothing answers at ${target.host}:${target.port}.`);
    });
    far.on("error", () => near.destroy());
    near.write(GRANTED);
    near.pipe(far).pipe(near);
  }

  const server = createServer({ noDelay: true }, (near) => {
    sockets.add(near);
    near.on("error", () => near.destroy()).on("close", () => sockets.delete(near));
    carry(near).catch((error: unknown) => {
      if (near.destroyed) return;
      if (refusals.size < MAX_REFUSALS) refusals.add(explain(error));
      near.resume().end(REFUSED);
    });
  });
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = server.address();
  if (typeof address !== "object" || !address) throw new Error("The browser's proxy has no port.");
  return {
    proxy: { server: `socks5://127.0.0.1:${address.port}`, bypass: "<-loopback>" },
    takeRefusals() {
      const taken = [...refusals];
      refusals.clear();
      return taken;
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
