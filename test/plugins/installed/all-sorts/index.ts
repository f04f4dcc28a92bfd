// One of each thing that a plugin can register, but a channel, which an example has.
import { definePlugin, ModelError, secret } from "nahida-sdk";
import * as z from "zod";

export default definePlugin({
  id: "all-sorts",
  name: "All sorts",
  version: "1.0.0",
  permissions: {
    network: [{ config: "url" }],
    storage: true,
    send: ["owners"],
    routes: ["sorts"],
    secrets: ["SORTS_TOKEN"],
    providers: ["sorts"],
    events: ["run.finished"],
  },
  config: z.object({
    url: z.url().optional(),
    key: secret().optional(),
    word: z
      .string()
      .regex(/^[a-z]+$/)
      .default("tea")
      .transform((word) => word.toUpperCase()),
    when: z.string().optional(),
  }),
  setup(bot) {
    const tool = (name, run, more) =>
      bot.registerTool({ name, description: name, input: z.object({}), run, ...more });
    tool("repeat", ({ times }, { config }) => ({ said: config.word.repeat(times) }), {
      input: z.object({
        times: z
          .int()
          .refine((times) => times % 2 === 0, "expected an even number")
          .default(2),
      }),
    });
    tool("keyed", (_, { config, log }) => log.info("keyed", { key: config.key, plugin: "telegram" }), {
      isConfigured: ({ key }) => key !== undefined,
    });
    tool("await_hook", async (_, { defer, store }) => store.put("handle", await defer(60)));
    tool("bytes", async (_, { blobs }) => {
      await blobs.put("b", new Uint8Array([0, 255]));
      return [...(await blobs.get("b"))];
    });
    tool("download", async (_, { config, fetch }) => (await fetch(`${config.url}/packed`)).text());
    tool("impatient", (_, { config, fetch }) =>
      fetch(`${config.url}/never`, { signal: AbortSignal.timeout(50) }),
    );
    tool("hang", () => new Promise((resolve) => setTimeout(resolve, 600_000)), { timeoutSeconds: 0.2 });
    tool("spin", () => {
      for (;;) {
        try {
          while (Math.random() < 2);
        } catch {}
      }
    });

    bot.registerWebhook({
      path: "sorts",
      auth: { variable: "SORTS_TOKEN" },
      handle: async (body, { store, finishOperation }) => finishOperation(await store.get("handle"), body),
    });
    bot.registerSchedule({
      name: "tick",
      when: { config: "when" },
      run: (_, { send }) => send("owners", "Tick."),
    });
    bot.registerLifecycle({
      start: (context) => context.log.info("started", { word: context.config.word }),
      stop: () => console.log("stopped"),
    });
    bot.on("run.finished", ({ outcome }, { log }) => log.info("ran", { outcome }));

    bot.registerProvider({
      id: "sorts",
      auth: "key",
      async complete(_, { connection, fetch, onText }) {
        const response = await fetch(`${connection.baseUrl}/stream`, { headers: { key: connection.apiKey } });
        if (!response.ok) throw new ModelError("rate_limit", "Slow down.", { retryAfterMs: 1 });
        let text = "";
        for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
          onText(piece);
          text += piece;
        }
        return { text, toolCalls: [], finish: "stop" };
      },
    });
  },
});
