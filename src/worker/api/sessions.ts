import * as routes from "../../api/routes/sessions.ts";
import { DONE } from "../../api/shapes.ts";
import type { Env } from "../../durable/env.ts";
import type { Matter, Question, Reply } from "../../durable/session/admin/desk.ts";
import { pageOfSessions } from "../../store/rosters.ts";
import { type Call, databaseOf, handle, notFound, wholeNumber } from "./handler.ts";
import { numberIn, pageOf, slice } from "./pages.ts";

export async function askSession<M extends Matter>(
  env: Env,
  session: string,
  matter: M,
  question: Question<M>,
): Promise<{ reply: Reply<M> } | undefined> {
  const json = await env.SESSIONS.getByName(session).attend(matter, question);
  return json === undefined ? undefined : JSON.parse(json);
}

async function ask<M extends Matter>(
  { env, params }: Call<{ session: string }>,
  matter: M,
  question: Question<M>,
): Promise<Reply<M>> {
  return ((await askSession(env, params.session, matter, question)) ?? notFound("session")).reply;
}

async function settle(
  call: Call<{ session: string; id: string }>,
  choice: "retry" | "discard",
): Promise<typeof DONE> {
  return (await ask(call, choice, wholeNumber(call.params.id, "Its id")))
    ? DONE
    : notFound("undelivered reply");
}

export const SESSIONS = [
  handle(routes.listSessions, async ({ cursor, limit, ...filters }, { env }) => {
    const [time, ...id] = cursor?.split(":") ?? [];
    const activeAt = numberIn(time);
    const before = activeAt === undefined ? undefined : { activeAt, id: id.join(":") };
    const rows = await pageOfSessions(await databaseOf(env), { ...filters, before, limit: limit + 1 });
    return pageOf(rows, limit, (last) => `${last.activeAt}:${last.id}`);
  }),
  handle(routes.readSession, (_, call) => ask(call, "status", undefined)),
  handle(routes.stopSession, async (_, call) => ({ stopped: await ask(call, "stop", undefined) })),
  handle(routes.listTranscript, ({ cursor, limit }, call) =>
    ask(call, "transcript", { before: numberIn(cursor), limit }),
  ),
  handle(routes.listRuns, ({ cursor, limit }, call) =>
    ask(call, "runs", { before: numberIn(cursor), limit }),
  ),
  handle(routes.listUndelivered, async (paging, call) =>
    slice(await ask(call, "undelivered", undefined), paging),
  ),
  handle(routes.retryUndelivered, (_, call) => settle(call, "retry")),
  handle(routes.discardUndelivered, (_, call) => settle(call, "discard")),
];
