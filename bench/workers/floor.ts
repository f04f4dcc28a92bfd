// The least that a bot on Durable Objects can do and still lose no message: an inbox row, a watchdog alarm,
// a streamed model call, history, an outbox and the send. It uses no library and no D1.
import { DurableObject } from "cloudflare:workers";

interface Env {
  SESSIONS: DurableObjectNamespace<SessionDurableObject>;
  TELEGRAM_API_ROOT: string;
  TELEGRAM_BOT_TOKEN: string;
  TELEGRAM_WEBHOOK_SECRET: string;
  OPENAI_COMPATIBLE_BASE_URL: string;
  OPENAI_COMPATIBLE_API_KEY: string;
}

type Row = { id: number; chat: number; text: string };

const WATCHDOG_MS = 5000;
const HISTORY_MESSAGES = 200;

async function post(url: string, body: object, headers?: Record<string, string>): Promise<Response> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
  return response;
}

async function complete(env: Env, messages: object[]): Promise<string> {
  const { body } = await post(
    `${env.OPENAI_COMPATIBLE_BASE_URL}/chat/completions`,
    { model: "scripted", stream: true, messages },
    { authorization: `Bearer ${env.OPENAI_COMPATIBLE_API_KEY}` },
  );
  const decoder = new TextDecoder();
  let text = "";
  let rest = "";
  for await (const chunk of body ?? []) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("data: {")) text += JSON.parse(line.slice(6)).choices[0]?.delta.content ?? "";
    }
  }
  return text;
}

export class SessionDurableObject extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql;
  #run: Promise<void> | undefined;

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env);
    // An answered inbox row stays, with no text, so that a redelivery changes nothing.
    this.#sql.exec("CREATE TABLE IF NOT EXISTS inbox (id INTEGER PRIMARY KEY, chat INTEGER, text TEXT)");
    this.#sql.exec("CREATE TABLE IF NOT EXISTS history (id INTEGER PRIMARY KEY, role TEXT, content TEXT)");
    this.#sql.exec("CREATE TABLE IF NOT EXISTS outbox (id INTEGER PRIMARY KEY, chat INTEGER, text TEXT)");
  }

  receive({ id, chat, text }: Row): void {
    this.#sql.exec("INSERT OR IGNORE INTO inbox VALUES (?, ?, ?)", id, chat, text);
    void this.ctx.storage.setAlarm(Date.now() + WATCHDOG_MS);
    this.ctx.waitUntil(this.alarm());
  }

  override alarm(): Promise<void> {
    this.#run ??= this.#drain().finally(() => {
      this.#run = undefined;
    });
    return this.#run;
  }

  async #drain(): Promise<void> {
    for (;;) {
      const [reply] = this.#sql.exec<Row>("SELECT * FROM outbox LIMIT 1").toArray();
      if (reply) {
        await this.#send(reply);
        continue;
      }
      const [message] = this.#sql.exec<Row>("SELECT * FROM inbox WHERE text NOT NULL LIMIT 1").toArray();
      if (!message) return void this.ctx.storage.deleteAlarm();
      await this.#answer(message);
    }
  }

  async #answer({ id, chat, text }: Row): Promise<void> {
    const history = this.#sql.exec(
      "SELECT role, content FROM history ORDER BY id DESC LIMIT ?",
      HISTORY_MESSAGES,
    );
    const reply = await complete(this.env, [...history.toArray().reverse(), { role: "user", content: text }]);
    this.ctx.storage.transactionSync(() => {
      this.#sql.exec("INSERT INTO history (role, content) VALUES ('user', ?), ('assistant', ?)", text, reply);
      this.#sql.exec("INSERT INTO outbox VALUES (?, ?, ?)", id, chat, reply);
      this.#sql.exec("UPDATE inbox SET text = NULL WHERE id = ?", id);
    });
  }

  async #send({ id, chat, text }: Row): Promise<void> {
    const { TELEGRAM_API_ROOT: root, TELEGRAM_BOT_TOKEN: token } = this.env;
    await (await post(`${root}/bot${token}/sendMessage`, { chat_id: chat, text })).json();
    this.#sql.exec("DELETE FROM outbox WHERE id = ?", id);
  }
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    if (request.headers.get("x-telegram-bot-api-secret-token") !== env.TELEGRAM_WEBHOOK_SECRET) {
      return new Response(null, { status: 401 });
    }
    const { update_id: id, message } = await request.json<{
      update_id: number;
      message: { chat: { id: number }; text: string };
    }>();
    const chat = message.chat.id;
    await env.SESSIONS.getByName(`telegram:${chat}`).receive({ id, chat, text: message.text });
    return new Response();
  },
};
