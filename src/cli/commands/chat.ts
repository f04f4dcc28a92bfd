import { buffer } from "node:stream/consumers";
import { exchange } from "../../api/following.ts";
import {
  type ChatEvent,
  type ChatItem,
  MAX_CHAT_TEXT,
  sendChatCommand,
  sendChatMessage,
} from "../../api/routes/chat.ts";
import { ApiError } from "../../node/exit-codes.ts";
import type { Api } from "../api.ts";
import { save, uploadAll } from "../chat/files.ts";
import { Screen } from "../chat/screen.ts";
import { dialler } from "../chat/socket.ts";
import type { Project } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { endWithProblems, isInteractive, note, print } from "../terminal.ts";

interface ChatOptions extends RemoteOptions {
  chat: string;
  file?: string[];
  save?: string;
}

/** Says one thing, and prints all that follows until the chat is idle. */
async function askOnce(api: Api, text: string, options: ChatOptions): Promise<void> {
  const { chat, json, save: folder } = options;
  if (text.length > MAX_CHAT_TEXT)
    throw new ApiError(
      "usage",
      `A message may have ${MAX_CHAT_TEXT} characters.`,
      "Send the rest with --file.",
    );
  const files = await uploadAll(api, chat, options.file ?? []);
  const key = crypto.randomUUID();
  const screen = json ? undefined : new Screen();
  const items: ChatItem[] = [];
  const interrupted = new AbortController();
  process.once("SIGINT", () => interrupted.abort());
  const ending = await exchange(dialler(api, chat), {
    key,
    signal: interrupted.signal,
    send: () => api.call(sendChatMessage, { chat, key, text, files }),
    on(event: ChatEvent) {
      if (event.type === "item" && event.item.type !== "user") items.push(event.item);
      // A pipe gets only what was really answered.
      if (event.type !== "draft" || process.stdout.isTTY) screen?.show(event);
    },
  });
  screen?.end();
  if (!ending) {
    await api.call(sendChatCommand, { chat, line: "stop" });
    throw new ApiError("cancelled", "Stopped.");
  }

  const saved: string[] = [];
  for (const item of items)
    if (folder && item.type === "file") saved.push(await save(api, chat, item.file, folder));
  const reply = items.flatMap((item) => (item.type === "reply" ? [item.markdown] : [])).join("\n\n");
  if (json) print(options, { reply, items, saved, tokens: ending.tokens, failure: ending.error }, "");
  else for (const path of saved) note(`Saved ${path}`);
  if (ending.error) endWithProblems();
}

export async function chat(project: Project, words: string[], options: ChatOptions): Promise<void> {
  const api = findBot(project, options);
  if (words.length > 0) return askOnce(api, words.join(" "), options);
  if (isInteractive(options)) return (await import("../chat/interactive.ts")).converse(api, options);
  if (process.stdin.isTTY) throw new ApiError("usage", "There is no message.", "Give one as an argument.");
  return askOnce(api, new TextDecoder().decode(await buffer(process.stdin)).trim(), options);
}
