import { expect } from "vitest";
import { listPlugins } from "../../src/api/routes/plugins.ts";
import { startApi } from "../api/harness.ts";
import { until } from "../bot/harness.ts";

export const HOOK_SECRET = "hook-secret-for-the-tests";

/** A bot with the fixtures, of which only `enabled` serve. */
export async function startWith(enabled, { settings, variables, ...options } = {}) {
  const ids = ["able", "other", "bare", "ears", "top", "base"];
  const bot = await startApi({
    project: "plugins",
    variables: { HOOK_SECRET, NAHIDA_DISABLED_PLUGINS: ids.join(), NAHIDA_ACCESS: "open", ...variables },
    ...options,
  });
  const { probe } = bot;
  /** The values that the plugins have told under one name. */
  const told = (name) => probe.calls.filter((call) => call.name === name).map(({ value }) => value);
  const change = async (patch) =>
    expect(await bot.api("PATCH", "/settings", patch)).toMatchObject({ status: 200 });
  await change({
    plugins: Object.fromEntries(ids.map((id) => [id, { url: probe.url }])),
    disabledPlugins: ids.filter((id) => !enabled.includes(id)),
    ...settings,
  });

  const hook = (id, body, secret = HOOK_SECRET) =>
    bot.fetch(`/webhooks/${id}`, { method: "POST", headers: { authorization: `Bearer ${secret}` }, body });
  const plugin = async (id) => (await bot.call(listPlugins)).items.find((one) => one.id === id);
  return Object.assign(bot, {
    told,
    change,
    hook,
    plugin,
    reaches: (id, state) => until(async () => expect(await plugin(id)).toMatchObject({ state })),
    /** Has a plugin make calls with no caller, and gives their results. */
    async alone(id, ...calls) {
      expect((await hook(id, JSON.stringify(calls))).status).toBe(200);
      return told("results").at(-1);
    },
    /** The same in a command of this person's. */
    async as(from, id, ...calls) {
      const before = told("results").length;
      await bot.send(`/${id} ${JSON.stringify(calls)}`, { from });
      await until(() => expect(told("results")).toHaveLength(before + 1));
      await bot.settled(`telegram:${from}`);
      return told("results").at(-1);
    },
    async audited(event, subject) {
      return (await bot.api("GET", `/audit?event=${event}&subject=${subject}&limit=200`)).items;
    },
  });
}
