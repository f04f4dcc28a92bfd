import { ChannelError, type PluginContext } from "nahida-sdk";

const MAX_REDIRECTS = 2;

/** Fetches an address that the QQ server gave. The plugin's permissions decide each hop. */
export async function fetchMedia(address: string, { fetch, signal }: PluginContext): Promise<Response> {
  let url = URL.parse(address);
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (!url || !/^https?:$/.test(url.protocol))
      throw new ChannelError("The QQ server has no web address for this file.", { permanent: true });
    const response = await fetch(url, { signal });
    // A new response has no `url`, which holds a key.
    if (response.ok) return new Response(response.body, { headers: response.headers });
    await response.body?.cancel();
    const location = response.headers.get("location");
    if (!location) throw new ChannelError(`${url.host} refused a download (${response.status}).`);
    url = URL.parse(location, url.href);
  }
  throw new ChannelError("A download was redirected too often.", { permanent: true });
}
