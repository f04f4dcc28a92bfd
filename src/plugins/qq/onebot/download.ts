import { ChannelError, explain } from "nahida-sdk";
import * as z from "zod";
import { fetchMedia } from "../download.ts";
import { callAction } from "./client.ts";
import type { Context } from "./config.ts";
import type { Ref } from "./messages.ts";

/** The specification gives only a path on the server's disk. NapCat and LLBot add these. */
const fileSchema = z.object({ url: z.string().nullish(), base64: z.string().nullish() });

/** The calls that can give a file, best first. */
function callsFor(ref: Ref): [action: string, params: object][] {
  const { file } = ref;
  const fromCache: [string, object] = ["get_file", { file, file_id: file }];
  switch (ref.type) {
    case "image":
      return [["get_image", { file }]];
    case "record":
      return [["get_record", { file, out_format: "mp3" }]];
    case "video":
      return [fromCache];
    case "file": {
      const { group_id } = ref;
      return [
        [group_id ? "get_group_file_url" : "get_private_file_url", { group_id, file_id: file }],
        fromCache,
      ];
    }
  }
}

export async function download(ref: string, context: Context): Promise<Response> {
  const failures: string[] = [];
  for (const [action, params] of callsFor(JSON.parse(ref))) {
    try {
      const { url, base64 } = await callAction(context, action, params, fileSchema);
      return base64 ? new Response(Uint8Array.fromBase64(base64)) : await fetchMedia(url ?? "", context);
    } catch (error) {
      context.signal.throwIfAborted();
      failures.push(explain(error));
    }
  }
  throw new ChannelError(failures.join(" "), {
    fix: "Turning on enableLocalFile2Url on the server may help.",
  });
}
