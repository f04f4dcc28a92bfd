import { once } from "node:events";
import { createServer } from "node:http";
import { vi } from "vitest";

export const SELF = 20_002;
export const NICKNAME = "纳西妲";

/**
 * A piece of a message, whichever protocol carries it: a string, `{ at }`, `{ reply: message }`, `{ image: bytes }`,
 * `{ voice: bytes }`, `{ file: bytes, name }`, `{ forward: [[name, ...pieces]] }`, or `{ raw: segment }`.
 */
// biome-ignore lint/suspicious/noExplicitAny: each fake reads the one field that a piece has
export type Piece = any;

/** A failure that the real server would give too. Any other error is a fault of the bot's. */
export class Refused extends Error {
  readonly kind: "missing" | "failed";

  constructor(kind: "missing" | "failed", message: string) {
    super(message);
    this.kind = kind;
  }
}

export async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    http: server,
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    close: () => void server.close().closeAllConnections(),
  };
}

/** The bytes of a URI. The bot must never make the server open its own disk or network. */
export function bytesOf(uri: string): Buffer {
  if (!uri.startsWith("base64://") || /[^A-Za-z0-9+/=]/.test(uri.slice(9)))
    throw new Error(`Not a base64 URI: ${uri.slice(0, 80)}`);
  return Buffer.from(uri.slice("base64://".length), "base64");
}

/** QQ itself, behind either protocol: chats with numbered messages, and media at addresses that work once. */
export async function createWorld() {
  const resources = new Map<string, Piece>();
  const addresses = new Map<string, Buffer>();
  const cdn = await listen((request, response) => {
    const bytes = addresses.get(request.url);
    addresses.delete(request.url);
    if (request.headers.authorization) world.rejections.push("A download carried a token.");
    response.writeHead(bytes ? 200 : 400).end(bytes ?? '{"retcode":-5503007}');
  });

  const world = {
    cdn,
    messages: [],
    /** What the bot has posted: `{ chat, text, pieces }`. A chat is `friend:<id>` or `group:<id>`. */
    sent: [],
    calls: [],
    /** Calls that break the protocol. A test fails if there are any. */
    rejections: [] as string[],
    /** The kinds of piece that sends fail on, such as `video`, with the server's words. */
    refuses: {} as Record<string, string>,

    /** A message that exists on QQ. Nothing is delivered. */
    write(pieces: Piece, { from = 10_001, group = undefined, name = `User ${from}`, ...rest } = {}) {
      const peer = group ?? rest.to ?? from;
      const chat = `${group ? "group" : "friend"}:${peer}`;
      const seq = 100 + world.messages.filter((message) => message.chat === chat).length;
      const id = -1_000_003 * (world.messages.length + 1);
      const time = Math.floor(Date.now() / 1000);
      const message = { chat, group, peer, seq, id, time, from, name, role: "member", ...rest };
      world.messages.push(Object.assign(message, { pieces: [pieces].flat() }));
      return message;
    },
    /** Posts for the bot. */
    post({ group_id, user_id }, pieces: Piece[]) {
      if (pieces.length === 0 || pieces.includes("")) throw new Error("A message or its text is empty.");
      if (!group_id && pieces.some((piece) => Object.hasOwn(piece, "at")))
        throw new Error("A mention is in a private chat.");
      if (pieces.length > 1 && pieces.some((piece) => piece.forward || piece.video || piece.voice))
        throw new Error("A forward, a video or a voice message must stand alone.");
      const refused = pieces.flatMap((piece) => (typeof piece === "string" ? "text" : Object.keys(piece)));
      const kind = refused.find((key) => world.refuses[key]);
      if (kind) throw new Refused("failed", world.refuses[kind]);
      const message = world.write(pieces, { from: SELF, name: NICKNAME, group: group_id, to: user_id });
      const text = pieces.filter((piece) => typeof piece === "string").join("");
      world.sent.push(Object.assign(message, { text }));
      return message;
    },
    find(matches: (message) => boolean) {
      const message = world.messages.find((message) => !message.recalled && matches(message));
      if (!message) throw new Refused("missing", "Message not found");
      return message;
    },
    /** The id by which a piece is fetched. */
    idOf(piece: Piece): string {
      const id = [...resources].find(([, known]) => known === piece)?.[0] ?? `Eh_${resources.size}-Qx`;
      resources.set(id, piece);
      return id;
    },
    resource(id: string): Piece {
      if (!resources.has(id) || resources.get(id).gone) throw new Refused("missing", "Resource not found");
      return resources.get(id);
    },
    freshUrl(id: string): string {
      const { image, voice, file, url } = world.resource(id);
      const path = `/download?fileid=${id}&rkey=${crypto.randomUUID()}`;
      addresses.set(path, image ?? voice ?? file);
      return url ?? cdn.url + path;
    },
    /** The address in an event. */
    expiredUrl: `${cdn.url}/download?rkey=expired`,
    callsOf: (action: string) => world.calls.filter((call) => call.action === action),
    /** Everything that the bot has posted, once there are `count` messages. */
    async waitFor(count: number) {
      const check = () => {
        if (world.sent.length < count)
          throw new Error(`${world.sent.length} of ${count} messages were sent.`);
      };
      await vi.waitFor(check, { timeout: 10_000, interval: 10 });
      return world.sent;
    },
  };
  return world;
}
