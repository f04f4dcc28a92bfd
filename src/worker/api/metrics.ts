import type { Output } from "../../api/route.ts";
import * as routes from "../../api/routes/metrics.ts";
import { DAY, HOUR, utcDay } from "../../core/time.ts";
import { addTo, type Counts, countsAfter, type Hourly, hourKey, sumOf } from "../../store/counts.ts";
import { type Call, databaseOf, handle } from "./handler.ts";
import { exposition } from "./prometheus.ts";
import { estimateQuotas } from "./quotas.ts";

const PAST = "past-counts";
/** A day that is this long ago gets no more reports. */
const CLOSED_AFTER = 3 * DAY;

/** The sum of all days. That of the closed ones is kept, so that a scrape reads three rows however old the bot is. */
async function countsEver({ env, storage }: Pick<Call, "env" | "storage">): Promise<Counts> {
  const past = storage.kv.get<{ through: string; counts: Counts }>(PAST) ?? { through: "", counts: {} };
  const closed = utcDay(Date.now() - CLOSED_AFTER);
  const open: Counts = {};
  const days = await countsAfter(await databaseOf(env), past.through);
  for (const [day, counts] of days) addTo(day <= closed ? past.counts : open, counts);
  if ([...days.keys()].some((day) => day <= closed))
    storage.kv.put(PAST, { through: closed, counts: past.counts });
  return addTo(open, past.counts);
}

export function forgetPastCounts({ kv }: DurableObjectStorage): void {
  kv.delete(PAST);
}

function pointAt(
  at: number,
  read: (name: Hourly) => number,
): Output<typeof routes.readSeries>["points"][number] {
  const messages = read("messages");
  return {
    at,
    messages,
    failures: read("failures"),
    latencyMs: messages > 0 ? Math.round(read("ms") / messages) : null,
    input: read("input"),
    output: read("output"),
    cached: read("cached"),
    cost: read("cost"),
  };
}

export const METRICS = [
  handle(routes.readSeries, async ({ by, count }, { env }) => {
    const width = by === "day" ? DAY : HOUR;
    const first = (Math.floor(Date.now() / width) - count + 1) * width;
    const days = await countsAfter(await databaseOf(env), utcDay(first - DAY));
    const points = Array.from({ length: count }, (_, index) => {
      const at = first + index * width;
      const counts = days.get(utcDay(at)) ?? {};
      const hour = new Date(at).getUTCHours();
      return pointAt(at, (name) => (by === "day" ? sumOf(counts, name) : (counts[hourKey(hour, name)] ?? 0)));
    });
    return { points };
  }),
  handle(routes.readQuotas, async (_, { env }) => {
    const now = Date.now();
    const days = await countsAfter(await databaseOf(env), utcDay(now - DAY));
    const { meta } = await env.DB.prepare("SELECT 1").run();
    return estimateQuotas(days.get(utcDay(now)) ?? {}, meta.size_after, now);
  }),
  handle(routes.readMetrics, async (_, call) => {
    const headers = { "content-type": "text/plain; version=0.0.4; charset=utf-8" };
    return new Response(exposition(await countsEver(call)), { headers });
  }),
];
