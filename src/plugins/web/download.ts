import { InputError, NahidaError, type PluginContext } from "nahida-sdk";
import { request } from "./http.ts";

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const ACCEPT = "text/html, text/markdown, text/plain;q=0.9, */*;q=0.8";

function webAddress(address: string, base?: URL): URL {
  const url = URL.parse(address, base?.href);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError(
      `${base ? "The page redirects to what is" : "That is"} not an http or https address.`,
    );
  if (url.username || url.password) throw new InputError("An address with a login in it is not fetched.");
  return url;
}

function adviceFor(status: number): string {
  if (status === 404 || status === 410) return "There is no such page. Check the address, or search for it.";
  if (status === 429) return "It limits how often it is asked. Try later, or use another source.";
  if (status >= 500) return "The site is failing. Try later, or use another source.";
  if (status === 401 || status === 403) return "It needs a login or turns bots away. Use another source.";
  return "Use another source.";
}

/** Follows redirects to a successful response. The host checks the address of each hop. */
export async function download(
  address: string,
  context: PluginContext,
): Promise<{ url: URL; response: Response }> {
  const hasScheme = /^\s*[a-z][a-z\d+.-]*:(?!\d)/i.test(address);
  let url = webAddress(hasScheme ? address : `https://${address.trim()}`);
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const response = await request(url, context, { headers: { accept: ACCEPT } });
    const { ok, status, headers } = response;
    if (ok) return { url, response };
    await response.body?.cancel();
    const location = REDIRECTS.includes(status) && headers.get("location");
    if (!location) throw new NahidaError(`${url.host} answered ${status}.`, { fix: adviceFor(status) });
    url = webAddress(location, url);
  }
  throw new NahidaError(`The page redirects more than ${MAX_REDIRECTS} times.`, {
    fix: "It may need cookies. Use another source.",
  });
}
