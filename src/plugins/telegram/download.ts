import { ChannelError, InputError } from "nahida-sdk";
import { type Context, callApi, isRefusal, unreachable } from "./api.ts";
import { apiRootOf, tokenOf } from "./config.ts";

export async function download(ref: string, context: Context): Promise<Response> {
  const { config, signal } = context;
  const file = await callApi(context, (api) => api.getFile({ file_id: ref })).catch((error: unknown) => {
    const isTooBig = isRefusal(error, 400, /file is too big/i);
    throw isTooBig ? new InputError("Telegram lets a bot download files of up to 20 MB.") : error;
  });
  if (!file.file_path) throw new ChannelError("Telegram has no download for this file.", { permanent: true });

  const response = await context
    .fetch(`${apiRootOf(config)}/file/bot${tokenOf(config)}/${file.file_path}`, { signal })
    .catch((error: unknown) => {
      throw unreachable(error, config);
    });
  if (!response.ok) {
    await response.body?.cancel();
    throw new ChannelError(`Telegram refused a download (${response.status}).`);
  }
  // A new response has no `url`, which holds the token.
  return new Response(response.body, { headers: response.headers });
}
