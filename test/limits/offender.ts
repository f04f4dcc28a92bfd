// A Worker that does as much of a thing as its address says: /<place>/<deed>/<amount>.
import { DurableObject } from "cloudflare:workers";
import { guardedObject, guardedWorker } from "./guard.ts";

async function repeat(times, work) {
  for (let count = 0; count < times; count++) await work();
}

/** Each takes the amount, and a way to run SQL where it is. */
const DEEDS = {
  fetch: (times, _, env) => repeat(times, async () => (await fetch(env.OWN_SERVER)).text()),
  browse: (times, _, env) =>
    repeat(times, async () => (await env.PUBLIC_NETWORK.fetch(env.OWN_SERVER)).text()),
  query: (times, _, env) => repeat(times, () => env.DB.prepare("SELECT 1").first()),
  batch: (times, _, { DB }) =>
    repeat(times, () => DB.batch([DB.prepare("SELECT 1"), DB.prepare("SELECT 2")])),
  call: (times, _, env) => repeat(times, () => env.SESSIONS.getByName("callee").act("query", 0)),
  row: (bytes, sql) => sql("SELECT length(?), length(?)", "é".repeat(500_000), new Uint8Array(bytes - 1e6)),
  statement: (bytes, sql) => sql(`SELECT '${"a".repeat(bytes - 9)}'`),
  parameters: (count, sql) => sql(`SELECT 1 IN (${Array(count).fill("?")})`, ...Array(count).fill(1)),
  pattern: (bytes, sql) => sql("SELECT 'a' LIKE ?", "a".repeat(bytes)),
  timer(count) {
    clearTimeout(setTimeout(() => {}, 60_000));
    return repeat(count, () => setTimeout(() => {}, 60_000));
  },
  deadline: (count) => repeat(count, () => AbortSignal.timeout(60_000)),
  load: (count) => repeat(count, () => import("yaml")),
};

class Offender extends DurableObject {
  async act(deed, amount) {
    const sql = (...args) => this.ctx.storage.sql.exec(...args).toArray();
    await DEEDS[deed](Number(amount), sql, this.env);
  }

  actLater(deed, amount) {
    this.ctx.storage.kv.put("order", [deed, amount]);
    return this.ctx.storage.setAlarm(Date.now());
  }

  alarm() {
    return this.act(...this.ctx.storage.kv.get("order")).catch(() => {});
  }

  fetch() {
    const [client, server] = Object.values(new WebSocketPair());
    this.ctx.acceptWebSocket(server);
    return new Response(null, { status: 101, webSocket: client });
  }

  async webSocketMessage(socket, message) {
    await this.act(...message.split("/")).catch(() => {});
    socket.close();
  }
}

function actInWorker(deed, amount, env) {
  const sql = (query, ...values) =>
    env.DB.prepare(query)
      .bind(...values)
      .all();
  return DEEDS[deed](Number(amount), sql, env);
}

const PLACES = {
  worker: actInWorker,
  object: (deed, amount, env) => env.SESSIONS.getByName(`${deed}-${amount}`).act(deed, amount),
  alarm: (deed, amount, env) => env.SYSTEM.getByName(`${deed}-${amount}`).actLater(deed, amount),
  async socket(deed, amount, env) {
    const upgrade = new Request(env.OWN_SERVER, { headers: { upgrade: "websocket" } });
    const { webSocket } = await env.GATEWAYS.getByName(`${deed}-${amount}`).fetch(upgrade);
    webSocket.accept();
    webSocket.send(`${deed}/${amount}`);
    await new Promise((resolve) => webSocket.addEventListener("close", resolve));
  },
};

export const SessionDurableObject = guardedObject(Offender);
export const GatewayDurableObject = guardedObject(Offender);
export const SystemDurableObject = guardedObject(Offender);

export default guardedWorker({
  async fetch(request, env) {
    const [, place, deed, amount] = new URL(request.url).pathname.split("/");
    try {
      await PLACES[place](deed, amount, env);
      return new Response("done");
    } catch {
      return new Response("refused");
    }
  },
  scheduled: ({ cron }, env) => actInWorker(...cron.split("/"), env),
});
