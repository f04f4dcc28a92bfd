import { waitUntil } from "cloudflare:workers";
import { ellipsize } from "../../core/clip.ts";
import type { Log } from "../../core/log.ts";
import { type Ration, type Rations, takeRation } from "../../core/rations.ts";
import { HOUR } from "../../core/time.ts";
import { type Actor, audit } from "../audit.ts";
import { type Env, supervisor } from "../env.ts";

/** For each plugin. An entry is a billed row, and a plugin can be refused in a loop. */
const AUDITED_PER_HOUR = 30;

export interface Denial extends Actor {
  plugin: string;
  needed: string;
}

const sentFromHere = new Map<string, Ration>();

/** Logs a denial, and has it audited in the background. */
export function reportDenial(env: Env, log: Log, given: Denial): void {
  const denial = { ...given, needed: ellipsize(given.needed, 300) };
  const { plugin, needed } = denial;
  log.warn("plugin.denied", { plugin, needed });
  if (takeRation(sentFromHere, plugin, AUDITED_PER_HOUR, HOUR) < 0) return;
  const sent = supervisor(env).auditDenial(denial);
  waitUntil(sent.catch((error: unknown) => log.error("audit.unwritten", { plugin, error })));
}

/** In the supervisor, which counts for every isolate. */
export async function auditDenial(env: Env, kv: SyncKvStorage, denial: Denial): Promise<void> {
  const { plugin, needed, ...by } = denial;
  const rations: Rations = { get: (key) => kv.get(key), set: (key, ration) => kv.put(key, ration) };
  const left = takeRation(rations, `denials:${plugin}`, AUDITED_PER_HOUR, HOUR);
  if (left < 0) return;
  const note = left === 0 && { note: "Its further denials in this hour are in the log alone." };
  await audit(env, { ...by, event: "plugin.denied", subject: plugin, detail: { needed, ...note } });
}
