import { expect, test } from "vitest";
import { disablePlugin, enablePlugin } from "../../src/api/routes/plugins.ts";
import { until } from "../bot/harness.ts";
import { startWith } from "./harness.ts";
import { forged, install, upload } from "./installed/harness.ts";

/** Waits for these starts and stops, and no others, and forgets them. */
async function hooksWere(bot, ...expected) {
  const hooks = () => bot.probe.calls.map(({ name }) => name).filter((name) => / (start|stop)$/.test(name));
  await until(() => expect(hooks()).toEqual(expected));
  bot.probe.calls = bot.probe.calls.filter(({ name }) => !expected.includes(name));
}

test("plugins start in the order of their dependencies, stop in reverse, and restart on a change", async () => {
  const bot = await startWith(["top", "base", "ears"]);
  await hooksWere(bot, "base start", "top start");
  await bot.change({ plugins: { base: { greeting: "hi" } } });
  await until(() => expect(bot.told("base start")).toEqual(["hi"]));
  await hooksWere(bot, "top stop", "base stop", "base start", "top start");
  await until(() => expect(bot.told("plugin.enabled").at(-1)).toEqual({ plugin: "top" }));

  const release = Promise.withResolvers();
  bot.probe.respond = ({ name }) => (name === "top tool" ? release.promise : "");
  await bot.send([["top"]]);
  await until(() => expect(bot.told("top tool")).toHaveLength(1));
  expect(await bot.call(disablePlugin, { id: "base" })).toMatchObject({ state: "disabled" });
  await hooksWere(bot, "top stop", "base stop");
  await until(() =>
    expect(bot.told("plugin.disabled").map(({ plugin }) => plugin)).toEqual(["top", "base", "top", "base"]),
  );
  expect(await bot.plugin("top")).toMatchObject({
    state: "waiting",
    reason: expect.stringContaining("base"),
  });
  release.resolve("finished");
  expect(await bot.replies(1)).toEqual(["results: finished"]);
  expect(await bot.ask([["top"]])).toContain("There is no tool top");
  expect(await bot.ask("/top []")).not.toBe("done");

  expect(await bot.ask("/plugins enable base")).toBe("base 1.0.0: enabled");
  await hooksWere(bot, "base start", "top start");
  expect(await bot.audited("plugin.enabled", "base")).toMatchObject([{ actor: "telegram:1" }]);
  await bot.restart();
  await bot.call(enablePlugin, { id: "base" });
  expect(await bot.ask("/top []")).toBe("done");
  await hooksWere(bot);
});

test("a plugin that is malformed or takes another's name is left out, and owners alone manage plugins", async () => {
  const bot = await startWith(["able"]);
  for (const [id, state, reason] of [
    ["shadow", "error", "The command help is taken by commands."],
    ["future", "error", "It needs the SDK ^9.0.0"],
    ["sloppy", "error", "version: expected a version such as 1.0.0. permissions.network.0:"],
    ["thrower", "error", "It has a bug."],
    ["orphan", "waiting", "It needs the plugin absent"],
  ])
    expect(await bot.plugin(id)).toMatchObject({ state, reason: expect.stringContaining(reason) });
  for (const id of ["thrower", "shadow"])
    await expect(upload(bot, forged({ manifest: { id } }))).rejects.toThrow(`The id ${id} is taken`);
  expect(await bot.ask("/help")).toContain("/plugins");
  expect(await bot.ask("/plugins")).toContain("thrower 1.0.0: in error. It has a bug.");
  expect(await bot.ask("/plugins show able")).toContain("secrets ABLE_KEY");
  expect(await bot.ask("/plugins disable ablee")).toBe("There is no plugin ablee. Did you mean able?");
  for (const id of ["telegram", "commands"])
    expect(await bot.ask(`/plugins disable ${id}`)).toContain("could not be enabled again");
  expect(await bot.ask("/plugins disable able", { chat: -5 })).toContain("in private");
  await bot.ask("/plugins disable able", { from: 2 });
  expect(await bot.plugin("able")).toMatchObject({ state: "enabled" });
  await expect(bot.call(enablePlugin, { id: "none" })).rejects.toMatchObject({ status: 404 });
});

test("a start that fails is retried a few times, harms no other plugin, and then waits for an owner", async () => {
  const bot = await startWith(["able"], { settings: { supervision: { cooldownSeconds: 0.1, retries: 2 } } });
  bot.probe.respond = ({ name }) => (name === "base start" ? "throw" : "");
  await bot.change({ disabledPlugins: ["ears"], plugins: { base: { token: "token-of-the-base-plugin" } } });
  const notices = await bot.replies(2);
  expect(notices[0]).toContain("The plugin base is in error. It will be tried again.");
  expect(notices[1]).toContain("plugins enable base");
  await hooksWere(bot, "base start", "base start", "base start");
  const base = await bot.plugin("base");
  expect(base).toMatchObject({
    state: "error",
    reason: expect.stringContaining("Its start failed: base start broke"),
  });
  expect(JSON.stringify([base, notices, bot.logs])).not.toContain("token-of-the-base-plugin");
  expect(await bot.plugin("top")).toMatchObject({ state: "waiting" });
  expect(await bot.ask("/able []")).toBe("done");

  bot.probe.respond = () => "";
  expect(await bot.call(enablePlugin, { id: "base" })).toMatchObject({ state: "enabled" });
  await hooksWere(bot, "base start", "top start");
});

test("a handler that keeps throwing or hanging puts its plugin in error, but not for a guest's calls", async () => {
  const supervision = { maxFaults: 2, cooldownSeconds: 3600 };
  const bot = await startWith(["able", "ears"], { settings: { supervision } });
  bot.probe.respond = ({ name }) => (name === "able tool" ? "throw" : "");
  await bot.ask([["able"], ["able"], ["able"]], { from: 2 });
  for (const where of [{}, {}, { chat: -5 }, { chat: -5 }]) await bot.ask("stall", { from: 2, ...where });
  expect(await bot.ask("mark", { from: 2 })).toBe("echo: <1><2>");
  expect(await bot.plugin("ears")).toMatchObject({ state: "enabled" });
  await bot.ask("stall");
  await bot.ask("stall");
  await bot.reaches("ears", "error");
  expect(await bot.ask("mark", { from: 2 })).toBe("echo: mark");
  expect(await bot.plugin("able")).toMatchObject({ state: "enabled" });

  await bot.send([["able"], ["able"]]);
  await bot.reaches("able", "error");
  await bot.settled();
  await bot.change({ plugins: { able: { greeting: "mended" } } });
  await bot.reaches("able", "enabled");
  expect(await bot.plugin("ears")).toMatchObject({ state: "error" });

  // One that has a provider goes on serving, but no longer holds up replies.
  const manifest = { permissions: { providers: ["forged"], events: ["message.sending"] } };
  const listeners = [{ name: "message.sending", phase: "ordered", priority: 0, timeoutSeconds: 5 }];
  const providers = [{ id: "forged", auth: "key", complete: true }];
  await install(bot, forged({ manifest, listeners, providers }, 'return { value: "7" };'));
  await bot.ask("one");
  await bot.ask("two");
  await bot.reaches("forged", "error");
  await bot.settled();
  const failures = () => bot.logged("listener.failed").filter(({ plugin }) => plugin === "forged").length;
  const before = failures();
  await bot.ask("three");
  await bot.settled();
  expect(failures()).toBe(before);
});

test("a schedule runs once for each due time, across a restart, and not while its plugin is off", async () => {
  const settings = {
    jobs: { minIntervalSeconds: 1 },
    supervision: { maxFaults: 1, cooldownSeconds: 3600 },
  };
  const bot = await startWith(["base", "top"], { settings });
  await bot.change({ plugins: { base: { when: "every 1s" } } });
  await until(() => expect(bot.told("base tick").length).toBeGreaterThan(0));
  await bot.restart();
  const before = bot.told("base tick").length;
  await until(() => expect(bot.told("base tick").length).toBeGreaterThan(before));
  const times = bot.told("base tick");
  expect(new Set(times).size).toBe(times.length);
  expect(times.map((at) => (at - times[0]) % 1000)).toEqual(times.map(() => 0));

  // Its dependent's hangs for the rest of the test, and holds up no other.
  bot.probe.respond = ({ name }) => (name === "top tick" ? "hang" : "");
  await bot.change({ plugins: { top: { when: "every 1s" } } });
  await until(() => expect(bot.told("top tick")).toHaveLength(1));
  const soFar = bot.told("base tick").length;
  await until(() => expect(bot.told("base tick").length).toBeGreaterThan(soFar + 1));
  expect(bot.told("top tick")).toHaveLength(1);

  bot.probe.respond = ({ name }) => (name === "base tick" ? "hang" : "");
  await bot.reaches("base", "error");
  expect((await bot.plugin("base")).reason).toContain("tick failed");
  await bot.change({ plugins: { base: { when: "now and then" } } });
  await until(async () => expect((await bot.plugin("base")).reason).toContain("is not a schedule"));
});
