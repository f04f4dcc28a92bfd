import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/api/client.ts";
import { listAudit } from "../src/api/routes/audit.ts";
import { listFiles } from "../src/api/routes/files.ts";
import { listAllJobs } from "../src/api/routes/jobs.ts";
import { readLogs } from "../src/api/routes/logs.ts";
import { listFacts } from "../src/api/routes/memory.ts";
import { readMetrics, readSeries } from "../src/api/routes/metrics.ts";
import { listNodes } from "../src/api/routes/nodes.ts";
import { listGroups, listPeople, listRequests } from "../src/api/routes/people.ts";
import { listRuns, listSessions, listTranscript } from "../src/api/routes/sessions.ts";
import { listSettingsHistory } from "../src/api/routes/settings.ts";
import { listTasks } from "../src/api/routes/tasks.ts";
import { readUsage } from "../src/api/routes/usage.ts";
import { listSpaces, listWorkspaces } from "../src/api/routes/workspaces.ts";
import { newChat } from "./chats.ts";
import { type Figure, timed } from "./figures.ts";
import { SECRETS, startInProcess } from "./in-process.ts";

const SESSIONS = 10_000;
const WITH_JOBS = 20;
const TURNS = 50;
const LIMIT_MS = 50;

/** One row of each for every session. `i` counts, and `id` is in no order. */
const SEEDS = [
  `sessions (id, kind, name, active_at) SELECT id, iif(i % 5, 'private', 'group'), 'Name ' || i, i`,
  `people (identity, name, role, added_at) SELECT id, 'Name ' || i, 'guest', i`,
  `audit (at, event, subject, detail) SELECT i, 'role.changed', id, '{}'`,
  `tasks (id, kind, label, status, missed, queued_at, tokens) SELECT id || '/1', 'reminder', 'tea', 'done', 0, i, 0`,
  `files (space, workspace, path, bytes, written_by, written_at, tainted, version, content)
    SELECT 'person:' || id, 'main', 'USER.md', 4, id, i, 0, i, 'Tea.'`,
  `fact_spaces (id, name) SELECT i, 'person:' || id`,
  `facts (space, text, source, by, at, tainted, terms) SELECT i, 'Likes tea.', 'stated', id, i, 0, 'likes tea'`,
  `usage SELECT date('now', -(i % 30) || ' days'), id, id, 'model', 'chat', 1, i, i, 0, 0, 0, i, 0, 1`,
];

/** Each list, through HTTP and the typed client. Most of the sessions are rows in D1, which is all that lists read. */
export async function apiLists(rounds: number): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const { world, url, runtime } = await startInProcess(stack, {});
  const { call } = createClient({ url, token: SECRETS.NAHIDA_ADMIN_TOKEN });
  const chat = newChat();
  for (let turn = 0; turn < TURNS; turn++) await world.ask(url, chat, "Hello.");
  for (let job = 0; job < WITH_JOBS; job++) await world.ask(url, newChat(), "/cron add in 5h | tea");
  const database = await runtime.miniflare.getD1Database("DB");
  for (const seed of SEEDS) {
    const counted = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${SESSIONS})`;
    await database
      .prepare(
        `${counted} INSERT INTO ${seed} FROM (SELECT i, 'telegram:9' || (i * 7919 % 10007) AS id FROM n)`,
      )
      .run();
  }
  while (
    (await call(listSessions, { limit: WITH_JOBS + 1 })).items.some(({ activeAt }) => activeAt <= SESSIONS)
  )
    await sleep(200);

  const [session, space] = [`telegram:${chat}`, "person:telegram:97919"];
  const workspace = (await call(listWorkspaces)).items[0]?.name ?? "";
  const lists: Record<string, () => Promise<unknown>> = {
    Sessions: () => call(listSessions),
    "Sessions, a late page": () => call(listSessions, { cursor: "100:telegram:9" }),
    "Sessions, a search": () => call(listSessions, { search: "name 777" }),
    Transcript: () => call(listTranscript, { session }),
    Runs: () => call(listRuns, { session }),
    People: () => call(listPeople),
    "People, a search": () => call(listPeople, { search: "name 777" }),
    Groups: () => call(listGroups),
    Requests: () => call(listRequests),
    Spaces: () => call(listSpaces),
    "Spaces, a search": () => call(listSpaces, { search: "9777" }),
    Workspaces: () => call(listWorkspaces),
    Files: () => call(listFiles, { workspace, space }),
    Facts: () => call(listFacts, { space }),
    Jobs: () => call(listAllJobs),
    Tasks: () => call(listTasks),
    Nodes: () => call(listNodes),
    Audit: () => call(listAudit),
    Logs: () => call(readLogs),
    "Settings history": () => call(listSettingsHistory),
    "Usage by person": () => call(readUsage, { by: "person" }),
    Series: () => call(readSeries),
    Prometheus: async () => (await call(readMetrics)).text(),
  };
  const figures: Figure[] = [];
  for (const [name, list] of Object.entries(lists)) {
    await list();
    const bot = [];
    for (let time = 0; time < 5 * rounds; time++) bot.push(await timed(list));
    figures.push({ name, bot, base: bot.map(() => LIMIT_MS) });
  }
  return figures;
}
