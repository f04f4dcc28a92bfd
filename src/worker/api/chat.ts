import { getMimeType } from "hono/utils/mime";
import { InputError } from "nahida-sdk";
import * as routes from "../../api/routes/chat.ts";
import { DONE } from "../../api/shapes.ts";
import { sessionIdOf } from "../../core/access.ts";
import { ADMIN_SENDER, kindOfFile } from "../../core/web-chat.ts";
import { bodyOf, handle, notFound } from "./handler.ts";
import { numberIn, pageOf } from "./pages.ts";
import { messageIn, mostBytes, openChat } from "./web-chat.ts";

const list = handle(routes.listChatItems, async ({ cursor, limit }, { env, params }) => {
  const { session } = await openChat(env, params.chat);
  return pageOf(
    await session.webItems({ before: numberIn(cursor), limit: limit + 1 }),
    limit,
    ({ id }) => id,
  );
});

// The Worker opens the socket itself, since one that passed through this object would keep it awake.
const watch = handle(routes.watchChat, async (_, { env, params }) => ({
  session: sessionIdOf((await openChat(env, params.chat)).chat),
}));

const say = handle(
  routes.sendChatMessage,
  async ({ key = crypto.randomUUID(), ...given }, { env, params }) => {
    const { chat, session } = await openChat(env, params.chat);
    const files = given.files.length > 0 ? await session.webFiles(given.files) : [];
    if (files.length < given.files.length)
      throw new InputError("This chat has no such upload.", { fix: "Upload the file again." });
    await session.receive(messageIn(chat, { ...given, key, files }));
    return DONE;
  },
);

const command = handle(
  routes.sendChatCommand,
  async ({ key = crypto.randomUUID(), line }, { env, params }) => {
    const { chat, session } = await openChat(env, params.chat);
    await session.receive({ type: "command", key, chat, sender: ADMIN_SENDER, line });
    return DONE;
  },
);

const upload = handle(routes.uploadChatFile, async ({ name }, { env, params, request }) => {
  const { bot, chat, session } = await openChat(env, params.chat);
  return session.webUpload(chat, { name, bytes: await bodyOf(request, mostBytes(bot, name)) });
});

const download = handle(routes.downloadChatFile, async (_, { env, params }) => {
  const { session } = await openChat(env, params.chat);
  const { name, bytes } =
    (await session.webDownload(params.id)) ?? notFound("file", "A chat keeps its files for a limited time.");
  // Never HTML or SVG, which could run on the console's origin.
  const type = kindOfFile(name) === "image" ? getMimeType(name.toLowerCase()) : undefined;
  const encoded = encodeURIComponent(name).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return new Response(bytes, {
    headers: {
      "content-type": type ?? "application/octet-stream",
      "content-disposition": `${type ? "inline" : "attachment"}; filename*=UTF-8''${encoded}`,
    },
  });
});

export const CHAT = [list, watch, say, command, upload, download];
