import { Response } from "miniflare";
import { type Bundle, buildWorker, MAIN_MODULE } from "../src/cli/build.ts";
import { projectAt } from "../src/cli/project.ts";
import { readWranglerConfig } from "../src/cli/wrangler-config.ts";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld } from "../test/cli/world.ts";
import { newChat, type Target, turn } from "./chats.ts";
import type { Figure } from "./figures.ts";
import { article, OPENING, pdfFile, tagDense, textFile } from "./large-inputs.ts";
import { peakMemory } from "./peak-memory.ts";

const LIMIT_MB = 128;
const SECRETS = { NAHIDA_ADMIN_TOKEN: "a".repeat(64), NAHIDA_SECRET_KEY: "b".repeat(64) };
const REPLY_WITHIN_MS = 120_000;

/** Holds 70 MB of objects and 70 MB of buffers within one task, and has them collected before that ends. */
const CONTROL = `export default { fetch() {
  const held = Array.from({ length: 70 }, () => [new Uint8Array(1e6), new Array(125_000).fill(0.5)]);
  for (let count = 0; count < 20; count++) held.splice(0, held.length, new Array(125_000).fill(0.5));
  return new Response(String(held.length));
} };`;

/** The model fetches a page, or sends back the file that it gets. Throws unless that was really done. */
async function converse({ world: { model, telegram, open }, url }: Target, bytes?: Buffer): Promise<void> {
  model.respond(({ messages, lastUserText }) => {
    if (messages.at(-1)?.role === "tool") return "Done.";
    const call = bytes
      ? { name: "send_file", input: { id: /file_\w+/.exec(lastUserText)?.[0] } }
      : { name: "web_fetch", input: { url: "https://example.com/trees" } };
    return { toolCalls: [call] };
  });
  const chat = newChat();
  const file = bytes && ({ kind: "document", name: "survey", bytes } as const);
  await fetch(`${url}/webhooks/telegram`, {
    method: "POST",
    headers: { "x-telegram-bot-api-secret-token": open.TELEGRAM_WEBHOOK_SECRET ?? "" },
    body: JSON.stringify(telegram.message({ from: chat, chat, text: "Look at this.", file })),
  });
  const returned = (await telegram.waitFor(chat, bytes ? 2 : 1, REPLY_WITHIN_MS))[0]?.file?.bytes;
  const given = JSON.stringify(model.requests.at(-1)?.messages);
  if (!given.includes(OPENING)) throw new Error(`The model was not given the text: ${given.slice(-500)}`);
  if (bytes && !(returned && bytes.equals(returned))) throw new Error("The file did not come back whole.");
}

const CASES: Record<string, { page?: () => string; run(target: Target): Promise<void> }> = {
  "A plain turn": { run: (target) => turn(target, newChat()) },
  "A 5 MB article": { page: article, run: converse },
  "A 5 MB page of tags": { page: tagDense, run: converse },
  "10 MB of text, in and out": { run: (target) => converse(target, textFile()) },
  "A 10 MB PDF, in and out": { run: (target) => converse(target, pdfFile()) },
};

async function peakOf({ page, run }: (typeof CASES)[string], bundle: Bundle): Promise<number> {
  await using world = await startWorld();
  const variables = { ...SECRETS, ...world.open };
  const internet = () => new Response(page?.(), { headers: { "content-type": "text/html" } });
  return await peakMemory({ bundle, variables, internet }, (url) => run({ world, url }));
}

async function controlPeak(): Promise<number> {
  const wrangler = { ...readWranglerConfig(), durable_objects: { bindings: [] } };
  const peak = await peakMemory(
    { bundle: { modules: { [MAIN_MODULE]: CONTROL } }, variables: {}, wrangler },
    fetch,
  );
  if (!(peak > LIMIT_MB)) throw new Error(`The method is broken: it takes 140 MB for ${peak}.`);
  return peak;
}

/** The highest peak of each case, on a new bot in each round. One that is over the limit fails the command. */
export async function isolate(rounds: number): Promise<Figure[]> {
  await using sandbox = new Sandbox();
  const bundle = await buildWorker(projectAt(sandbox.folder));
  const figures = [{ name: "Control: 140 MB within one task", base: [LIMIT_MB], bot: [await controlPeak()] }];
  for (const [name, load] of Object.entries(CASES)) {
    let peak = 0;
    for (let round = 0; round < rounds; round++) peak = Math.max(peak, await peakOf(load, bundle));
    if (peak > LIMIT_MB) process.exitCode = 1;
    figures.push({ name: peak > LIMIT_MB ? `${name}: OVER` : name, base: [LIMIT_MB], bot: [peak] });
  }
  return figures;
}
