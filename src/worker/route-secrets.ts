import type { RouteAuth } from "nahida-sdk";
import { deriveToken, sameSecret } from "../core/keys.ts";
import { variablesOf } from "../core/settings/layers.ts";
import type { Env } from "../durable/env.ts";
import { SECRET_KEY } from "../host/bot.ts";
import { HttpError } from "./errors.ts";

/** The operator's secret or, with none set, one that only set-up ever hands out. It needs no storage. */
export async function routeSecret(env: Env, { auth }: { auth: RouteAuth }): Promise<string> {
  const variables = variablesOf(env);
  return (
    variables(auth.variable) ??
    deriveToken(variables(SECRET_KEY) ?? crypto.randomUUID(), `route:${auth.variable}`)
  );
}

function presentedIn(
  { headers, url }: Request,
  { header = "authorization", query }: RouteAuth,
): string | null | undefined {
  const value = headers.get(header);
  const given = header.toLowerCase() === "authorization" ? value?.replace(/^(Bearer|Token) +/i, "") : value;
  return (query && new URL(url).searchParams.get(query)) || given;
}

export async function requireSecret(env: Env, route: { auth: RouteAuth }, request: Request): Promise<void> {
  const presented = presentedIn(request, route.auth);
  if (presented && sameSecret(presented, await routeSecret(env, route))) return;
  throw new HttpError(
    401,
    "unauthorized",
    "The secret is missing or wrong.",
    `It is the value of ${route.auth.variable}.`,
  );
}
