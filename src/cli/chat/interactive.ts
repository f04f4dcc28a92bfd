import { clearLine, createInterface, cursorTo } from "node:readline";
import { follow } from "../../api/following.ts";
import { type ChatEvent, sendChatCommand, sendChatMessage } from "../../api/routes/chat.ts";
import { explain } from "../../sdk/errors.ts";
import type { Api } from "../api.ts";
import { note } from "../terminal.ts";
import { save, uploadAll } from "./files.ts";
import { Screen } from "./screen.ts";
import { dialler } from "./socket.ts";

const EARLIER_SHOWN = 6;
/** Lines that follow each other this closely were pasted, and are one message. */
const PASTE_MS = 20;
const HELP = "Ctrl+C stops an answer, and Ctrl+D leaves. /attach PATH adds a file to your next message.";

export async function converse(
  api: Api,
  { chat, file = [], save: folder }: { chat: string; file?: string[]; save?: string },
): Promise<void> {
  const files = await uploadAll(api, chat, file);
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: "> " });
  const left = new AbortController();
  const screen = new Screen();
  const own = new Set<string>();
  /** What came before the first state. */
  let earlier: ChatEvent[] | undefined = [];
  let isBusy = false;

  function prompt(): void {
    if (!isBusy && !left.signal.aborted) terminal.prompt(true);
  }
  const attempt = (work: Promise<unknown>): Promise<void> =>
    work.then(undefined, (error: unknown) => screen.remark(explain(error))).then(prompt);

  function show(event: ChatEvent): void {
    if (event.type === "item" && event.item.type === "user" && !own.delete(event.item.key)) {
      screen.end();
      note(`> ${event.item.text}`);
    }
    screen.show(event);
  }

  function on(event: ChatEvent): void {
    if (earlier && event.type !== "state") return void earlier.push(event);
    if (!isBusy) {
      clearLine(process.stderr, 0);
      cursorTo(process.stderr, 0);
    }
    for (const one of earlier?.slice(-EARLIER_SHOWN - 1) ?? [event]) show(one);
    earlier = undefined;
    if (event.type === "state") isBusy = event.busy;
    if (folder && event.type === "item" && event.item.type === "file")
      void attempt(save(api, chat, event.item.file, folder).then((path) => screen.remark(`Saved ${path}`)));
    if (!isBusy) screen.end();
    prompt();
  }

  async function say(text: string): Promise<void> {
    const path = /^\/attach\s+(["']?)(.+?)\1\s*$/.exec(text)?.[2];
    if (path) return void files.push(...(await uploadAll(api, chat, [path])));
    if (text.trim() === "") return;
    const key = crypto.randomUUID();
    own.add(key);
    await api.call(sendChatMessage, { chat, key, text, files });
    files.length = 0;
  }

  const lines: string[] = [];
  let pause: NodeJS.Timeout | undefined;
  let sent = Promise.resolve();
  terminal.on("line", (line) => {
    lines.push(line);
    clearTimeout(pause);
    pause = setTimeout(() => {
      const text = lines.splice(0).join("\n");
      sent = sent.then(() => attempt(say(text)));
    }, PASTE_MS);
  });
  terminal.on("SIGINT", () => {
    if (isBusy) void attempt(api.call(sendChatCommand, { chat, line: "stop" }));
    else terminal.close();
  });
  terminal.on("close", () => left.abort());

  note(`The chat ${chat} at ${api.url}. ${HELP}`);
  await follow(dialler(api, chat), { signal: left.signal, on }).finally(() => terminal.close());
  note("");
}
