// Plays a conversation through the real bot, with the test servers in place of Telegram and the model.
import { styleText } from "node:util";
import { Sandbox } from "../test/cli/launch.ts";
import { startWorld, type World } from "../test/cli/world.ts";
import type { Answer, SeenRequest } from "../test/servers/model.ts";

const PERSON = { id: 42, first_name: "Traveler" };
const NOTE = { path: "notes/plants.md", content: "Water the lotus on Friday." };

function show(speaker: "You" | "Nahida" | "Tool", text: string): void {
  const color = ({ You: "cyan", Nahida: "green", Tool: "dim" } as const)[speaker];
  console.log(`${styleText(color, speaker.padEnd(8))}${text.replaceAll("\n", `\n${" ".repeat(8)}`)}`);
}

/** Calls the tool that the message asks for, then answers with what the bot says the tool returned. */
function script({ messages, lastUserText }: SeenRequest): Answer {
  const [request, result] = messages.slice(-2);
  const call = request?.toolCalls?.[0];
  if (call && result?.role === "tool") {
    show("Tool", `${call.name} ${JSON.stringify(call.input)}\n-> ${result.text}`);
    return call.name === "workspace_write" ? `It is in \`${NOTE.path}\`.` : `Your note says: ${result.text}`;
  }
  return lastUserText.includes(NOTE.content)
    ? { toolCalls: [{ name: "workspace_write", input: NOTE }] }
    : { toolCalls: [{ name: "workspace_read", input: { path: NOTE.path } }] };
}

async function play({ telegram, model, polling }: World, sandbox: Sandbox): Promise<void> {
  async function say(text: string): Promise<string> {
    show("You", text);
    telegram.enqueue(telegram.message({ from: PERSON, text }));
    const replies = await telegram.waitFor(PERSON.id, telegram.sentTo(PERSON.id).length + 1, 30_000);
    const reply = replies.at(-1)?.text ?? "";
    show("Nahida", reply);
    console.log();
    return reply;
  }

  console.log("This is the real bot on workerd. Telegram is a local stand-in, and the model is scripted.\n");
  model.respond(script);
  const bot = await sandbox.start(polling);
  await say(await bot.printed(/`(\/claim \S+)`/));
  await say(`Write this down: ${NOTE.content}`);
  await say("/new");
  if (!(await say("What did I ask you to write down?")).includes(NOTE.content)) {
    throw new Error(`The bot did not read the note back. Its log:\n${bot.output()}`);
  }
  console.log("To run it with Telegram and a real model: npm start");
}

// Ctrl+C comes once from the terminal and again from each process above this one.
const interrupted = new Promise((resolve) => process.on("SIGINT", resolve));
{
  await using world = await startWorld();
  await using sandbox = new Sandbox();
  await Promise.race([play(world, sandbox), interrupted]);
}
// An interrupted wait for a reply would hold the process until its timeout.
process.exit();
