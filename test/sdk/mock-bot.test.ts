import { definePlugin, PermissionDenied, STORAGE_LIMITS } from "nahida-sdk";
import { mockBot } from "nahida-sdk/testing";
import { expect, test } from "vitest";
import * as z from "zod";

const plugin = (permissions, setup = () => {}, more = {}) =>
  definePlugin({ id: "trial", name: "Trial", version: "1.0.0", permissions, setup, ...more });
const CHAT = { channel: "mock", id: "1", kind: "private" };
const tool = {
  name: "act",
  description: "Act.",
  input: z.object({ n: z.int().default(1) }),
  run: ({ n }) => n,
};

test("a plugin that the bot would refuse is refused", () => {
  const hook = { path: "in", auth: { variable: "IN_TOKEN" }, handle() {} };
  expect(() => mockBot(plugin({ network: ["https://example.com"] }))).toThrow("permissions.network");
  expect(() => mockBot(plugin({}, (bot) => bot.registerWebhook(hook)))).toThrow("permissions.routes");
  const config = z.object({ size: z.int().default(1) });
  expect(() => mockBot(plugin({}, undefined, { config }), { config: { size: "x" } })).toThrow("size");
});

test.each([
  ["network example.com", ({ fetch }) => fetch("https://example.com/")],
  ["storage", ({ store }) => store.get("a")],
  ["storage", ({ blobs }) => blobs.list()],
  ["send owners", ({ send }) => send("owners", "Hi")],
  ["model", ({ askModel }) => askModel({ prompt: "Hi" })],
  ["secrets OTHER_KEY", ({ secret }) => secret("OTHER_KEY")],
  ["services memory:write", ({ memory }) => memory.write("A fact.", "here")],
  ["services workspace:read:instructions", ({ workspace }) => workspace.read("SOUL.md")],
  ["services workspace:manage", ({ workspace }) => workspace.manage.list()],
  ["channels mock", ({ receive }) => receive({ type: "left", chat: CHAT })],
])("a call that needs %s is denied and recorded", async (needed, call) => {
  const bot = mockBot(plugin({ services: ["memory:read", "workspace:read:chat"] }));
  await expect(async () => call(bot.context())).rejects.toThrow(PermissionDenied);
  expect(bot.denied).toEqual([needed]);
});

test("what is declared reaches the test's stand-ins, and a missing one is named", async () => {
  const bot = mockBot(
    plugin({ services: ["memory:read"], secrets: ["OWN_KEY"], model: true, network: ["a.example"] }),
    {
      services: { memory: { search: async (query) => [{ text: query }] } },
      variables: { OWN_KEY: "key" },
      askModel: ({ prompt }) => prompt.toUpperCase(),
    },
  );
  const { memory, secret, askModel, fetch } = bot.context();
  expect(await memory.search("tea", 1)).toEqual([{ text: "tea" }]);
  expect(await secret("OWN_KEY")).toBe("key");
  expect(await askModel({ prompt: "hi" })).toMatchObject({ text: "HI" });
  await expect(memory.list(1)).rejects.toThrow("stand-in for services.memory.list");
  await expect(fetch("https://a.example/")).rejects.toThrow("the option fetch");
  expect(bot.denied).toEqual([]);
});

test("a redirect is checked too, and public leaves out private addresses", async () => {
  const bot = mockBot(plugin({ network: ["public"] }), {
    fetch: () => Response.redirect("http://10.0.0.1/"),
  });
  await expect(bot.context().fetch("https://example.com/", { redirect: "follow" })).rejects.toThrow(
    PermissionDenied,
  );
  expect(bot.requests.map(({ url }) => url)).toEqual(["https://example.com/"]);
});

test("storage holds JSON copies, within the limits", async () => {
  const bot = mockBot(plugin({ storage: true }));
  const { store } = bot.context();
  await store.put("b", { at: new Date(0) });
  await store.put("a", 1);
  expect(await bot.store.get("b")).toEqual({ at: "1970-01-01T00:00:00.000Z" });
  await expect(store.put("c", "x".repeat(STORAGE_LIMITS.valueBytes))).rejects.toThrow("at most");
  expect(await store.list()).toEqual(["a", "b"]);
});

test("a tool's role, input and approval hold", async () => {
  const bot = mockBot(plugin({}, (api) => api.registerTool({ ...tool, needsApproval: ({ n }) => n > 5 })));
  expect(await bot.callTool("act")).toBe(1);
  await expect(bot.callTool("act", {}, { caller: { role: "member" } })).rejects.toThrow("role owner");
  await expect(bot.callTool("act", { n: "2" })).rejects.toThrow("arguments of act are wrong");
  await expect(bot.callTool("act", { n: 6 })).rejects.toThrow("approval");
  expect(await bot.callTool("act", { n: 6 }, { approved: true })).toBe(6);
  await expect(bot.callTool("other")).rejects.toThrow("There are: act.");
});

test("a command gets its arguments, and a group's role holds", async () => {
  const command = { name: "say", aliases: ["s"], description: "Say.", role: "guest", groupRole: "admin" };
  const bot = mockBot(plugin({}, (api) => api.registerCommand({ ...command, run: (args) => args })));
  const [caller, chat] = [{ role: "guest" }, { kind: "group" }];
  expect(await bot.command("/S  a\nb ", { caller })).toBe("a\nb");
  await expect(bot.command("/say a", { caller, chat })).rejects.toThrow("role admin");
  expect(await bot.command("/say a", { caller: { ...caller, isGroupAdmin: true }, chat })).toBe("a");
});

test("listeners change or veto a reply in the order of their priorities", async () => {
  const bot = mockBot(
    plugin({ events: ["message.sending"] }, (api) => {
      api.on("message.sending", ({ markdown }) => ({ markdown: `${markdown}2` }), { priority: 2 });
      api.on("message.sending", ({ markdown }) =>
        markdown ? { markdown: `${markdown}1` } : { veto: "empty" },
      );
    }),
  );
  expect(await bot.emit("message.sending", { chat: CHAT, markdown: "0" })).toEqual({ markdown: "012" });
  expect(await bot.emit("message.sending", { chat: CHAT, markdown: "" })).toEqual({ veto: "empty" });
});

test("a webhook ends a deferred call once, and schedules and the lifecycle run", async () => {
  const bot = mockBot(
    plugin({ routes: ["done"], secrets: ["DONE_TOKEN"] }, (api) => {
      api.registerTool({ ...tool, run: (_, { defer }) => defer(60) });
      api.registerWebhook({
        path: "done",
        auth: { variable: "DONE_TOKEN" },
        handle: async (handle, { finishOperation, log }) =>
          log.info(`${await finishOperation(handle, "ok")}`),
      });
      api.registerSchedule({
        name: "tick",
        when: "every 1h",
        run: ({ at }, { log }) => log.info(`at ${at}`),
      });
      api.registerLifecycle({ start: ({ log }) => log.info("start"), stop: ({ log }) => log.info("stop") });
    }),
  );
  await bot.start();
  const handle = await bot.callTool("act");
  await bot.webhook("done", handle);
  await bot.webhook("done", handle);
  await bot.runSchedule("tick", 5);
  await bot.stop();
  expect(bot.operations).toEqual([{ handle, result: "ok" }]);
  expect(bot.logs.map(({ event }) => event)).toEqual(["start", "true", "false", "at 5", "stop"]);
});
