import type { Item } from "../../api/route.ts";
import * as routes from "../../api/routes/people.ts";
import { DONE } from "../../api/shapes.ts";
import { normalizeCode } from "../../core/codes.ts";
import { spellOutHidden } from "../../core/hidden-characters.ts";
import { audit } from "../../durable/audit.ts";
import { recentBot } from "../../durable/current-bot.ts";
import { type Env, sessionFor } from "../../durable/env.ts";
import { notice } from "../../durable/session/sending/owners.ts";
import { privateChatOf } from "../../host/channels.ts";
import {
  approvePairing,
  deleteRequest,
  denyPairing,
  findRequest,
  listRequests,
  type RequestRow,
} from "../../store/requests.ts";
import { ADMIN, databaseOf, handle, notFound } from "./handler.ts";
import { numberIn, slice } from "./pages.ts";
import { askSession } from "./sessions.ts";

/** Each held call is fetched from its session. */
const MAX_PAGE = 40;

async function describe(
  env: Env,
  { code, kind, subject, label, expiresAt }: RequestRow,
): Promise<Item<typeof routes.listRequests>> {
  const held = kind === "call" ? (await askSession(env, subject, "heldCall", code))?.reply : undefined;
  return {
    code,
    kind,
    subject,
    label,
    expiresAt,
    call: held && { by: held.by, arguments: spellOutHidden(held.arguments) },
  };
}

async function welcome(env: Env, { code, subject, language }: RequestRow): Promise<void> {
  const bot = await recentBot(env);
  const chat = privateChatOf(bot, subject);
  if (!chat) return;
  await sessionFor(env, chat, bot.settings)
    .notify(
      chat,
      notice(`admitted:${code}`, (text) => text.admitted),
      language ?? undefined,
    )
    .catch((error: unknown) => bot.log.warn("pairing.untold", { error }));
}

/** False if it was decided meanwhile. */
async function settle(env: Env, request: RequestRow, choice: "approve" | "deny"): Promise<boolean> {
  const { code, kind, subject } = request;
  const database = await databaseOf(env);
  if (kind === "call") {
    const decided = await env.SESSIONS.getByName(subject).decide(code, choice);
    await deleteRequest(database, code);
    return decided;
  }
  if (choice === "deny") return denyPairing(database, code);
  const isAdmitted = await approvePairing(database, code);
  if (isAdmitted) await welcome(env, request);
  return isAdmitted;
}

export const REQUESTS = [
  handle(routes.listRequests, async ({ cursor, limit: asked }, { env }) => {
    const limit = Math.min(asked, MAX_PAGE);
    const rows = await listRequests(await databaseOf(env), (numberIn(cursor) ?? 0) + limit + 1);
    const { items, next } = slice(rows, { cursor, limit });
    return { items: await Promise.all(items.map((row) => describe(env, row))), next };
  }),
  handle(routes.decideRequest, async ({ choice }, { env, params }) => {
    const request = await findRequest(await databaseOf(env), normalizeCode(params.code));
    if (!request || !(await settle(env, request, choice)))
      notFound("request", "It has expired, or has been decided.");
    const { subject, label, kind } = request;
    const event = choice === "approve" ? "request.approved" : "request.denied";
    await audit(env, { ...ADMIN, event, subject, detail: { label, kind } });
    return DONE;
  }),
];
