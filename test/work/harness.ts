import { expect } from "vitest";
import { OWNER, obedient, resultsOf, startBot, until } from "../bot/harness.ts";

export const MEMBER = 2;
export const GUEST = 3;
export const HOME = `telegram:${OWNER}`;
export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

export const isChild = ({ system }) => system.includes("# Your part");
/** The task, prompt or checklist in a child's request. */
export const taskOf = ({ messages }) =>
  messages[0].text
    .split(/^\[note It is .*\n/m)
    .at(-1)
    .trim();

/** A bot whose chats obey, and repeat the notes that they get. Its children answer as `child` says. */
export async function startWorkBot({ child = (task) => `did ${task}`, variables, ...options } = {}) {
  const bot = await startBot({
    variables: {
      NAHIDA_MEMBERS: `telegram:${MEMBER}`,
      NAHIDA_GUESTS: `telegram:${GUEST}`,
      NAHIDA_JOBS_MIN_INTERVAL_SECONDS: "1",
      NAHIDA_JOBS_RUNS_PER_DAY: "100000",
      ...variables,
    },
    ...options,
  });
  const work = Object.assign(bot, {
    child,
    childRequests: () => bot.model.requests.filter(isChild),
    texts: (chat = OWNER) => bot.telegram.sentTo(chat).map((message) => message.text),
    /** Waits for a message that matches, and returns it. */
    said: (pattern, chat = OWNER) =>
      until(() => {
        // A slow run's answer takes the place of its preview in a group.
        const edited = bot.telegram.view(chat).map((message) => message.text);
        const found = [...work.texts(chat), ...edited].find((text) => text.match(pattern));
        expect(found, `${pattern} in ${JSON.stringify(work.texts(chat))}`).toBeDefined();
        return found;
      }, 25_000),
    ledger: async (query = "") => (await bot.api("GET", `/tasks?${query}`)).items.reverse(),
    /** Waits until the ledger has these statuses, oldest first, and returns its lines. */
    statuses: (expected, query) =>
      until(async () => {
        const tasks = await work.ledger(query);
        expect(tasks.map((task) => task.status)).toEqual(expected);
        return tasks;
      }, 25_000),
    /** Makes the directory have a session overdue, and runs the cron trigger. */
    async sweep(session = HOME) {
      await until(async () =>
        expect(
          await bot.d1("UPDATE sessions SET due_at = 1 WHERE id = ? RETURNING id", session),
        ).toHaveLength(1),
      );
      await bot.runtime.triggerCron();
    },
    /** As if the bot had been down since a job was due at this time, and its alarm had been lost. */
    async backdate(id, at, session = HOME) {
      await until(async () =>
        expect(await bot.d1("SELECT 1 FROM sessions WHERE id = ?", session)).toHaveLength(1),
      );
      await bot.sql(
        session,
        "UPDATE jobs SET due_at = ?1, job = json_set(job, '$.nextAt', ?1) WHERE id = ?2",
        at,
        id,
      );
      await bot.restart();
      await work.sweep(session);
    },
  });
  bot.model.respond((request) => {
    if (isChild(request)) {
      const task = taskOf(request);
      if (request.lastUserText.includes("The pending call")) return "it has ended";
      return task.startsWith("[[") ? obedient({ ...request, lastUserText: task }) : work.child(task, request);
    }
    const last = request.messages.at(-1);
    if (resultsOf(request).length > 0 || last.text.includes("[meta ")) return obedient(request);
    return `heard: ${last.text.replaceAll("[note ", "(")}`;
  });
  return work;
}
