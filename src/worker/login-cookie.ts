import { parse, serialize } from "hono/utils/cookie";
import { deriveToken, sameSecret } from "../core/keys.ts";
import { variablesOf } from "../core/settings/layers.ts";
import { SECOND } from "../core/time.ts";
import type { Env } from "../durable/env.ts";
import { ADMIN_TOKEN, SECRET_KEY } from "../host/bot.ts";

export interface Login {
  id: string;
  expiresAt: number;
}

/** `__Host-` keeps a sibling domain from setting it. Plain HTTP is a local bot, and cookies ignore ports. */
function cookieFor(request: Request): { name: string; secure: boolean } {
  const { protocol, port } = new URL(request.url);
  return protocol === "https:"
    ? { name: "__Host-nahida", secure: true }
    : { name: `nahida${port}`, secure: false };
}

/** It covers the admin token, so changing that ends every login. */
function signatureOf(env: Env, { id, expiresAt }: Login): Promise<string> {
  const variables = variablesOf(env);
  const key = variables(SECRET_KEY) ?? crypto.randomUUID();
  return deriveToken(key, `login:${JSON.stringify([id, expiresAt, variables(ADMIN_TOKEN)])}`);
}

/** The `set-cookie` header that gives a browser this login or, with none, takes its login away. */
export async function loginCookie(env: Env, request: Request, login: Login | undefined): Promise<string> {
  const { name, secure } = cookieFor(request);
  const value = login ? [login.id, login.expiresAt, await signatureOf(env, login)].join(".") : "";
  const maxAge = login ? Math.floor((login.expiresAt - Date.now()) / SECOND) : 0;
  return serialize(name, value, { path: "/", httpOnly: true, sameSite: "Strict", secure, maxAge });
}

/** The login that the request's cookie proves. Only the system object knows whether it was logged out. */
export async function loginOf(env: Env, request: Request): Promise<Login | undefined> {
  const { name } = cookieFor(request);
  const [id, expiry, signature] = parse(request.headers.get("cookie") ?? "", name)[name]?.split(".") ?? [];
  if (!id || !signature) return undefined;
  const login = { id, expiresAt: Number(expiry) };
  return login.expiresAt > Date.now() && sameSecret(signature, await signatureOf(env, login))
    ? login
    : undefined;
}
