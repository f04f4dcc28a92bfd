import { text } from "node:stream/consumers";
import * as types from "@saltify/milky-types";
import { expect } from "vitest";
import { WebSocketServer } from "ws";
import { messageOf, piecesOf, segmentsOf } from "./qq/milky-wire.ts";
import { bytesOf, createWorld, listen, NICKNAME, Refused, SELF } from "./qq/world.ts";

export const MILKY_DIALECTS = ["lagrange", "yogurt", "llbot"] as const;

const APIS = Object.assign({}, ...Object.values(types.zodApiCategories).map(({ apis }) => apis));
const NOT_IN_LAGRANGE = ["get_forwarded_messages", "get_private_file_download_url"];

function actionsOf(world, dialect: string, echo: (message) => void) {
  const chatOf = ({ message_scene, peer_id }) =>
    `${message_scene === "group" ? "group" : "friend"}:${peer_id}`;
  const send = (input) => {
    const chat = input.group_id ? `group:${input.group_id}` : `friend:${input.user_id}`;
    const message = world.post(input, piecesOf(world, dialect, chat, input.message));
    echo(message);
    return { message_seq: message.seq, time: message.time };
  };
  const upload = (input) => {
    const piece = { file: bytesOf(input.file_uri), name: input.file_name };
    world.post(input, [piece]);
    return dialect === "lagrange" && input.user_id ? {} : { file_id: world.idOf(piece) };
  };
  return {
    get_login_info: () => ({ uin: SELF, nickname: NICKNAME }),
    send_private_message: send,
    send_group_message: send,
    upload_private_file: upload,
    upload_group_file: upload,
    get_resource_temp_url: ({ resource_id }) => ({ url: world.freshUrl(resource_id) }),
    get_group_file_download_url: ({ file_id }) => ({ download_url: world.freshUrl(file_id) }),
    get_private_file_download_url({ file_id, file_hash }) {
      if (file_hash !== `hash-${file_id}`) throw new Refused("failed", "Wrong file hash");
      return { download_url: world.freshUrl(file_id) };
    },
    get_message(input) {
      const message = world.find(({ chat, seq }) => chat === chatOf(input) && seq === input.message_seq);
      return { message: messageOf(world, dialect, message) };
    },
    get_forwarded_messages: ({ forward_id }) => ({
      messages: world.resource(forward_id).forward.map(([sender_name, ...pieces], message_seq) => ({
        message_seq,
        sender_name,
        avatar_url: "",
        time: 1,
        segments: segmentsOf(world, dialect, pieces),
      })),
    }),
    get_history_messages(input) {
      const { limit, start_message_seq: start } = input;
      if (limit < 1 || limit > 30) throw new Error("Limit must be between 1 and 30");
      if (dialect === "lagrange" && !start) throw new Refused("failed", "Internal server error");
      const page = world.messages
        .filter(({ chat, seq }) => chat === chatOf(input) && seq <= (start ?? Infinity))
        .slice(dialect === "lagrange" ? -limit - 1 : -limit);
      return {
        messages: page.map((message) => messageOf(world, dialect, message)),
        next_message_seq: dialect === "lagrange" || page.length === 0 ? undefined : page[0].seq - 1,
      };
    },
  };
}

function failure(dialect: string, { kind, message }: Refused) {
  if (dialect === "lagrange") return { status: "failed", retcode: -400, message: "Internal server error" };
  return { status: "failed", retcode: kind === "missing" ? -404 : -500, message };
}

/** A Milky server on loopback. It holds every call, and its own events, to Milky's published schemas. */
export async function startMilkyServer(dialect: (typeof MILKY_DIALECTS)[number]) {
  const world = await createWorld();
  const echoes = [];
  const actions = actionsOf(world, dialect, (message) => {
    if (dialect !== "llbot") echoes.push(milky.deliver(message));
  });

  function run(action: string, body: string) {
    try {
      const input = JSON.parse(body);
      // Parsing drops a key that Milky does not know, and so shows it up.
      expect(APIS[action].requestSchema?.parse(input) ?? {}).toMatchObject(input);
      return { status: "ok", retcode: 0, data: actions[action](input) };
    } catch (error) {
      if (error instanceof Refused) return failure(dialect, error);
      world.rejections.push(`${action}: ${error}`);
      return { status: "failed", retcode: -400, message: String(error) };
    }
  }

  const server = await listen(async (request, response) => {
    const action = request.url.replace(/^\/api\//, "");
    const body = await text(request);
    const json = (answer) =>
      response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
    if (request.headers.authorization !== `Bearer ${milky.accessToken}`) return response.writeHead(401).end();
    if (
      request.method !== "POST" ||
      request.headers["content-type"] !== "application/json" ||
      !actions[action]
    ) {
      world.rejections.push(`${request.method} ${request.url} is no call of Milky's.`);
      return response.writeHead(actions[action] ? 415 : 404).end();
    }
    if (dialect === "lagrange" && NOT_IN_LAGRANGE.includes(action)) return response.writeHead(404).end();
    world.calls.push({ action, body });

    const fault = milky.fault(action);
    if (fault === "breaks after") run(action, body);
    if (typeof fault === "string") request.socket.destroy();
    else if (typeof fault === "number") response.writeHead(fault, { "retry-after": "1" }).end();
    else json(fault ?? run(action, body));
  });

  const stream = new WebSocketServer({
    server: server.http,
    path: "/event",
    verifyClient: ({ req }) => req.headers.authorization === `Bearer ${milky.accessToken}`,
  });

  const milky = Object.assign(world, {
    channel: "milky",
    url: server.url,
    accessToken: "milky-access-token",
    /** While it has no address, events go to those who listen on the WebSocket, and are lost to any other. */
    webhook: { url: "", token: "" },
    listeners: stream.clients,
    /** What goes wrong with a call: an HTTP status, an answer, or a connection that `breaks before` or `after`. */
    fault: (_action: string): number | string | object | undefined => undefined,

    /** Posts an event once, as every implementation does, and returns the status. */
    async emit(event_type: string, data: object, token = milky.webhook.token) {
      const event = { time: Math.floor(Date.now() / 1000), self_id: SELF, event_type, data };
      const body = Buffer.from(JSON.stringify(event));
      if (!milky.webhook.url) {
        for (const listener of stream.clients) listener.send(body, { binary: false });
        return 200;
      }
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const response = await (dialect === "lagrange"
        ? fetch(`${milky.webhook.url}?token=${token}`, { method: "POST", body })
        : fetch(milky.webhook.url, { method: "POST", headers, body }));
      await response.arrayBuffer();
      return response.status;
    },
    async deliver(message) {
      const data = messageOf(world, dialect, message);
      if (dialect !== "lagrange" && !message.pieces.some((piece) => piece.raw))
        expect(types.IncomingMessage.parse(data)).toEqual(data);
      const statuses = [await milky.emit("message_receive", data)];
      const piece = message.pieces.find((piece) => piece.file);
      if (piece && dialect !== "lagrange") {
        const file_id = world.idOf(piece);
        const file = { file_id, file_name: piece.name, file_size: piece.file.length, user_id: message.from };
        const [kind, own] = message.group
          ? ["group_file_upload", { group_id: message.group }]
          : ["friend_file_upload", { file_hash: `hash-${file_id}`, is_self: false }];
        statuses.push(await milky.emit(kind, { ...file, ...own }));
      }
      expect(new Set(statuses)).toEqual(new Set([200]));
      return message;
    },
    say: (pieces, options?) => milky.deliver(world.write(pieces, options)),
    /** Resolves once the bot has taken the echoes of its own messages. */
    echoed: () => Promise.all(echoes),
    async close() {
      await milky.echoed().finally(() => {
        for (const listener of stream.clients) listener.terminate();
        server.close();
        world.cdn.close();
      });
    },
  });
  return milky;
}
