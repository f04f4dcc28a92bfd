import { CSRF_HEADER } from "../api/route.ts";
import { sameSecret } from "../core/keys.ts";
import { variablesOf } from "../core/settings/layers.ts";
import { SECOND } from "../core/time.ts";
import { type Env, system } from "../durable/env.ts";
import { ADMIN_TOKEN } from "../host/bot.ts";
import { HttpError } from "./errors.ts";
import { loginOf } from "./login-cookie.ts";
import { WrongTokens } from "./wrong-tokens.ts";

const wrongAtApi = new WrongTokens();
/** Any page that the owner visits can send tokens to `/v1` from their address. That must not shut them out of the API. */
const wrongAtOpenAi = new WrongTokens();

/** Whatever a route answers, a browser neither runs it, frames it, keeps it nor lends it to another site. */
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

export function unauthorized(): HttpError {
  const fix = `Send ${ADMIN_TOKEN} as a Bearer token.`;
  return new HttpError(401, "unauthorized", "The admin token is missing or wrong.", fix);
}

function requireToken(env: Env, { headers }: Request, wrongTokens: WrongTokens): void {
  const presented = /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];
  const token = variablesOf(env)(ADMIN_TOKEN);
  if (!presented || !token) throw unauthorized();
  const address = headers.get("cf-connecting-ip") ?? "";
  const seconds = Math.ceil(wrongTokens.waitMs(address, Date.now()) / SECOND);
  if (seconds > 0)
    throw new HttpError(
      429,
      "rate_limited",
      "Too many wrong tokens came from this address.",
      `Wait ${seconds} seconds.`,
    );
  if (sameSecret(presented, token)) return;
  wrongTokens.add(address, presented, Date.now());
  throw unauthorized();
}

/** SameSite is not enough: another port, or another Worker of the account, is the same site. */
function isFromOwnPage({ method, headers, url }: Request): boolean {
  if (!["same-origin", "none"].includes(headers.get("sec-fetch-site") ?? "none")) return false;
  if (headers.has("upgrade")) return URL.parse(headers.get("origin") ?? "")?.host === new URL(url).host;
  return method === "GET" || headers.has(CSRF_HEADER);
}

async function handOver(env: Env, request: Request): Promise<Response> {
  const answer = await system(env).fetch(request);
  const response = new Response(answer.body, answer);
  for (const [name, value] of Object.entries(HEADERS)) response.headers.set(name, value);
  return response;
}

/** Pages of any origin may call this, so the cookie never counts. */
export function serveOpenAi(env: Env, request: Request): Promise<Response> {
  requireToken(env, request, wrongAtOpenAi);
  return handOver(env, request);
}

/** Hands a request to the API. One that proves nothing reaches no object and no storage. */
export async function serveAdmin(env: Env, request: Request): Promise<Response> {
  if (request.headers.has("authorization")) requireToken(env, request, wrongAtApi);
  else if (!(await loginOf(env, request))) throw unauthorized();
  else if (!isFromOwnPage(request)) {
    const fix = `Send the header ${CSRF_HEADER}, from a page of the bot's own origin.`;
    throw new HttpError(403, "forbidden", "The login cookie does not count for this request.", fix);
  }
  return handOver(env, request);
}
