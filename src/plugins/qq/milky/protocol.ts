import * as z from "zod";
import { fetchMedia } from "../download.ts";
import { type Protocol, SECONDS } from "../protocol.ts";
import { shown } from "../segments.ts";
import { callApi } from "./client.ts";
import type { Config, Context } from "./config.ts";
import { messageSchema, postOf, type Ref, segmentsIn } from "./messages.ts";
import { login, send, upload } from "./send.ts";

const urlSchema = z.object({ url: z.string() });
const fileUrlSchema = z.object({ download_url: z.string() });
const quotedSchema = z.object({ message: messageSchema });
const forwardSchema = z.object({
  messages: z.array(z.object({ sender_name: shown, segments: z.array(z.unknown()).catch([]) })),
});

export async function addressOf(ref: Ref, context: Context): Promise<string> {
  if ("resource_id" in ref) return (await callApi(context, "get_resource_temp_url", ref, urlSchema)).url;
  const action = "group_id" in ref ? "get_group_file_download_url" : "get_private_file_download_url";
  return (await callApi(context, action, ref, fileUrlSchema)).download_url;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

/** A server that is reached through a relay or a tunnel still calls its own machine 127.0.0.1. */
function fromHere(address: string, { baseUrl = "", mediaOrigin }: Config): string {
  const url = URL.parse(address);
  const isLocal = (given: string): boolean => LOOPBACK.test(URL.parse(given)?.hostname ?? "");
  if (!url || !isLocal(address) || isLocal(baseUrl)) return address;
  return new URL(mediaOrigin ?? baseUrl).origin + url.pathname + url.search;
}

export const protocol: Protocol<Config> = {
  id: "milky",
  login,
  send,
  upload,
  async message(peer, id, context) {
    const input = { message_scene: peer.scene, peer_id: peer.id, message_seq: Number(id) };
    return postOf((await callApi(context, "get_message", input, quotedSchema, SECONDS.asking)).message);
  },
  async forward(id, context) {
    const { messages } = await callApi(context, "get_forwarded_messages", { forward_id: id }, forwardSchema);
    return messages.map(({ sender_name, segments }) => ({
      name: sender_name || "unknown",
      segments: segmentsIn(segments),
    }));
  },
  download: async (ref, context) =>
    fetchMedia(fromHere(await addressOf(JSON.parse(ref), context), context.config), context),
};
