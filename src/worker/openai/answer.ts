import { createHash } from "node:crypto";
import { InputError } from "nahida-sdk";
import { type Dial, exchange } from "../../api/following.ts";
import { GrowingText } from "../../api/growing-text.ts";
import type { ChatEvent, ChatFile, ChatState } from "../../api/routes/chat.ts";
import { ADMIN_SENDER } from "../../core/web-chat.ts";
import type { Env } from "../../durable/env.ts";
import { messageIn, mostBytes, openChat, type WebChat } from "../api/web-chat.ts";
import { HttpError } from "../errors.ts";
import type { Completion, Line } from "./request.ts";
import type { Seat } from "./seats.ts";

export interface Answer {
  text: string;
  tokens: ChatState["tokens"];
}

/** Clients trim and rewrap what they send back, so white space does not count. */
export function digestOf(user: string, lines: Line[]): string {
  const hash = createHash("sha256").update(JSON.stringify(user));
  for (const { role, text } of lines) hash.update(`${role} ${text.replace(/\s+/g, "")} `);
  return hash.digest("hex");
}

function dialler(env: Env, name: string): Dial {
  return async (after, { frame, closed }) => {
    // A new stub each time, since one whose object was reset stays broken.
    const { session } = await openChat(env, name);
    const query = after === undefined ? "" : `?after=${after}`;
    const { webSocket } = await session.fetch(`https://session/${query}`, {
      headers: { upgrade: "websocket" },
    });
    if (!webSocket) throw new Error("The chat opened no socket.");
    webSocket.addEventListener("message", ({ data }) => frame(String(data)));
    webSocket.addEventListener("close", closed);
    webSocket.addEventListener("error", closed);
    webSocket.accept();
    return { close: () => webSocket.close(1000) };
  };
}

async function upload({ bot, chat, session }: WebChat, { files }: Completion): Promise<ChatFile[]> {
  const kept: ChatFile[] = [];
  for (const file of files) {
    const most = mostBytes(bot, file.name);
    if (file.bytes.length > most) throw new InputError(`Such a file may have ${most} bytes at most.`);
    kept.push(await session.webUpload(chat, file));
  }
  return kept;
}

/** Has the agent answer in a seat, which it then leaves. `signal` stops the run. */
export async function answer(
  env: Env,
  seat: Seat,
  completion: Completion,
  { signal, onText }: { signal: AbortSignal; onText(text: string): void },
): Promise<Answer> {
  const { user, earlier, latest } = completion;
  let holds: Seat["holds"];
  try {
    const web = await openChat(env, seat.name);
    const { chat, session } = web;
    const instructions = digestOf("", [{ role: "system", text: completion.instructions }]);
    let after = seat.holds?.after ?? 0;
    if (!seat.holds) {
      const transcript = earlier.map(({ role, text }) => `${role}: ${text}`).join("\n\n");
      after = await session.webBrief(chat, { earlier: transcript, instructions: completion.instructions });
    } else if (seat.holds.instructions !== instructions) {
      await session.webBrief(chat, { instructions: completion.instructions || "None." });
    }

    const key = crypto.randomUUID();
    const message = messageIn(chat, { key, text: completion.text, files: await upload(web, completion) });
    const growing = new GrowingText();
    let text = "";
    const give = (more: string): void => {
      text += more;
      if (more) onText(more);
    };
    const on = (event: ChatEvent): void => {
      if (event.type === "item") after = event.item.id;
      if (event.type === "item" && event.item.type === "file") {
        const { file, caption = "" } = event.item;
        give(growing.add(`${caption}\n\n(The file ${file.name} is in the web chat ${seat.name}.)`.trim()));
      } else if (completion.stream || event.type !== "draft") give(growing.take(event));
    };
    const send = (): Promise<void> => session.receive(message);
    const ending = await exchange(dialler(env, seat.name), { after, signal, key, on, send });
    if (!ending) {
      await session.receive({
        type: "command",
        key: `${key}:stop`,
        chat,
        sender: ADMIN_SENDER,
        line: "stop",
      });
      throw new HttpError(499, "cancelled", "The client has gone.");
    }
    give(growing.end());
    if (ending.error) throw new HttpError(502, "run_failed", ending.error);
    const conversation = digestOf(user, [...earlier, ...latest, { role: "assistant", text }]);
    holds = { conversation, instructions, after };
    return { text, tokens: ending.tokens };
  } finally {
    seat.leave(holds);
  }
}
