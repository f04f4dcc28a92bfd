import * as routes from "../../api/routes/login.ts";
import { DONE } from "../../api/shapes.ts";
import { DAY } from "../../core/time.ts";
import { unauthorized } from "../admin.ts";
import { loginCookie, loginOf } from "../login-cookie.ts";
import { type Call, handle } from "./handler.ts";

const LOGIN_LASTS = 14 * DAY;
const MAX_LOGINS = 50;
const KEY = "logins";

/** The ids of the logins that have not been logged out, oldest first. Their cookies say when they expire. */
function openLogins(storage: DurableObjectStorage): string[] {
  return storage.kv.get<string[]>(KEY) ?? [];
}

export async function refuseEndedLogin({
  env,
  storage,
  request,
}: Pick<Call, "env" | "storage" | "request">): Promise<void> {
  if (request.headers.has("authorization")) return;
  const login = await loginOf(env, request);
  if (!login || !openLogins(storage).includes(login.id)) throw unauthorized();
}

export const LOGIN = [
  handle(routes.logIn, async (_, { env, storage, request, headers }) => {
    // A cookie that could renew itself would never expire.
    if (!request.headers.has("authorization")) throw unauthorized();
    const login = { id: crypto.randomUUID(), expiresAt: Date.now() + LOGIN_LASTS };
    storage.kv.put(KEY, [...openLogins(storage), login.id].slice(-MAX_LOGINS));
    headers.set("set-cookie", await loginCookie(env, request, login));
    return { expiresAt: login.expiresAt };
  }),
  handle(routes.checkLogin, async () => DONE),
  handle(routes.logOut, async (_, { env, storage, request, headers }) => {
    const login = await loginOf(env, request);
    storage.kv.put(
      KEY,
      openLogins(storage).filter((id) => id !== login?.id),
    );
    headers.set("set-cookie", await loginCookie(env, request, undefined));
    return DONE;
  }),
];
