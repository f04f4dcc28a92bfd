import { once } from "node:events";
import * as z from "zod";
import { eventOf, forwardOf, nodes, outgoing, piecesOf } from "./qq/onebot-wire.ts";
import { bytesOf, createWorld, NICKNAME, Refused, SELF } from "./qq/world.ts";

export const ONEBOT_DIALECTS = ["napcat", "llbot", "standard"] as const;

const string = z.string();
const request = z.strictObject({ action: string, params: z.looseObject({}), echo: z.unknown() });

/** By action, the shape of its parameters and what it does. */
function actionsOf(world, dialect: string, echo: (message) => void) {
  const post = (params, pieces) => {
    const message = world.post(params, pieces);
    echo(message);
    return { message_id: message.id };
  };
  const perChat = (to: string, receiver: object) => ({
    [`send_${to}_msg`]: [{ ...receiver, message: outgoing }, (p) => post(p, piecesOf(world, p.message))],
    [`upload_${to}_file`]: [
      { ...receiver, file: string, name: string },
      (p) => void post(p, [{ file: bytesOf(p.file), name: p.name }]),
    ],
    ...(dialect !== "standard" && {
      [`send_${to}_forward_msg`]: [
        { ...receiver, messages: nodes },
        (p) =>
          post(p, [{ forward: p.messages.map(({ data }) => [data.name, ...piecesOf(world, data.content)]) }]),
      ],
    }),
  });
  const fileUrl = ({ file_id }) => ({ url: world.freshUrl(file_id) });
  const onDisk = (file: string) => {
    const { file: bytes, voice } = world.resource(file);
    return { file: `/data/${file}`, url: `/data/${file}`, base64: (bytes ?? voice).toString("base64") };
  };
  return {
    ...perChat("private", { user_id: z.int() }),
    ...perChat("group", { group_id: z.int() }),
    get_login_info: [{}, () => ({ user_id: SELF, nickname: NICKNAME })],
    get_forward_msg: [{ id: string }, ({ id }) => forwardOf(world, dialect, world.resource(id))],
    get_image: [{ file: string }, ({ file }) => ({ file: `/data/${file}`, url: world.freshUrl(file) })],
    get_record: [{ file: string, out_format: z.literal("mp3") }, ({ file }) => onDisk(file)],
    get_file: [{ file: string, file_id: string }, ({ file }) => onDisk(file)],
    get_group_file_url: [{ group_id: z.int(), file_id: string }, fileUrl],
    ...(dialect !== "standard" && { get_private_file_url: [{ file_id: string }, fileUrl] }),
    get_msg: [
      { message_id: z.int32() },
      ({ message_id }) => {
        const event = eventOf(
          world,
          dialect,
          world.find(({ id }) => id === message_id),
        );
        const { time, message_type, sender, message } = event;
        return dialect === "standard"
          ? { time, message_type, message_id, real_id: 1, sender, message }
          : event;
      },
    ],
  };
}

/** A OneBot v11 server that dials the bot, as a universal client. It checks every call's shape. */
export async function startOneBotServer(dialect: (typeof ONEBOT_DIALECTS)[number]) {
  const world = await createWorld();
  const actions = actionsOf(world, dialect, (message) => onebot.deliver(message));
  let socket: WebSocket | undefined;

  function answer(frame: string) {
    const { action, params, echo } = request.parse(JSON.parse(frame));
    const failed = (retcode, message) => ({
      status: "failed",
      retcode,
      data: null,
      message,
      wording: message,
      echo,
    });
    world.calls.push({ action, params });
    if (!actions[action]) return failed(1404, `不支持的Api ${action}`);
    const [shape, act] = actions[action];
    try {
      return { status: "ok", retcode: 0, data: act(z.strictObject(shape).parse(params)) ?? null, echo };
    } catch (error) {
      if (error instanceof Refused) return failed(1200, error.message);
      world.rejections.push(`${action}: ${error}`);
      return failed(1400, String(error));
    }
  }

  const onebot = Object.assign(world, {
    channel: "onebot",
    accessToken: "onebot-access-token",
    /** Set to carry out the next call and hang up before answering it. */
    hangsUp: false,

    /** Resolves with the socket once it is open, and rejects if the bot refuses it. */
    async connect(url: string, token = onebot.accessToken) {
      const headers = {
        "x-self-id": String(SELF),
        "x-client-role": "Universal",
        ...(token && { authorization: `Bearer ${token}` }),
      };
      const dialled = new WebSocket(url.replace(/^http/, "ws"), { headers });
      dialled.onmessage = ({ data }) => {
        const reply = JSON.stringify(answer(data));
        if (onebot.hangsUp) dialled.close();
        else dialled.send(reply);
        onebot.hangsUp = false;
      };
      await new Promise((resolve, reject) => {
        dialled.onopen = resolve;
        dialled.onerror = () => reject(new Error("The connection was refused."));
      });
      socket = dialled;
      onebot.emit({ post_type: "meta_event", meta_event_type: "lifecycle", sub_type: "connect" });
      onebot.emit({
        post_type: "meta_event",
        meta_event_type: "heartbeat",
        status: { online: true },
        interval: 30_000,
      });
      return dialled;
    },
    async disconnect() {
      if (!socket || socket.readyState === WebSocket.CLOSED) return;
      socket.close();
      await once(socket, "close");
    },
    /** An event with no connection is lost, as on a real server. */
    emit(event: object) {
      const whole = { time: Math.floor(Date.now() / 1000), self_id: SELF, ...event };
      if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(whole));
    },
    deliver(message) {
      onebot.emit(eventOf(world, dialect, message));
      return message;
    },
    say: (pieces, options?) => onebot.deliver(world.write(pieces, options)),
    close() {
      socket?.close();
      world.cdn.close();
    },
  });
  return onebot;
}
