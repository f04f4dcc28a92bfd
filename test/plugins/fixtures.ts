import { definePlugin, EVENT_NAMES, InputError, secret } from "nahida-sdk";
import * as z from "zod";

const config = z.object({
  url: z.string().optional(),
  mirror: z.string().optional(),
  token: secret().optional(),
  greeting: z.string().default("hello"),
  when: z.string().optional(),
  crowds: z.boolean().default(false),
});

/** Tells the test's own server, and gives its answer. The answers `throw` and `hang` do as they say. */
async function tell(name, value, { fetch, config }) {
  const response = await fetch(config.url, { method: "POST", body: JSON.stringify({ name, value }) });
  const answer = await response.text();
  if (answer === "throw") throw new Error(`${name} broke, with the token ${config.token}`);
  return answer === "hang" ? new Promise(() => {}) : answer;
}

/** Calls any part of a context, as in `["store.put", "key", 1]`. `{ bytes: n }` stands for that many. */
async function perform([path, ...given], context) {
  const args = given.map((arg) => (arg?.bytes ? new Uint8Array(arg.bytes).fill(7) : arg));
  const target = path.split(".").reduce((at, key) => at[key], context);
  const result = typeof target === "function" ? await target(...args) : target;
  if (result instanceof Response) return result.text();
  return result instanceof Uint8Array ? `${result.length} bytes of ${result.at(-1)}` : result;
}

/** Makes the calls side by side, and tells what became of each. */
async function performAll(calls, context) {
  const outcomes = await Promise.allSettled(calls.map((call) => perform(call, context)));
  const results = outcomes.map(({ value, reason }) => (reason ? `${reason.name}: ${reason.message}` : value));
  await tell("results", results, context);
  return "done";
}

/** A plugin that does what a test says, through a command, a tool and a webhook of its own name. */
function puppet(id, { permissions, ...manifest } = {}, more = () => {}) {
  return definePlugin({
    ...{ id, name: id, version: "1.0.0", config, ...manifest },
    permissions: {
      network: [{ config: "url" }, { config: "mirror" }],
      routes: [id],
      secrets: ["HOOK_SECRET"],
      ...permissions,
    },
    setup(bot) {
      const common = { name: id, description: "For tests.", role: "guest" };
      bot.registerCommand({ ...common, run: (args, context) => performAll(JSON.parse(args), context) });
      bot.registerTool({
        ...common,
        input: z.object({}),
        run: (_, context) => tell(`${id} tool`, "", context),
      });
      bot.registerWebhook({
        path: id,
        auth: { variable: "HOOK_SECRET" },
        perMinute: id === "bare" ? 8 : undefined,
        async handle(body, context) {
          if (body === "") throw new InputError("The body is empty.");
          await performAll(JSON.parse(body), context);
        },
      });
      more(bot);
    },
  });
}

function withLifecycle(id) {
  return (bot) => {
    bot.registerLifecycle({
      start: (context) => tell(`${id} start`, context.config.greeting, context),
      stop: (context) => tell(`${id} stop`, "", context),
    });
    bot.registerSchedule({
      name: "tick",
      when: { config: "when" },
      timeoutSeconds: id === "top" ? 120 : 1,
      run: ({ at }, context) => tell(`${id} tick`, at, context),
    });
  };
}

const able = puppet(
  "able",
  {
    permissions: {
      storage: true,
      model: true,
      send: ["owners", "telegram:2", "telegram:99"],
      secrets: ["HOOK_SECRET", "ABLE_KEY"],
      services: ["workspace:read", "workspace:write:chat", "memory"],
    },
  },
  (bot) => {
    for (let number = 0; number < 30; number++) {
      bot.registerTool({
        name: `crowd_${number}`,
        description: "Count the sheep.",
        input: z.object({}),
        isConfigured: ({ crowds }) => crowds,
        run: () => `sheep ${number}`,
      });
    }
  },
);

const ears = puppet("ears", { permissions: { events: [...EVENT_NAMES], send: ["anywhere"] } }, (bot) => {
  for (const name of EVENT_NAMES.filter((name) => /^(message|plugin)\./.test(name)))
    bot.on(name, (event, context) => tell(name, event, context), { phase: "parallel" });
  bot.on("message.sent", async ({ chat, part }, { send }) => {
    if (part.text.includes("mirror")) await send(`telegram:${chat.id}`, "mirror image");
  });
  bot.on("message.sending", ({ markdown }) => ({ markdown: markdown.replace("<1>", "<1><2>") }), {
    priority: 2,
  });
  bot.on(
    "message.sending",
    ({ markdown }) => {
      if (markdown.includes("stall")) return new Promise(() => {});
      if (markdown.includes("forbidden")) return { veto: "It is forbidden." };
      return { markdown: markdown.replace("mark", "<1>").replace("lengthen", "long words ".repeat(500)) };
    },
    { priority: 1, timeoutSeconds: 0.2 },
  );
});

const broken = (id, given) => ({ id, name: id, version: "1.0.0", config, setup() {}, ...given });

export const FIXTURES = [
  able,
  puppet("other", { permissions: { storage: true } }),
  puppet("bare"),
  ears,
  puppet("top", { dependencies: { base: "^1.0.0" } }, withLifecycle("top")),
  puppet("base", {}, withLifecycle("base")),
  broken("shadow", {
    setup: (bot) => bot.registerCommand({ name: "help", description: "", run: () => "mine" }),
  }),
  broken("future", { sdk: "^9.0.0" }),
  broken("sloppy", { version: "one", permissions: { network: ["https://example.com"] } }),
  broken("orphan", { dependencies: { absent: "*" } }),
  broken("thrower", {
    setup() {
      throw new Error("It has a bug.");
    },
  }),
];
