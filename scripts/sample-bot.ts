// A bot with something on every page of the console. It is the real one, between the test servers.
import { setTimeout as sleep } from "node:timers/promises";
import { startInProcess } from "../bench/in-process.ts";
import { type Client, createClient } from "../src/api/client.ts";
import { MAIN_CHAT, sendChatMessage } from "../src/api/routes/chat.ts";
import { readFile, writeFile } from "../src/api/routes/files.ts";
import { createJob } from "../src/api/routes/jobs.ts";
import { addFact } from "../src/api/routes/memory.ts";
import { pairNode } from "../src/api/routes/nodes.ts";
import { setRole } from "../src/api/routes/people.ts";
import { changeSettings } from "../src/api/routes/settings.ts";
import { createWorkspace } from "../src/api/routes/workspaces.ts";
import type { Runtime } from "../src/cli/runtime.ts";
import { Sandbox } from "../test/cli/launch.ts";
import type { World } from "../test/cli/world.ts";
import type { Answer, SeenRequest } from "../test/servers/model.ts";

export const TOKEN = "the-admin-token-of-the-sample-bot";
export const OWNER = 1001;
const [MEMBER, GUEST, STRANGER, GROUP] = [1002, 1003, 1004, -1002000];
const DAY_MS = 86_400_000;

const PLAN = `Here is the week, from \`plants.md\`:

| Plant | Water | Light |
| --- | --- | --- |
| Lotus | Top up on Friday | Full sun |
| Fern | Monday and Thursday | Shade |

**The fern is due today.** I can set a reminder:

- every Monday and Thursday at 08:00
- or only this once`;

function script({ messages, lastUserText: words }: SeenRequest): Answer {
  const slowly = { delayMs: 300 };
  if (messages.at(-1)?.role === "tool")
    return { ...slowly, text: words.includes("week") ? PLAN : "I have asked for that." };
  const call = (name: string, input: object): Answer => ({ ...slowly, toolCalls: [{ name, input }] });
  if (words.includes("week")) return call("workspace_read", { path: "shared/plants.md" });
  if (words.includes("Remember")) return call("memory_write", { text: "The fern stands in the hall." });
  if (words.includes("Research")) return call("agent_spawn", { task: "Compare soil mixes for ferns" });
  if (words.includes("poem")) return { error: { status: 400, message: "The request was refused." } };
  return { ...slowly, text: "Good morning! What can I do for you?" };
}

async function addRecords({ call }: Client): Promise<void> {
  const workspace = "main";
  await call(changeSettings, { timeZone: "Asia/Shanghai", agent: { maxSteps: 30 } });
  await call(changeSettings, { tools: { requireApproval: ["memory_write"] }, agent: { maxSteps: 40 } });
  await call(setRole, { identity: `telegram:${MEMBER}`, role: "member" });
  await call(setRole, { identity: `telegram:${GUEST}`, role: "guest" });
  await call(writeFile, {
    workspace,
    path: "shared/plants.md",
    content: "Lotus: Friday. Fern: Monday, Thursday.",
  });
  for (const rule of ["Keep answers short.", "Use metric units."]) {
    const { content, version } = await call(readFile, { workspace, path: "AGENTS.md" });
    await call(writeFile, { workspace, path: "AGENTS.md", content: `${content}\n- ${rule}`, version });
  }
  await call(createWorkspace, { name: "garden", template: "research", description: "Notes on plants" });
  for (const text of [
    "The household uses metric units.",
    "Recycling is collected on Tuesday.",
    "周末不要在九点之前发提醒。",
  ]) {
    await call(addFact, { text });
  }
}

async function talk(world: World, url: string, { call }: Client): Promise<void> {
  const { telegram } = world;
  for (const words of [
    "Good morning",
    "What needs water this week?",
    "Write a poem",
    "Research soil mixes",
  ]) {
    await world.ask(url, OWNER, words);
  }
  await world.ask(url, MEMBER, "Hello");
  await world.ask(url, STRANGER, "May I use this bot?");
  await world.post(url, GROUP, `@${telegram.bot.username} hello`, OWNER);
  const blocked = { error_code: 403, description: "Forbidden: bot was blocked by the user" };
  telegram.intercept(({ method, payload }) =>
    method === "sendMessage" && Number(payload.chat_id) === GUEST ? blocked : undefined,
  );
  await world.post(url, GUEST, "Hello");

  const session = `telegram:${OWNER}`;
  await call(createJob, { session, when: "0 8 * * 1,4", text: "Water the fern." });
  await call(createJob, {
    session,
    when: "every 12h",
    kind: "prompt",
    text: "Check the forecast, and warn of frost.",
  });
  for (const text of ["What needs water this week?", "Remember that the fern stands in the hall."]) {
    await call(sendChatMessage, { chat: MAIN_CHAT, text });
    await sleep(2500);
  }
}

/** Made-up counts for the days before today, so that the charts have a shape. */
async function addPast({ miniflare }: Runtime): Promise<void> {
  const database = await miniflare.getD1Database("DB");
  for (let ago = 1; ago < 30; ago++) {
    const messages = Math.round(130 - 2 * ago + 35 * Math.sin(ago * 1.1));
    const ms = messages * (2600 + 500 * Math.cos(ago * 1.7));
    const counts = {
      messages,
      failures: ago % 6 === 0 ? 3 : 0,
      ms,
      input: messages * 5200,
      output: messages * 600,
      cached: messages * 3900,
      cost: messages * 0.0011,
    };
    const atNoon = Object.fromEntries(Object.entries(counts).map(([name, count]) => [`${name}:12`, count]));
    await database
      .prepare("INSERT INTO totals (day, bot, others, counts) VALUES (?, 0, 0, ?)")
      .bind(new Date(Date.now() - ago * DAY_MS).toISOString().slice(0, 10), JSON.stringify(atNoon))
      .run();
  }
}

/** Runs until `stack` is disposed, and resolves with its address. */
export async function startSampleBot(stack: AsyncDisposableStack): Promise<string> {
  const variables = {
    NAHIDA_ADMIN_TOKEN: TOKEN,
    NAHIDA_ACCESS: "pairing",
    NAHIDA_OWNERS: `telegram:${OWNER}`,
    NAHIDA_TIME_ZONE: "UTC",
  };
  const { world, url, runtime } = await startInProcess(stack, { variables });
  const client = createClient({ url, token: TOKEN });
  world.model.respond(script);
  await addRecords(client);
  const machine = stack.use(new Sandbox());
  const { code } = await client.call(pairNode, { name: "desktop" });
  machine.nahida(["node", "run", "--url", url, "--pair", code, "--home", machine.path("home")]);
  await talk(world, url, client);
  await addPast(runtime);
  return url;
}
