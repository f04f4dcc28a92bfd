import { waitUntil } from "cloudflare:workers";
import { PluginError } from "nahida-sdk";
import { ellipsize } from "../../core/clip.ts";
import { isTree } from "../../core/settings/shape.ts";
import type { Isolate } from "../../host/installed/isolate.ts";
import type { Guest } from "../../host/installed/wire.ts";
import { type Env, system } from "../env.ts";

/** Stored plugins were written for this runtime, so it does not follow the date in wrangler.toml. */
const COMPATIBILITY_DATE = "2026-12-01";
/** For one call. Only Cloudflare enforces it: see `guest/loops.ts`. */
const CPU_MS = 3000;
const MAX_EVENT = 100;
const MAX_FIELDS = 4000;

export const NO_LOADER = "This bot has no Worker Loader binding, which installed plugins run through.";

function fieldsIn(json: string): Record<string, unknown> {
  try {
    const fields: unknown = JSON.parse(json);
    if (isTree(fields)) return fields;
  } catch {
    // It was cut short.
  }
  return { text: json };
}

/** The isolate of one release. It has no binding and no network: all it can do is what a call lends it. */
export function isolateOf(
  env: Env,
  { id, digest }: { id?: string; digest: string },
  { readCode, redact }: { readCode(): Promise<string | undefined>; redact(text: string): string },
): Isolate {
  let name = digest;

  async function load(): Promise<WorkerLoaderWorkerCode> {
    try {
      const code = await readCode();
      if (code === undefined)
        throw new PluginError(`The code of the plugin ${id} is missing. Add the plugin again.`);
      return {
        compatibilityDate: COMPATIBILITY_DATE,
        mainModule: "plugin.js",
        modules: { "plugin.js": code },
        globalOutbound: null,
        limits: { cpuMs: CPU_MS },
      };
    } catch (error) {
      // The loader would give this failure again for as long as it knows the name.
      name = `${digest} ${crypto.randomUUID()}`;
      throw error;
    }
  }

  return {
    async invoke(invocation) {
      if (!env.LOADER) throw new PluginError(NO_LOADER);
      const guest: Guest = Object(env.LOADER.get(name, load).getEntrypoint());
      return guest.invoke(invocation);
    },
    onLine({ level, ...given }, { log }) {
      if (id === undefined) return;
      // Secrets go first, since half of one would not be known.
      const event = ellipsize(redact(given.event), MAX_EVENT).replace(/[^\w.:-]/g, "_");
      const fields = ellipsize(redact(given.fields), MAX_FIELDS);
      // Under a key of their own, so that it cannot pass for the bot or for another plugin.
      log?.[level]("plugin.log", { plugin: id, name: event, fields: fieldsIn(fields) });
      waitUntil(
        system(env)
          .notePluginLine(id, { level, event, fields })
          .catch(() => undefined),
      );
    },
  };
}
