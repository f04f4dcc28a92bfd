import type { AiBinding, Chat } from "nahida-sdk";
import { sessionIdOf } from "../core/access.ts";
import type { Settings } from "../core/settings/schema.ts";
import type { GatewayDurableObject } from "./gateway/object.ts";
import type { SessionDurableObject } from "./session/object.ts";
import type { SystemDurableObject } from "./system/object.ts";

/** The bindings in wrangler.toml. Variables are read by name, through `variablesOf`. */
export interface Env {
  DB: D1Database;
  BLOBS?: R2Bucket;
  AI?: AiBinding;
  /** Runs installed plugins. It takes the Paid plan. */
  LOADER?: WorkerLoader;
  /** Bound by the local runtime alone, since a deployed Worker cannot reach a private network. */
  PUBLIC_NETWORK?: Fetcher;
  SESSIONS: DurableObjectNamespace<SessionDurableObject>;
  GATEWAYS: DurableObjectNamespace<GatewayDurableObject>;
  SYSTEM: DurableObjectNamespace<SystemDurableObject>;
}

export type SessionStub = DurableObjectStub<SessionDurableObject>;

/** May create the session, in the region that the settings ask for. */
export function sessionFor(env: Env, chat: Chat, { locationHint }: Settings): SessionStub {
  return env.SESSIONS.getByName(sessionIdOf(chat), { locationHint });
}

export function system(env: Env): DurableObjectStub<SystemDurableObject> {
  return env.SYSTEM.getByName("system");
}

export const SUPERVISOR = "supervisor";

/** A second object of that class. Plugins' code runs there, with an alarm and a share of fetches of its own. */
export function supervisor(env: Env): DurableObjectStub<SystemDurableObject> {
  return env.SYSTEM.getByName(SUPERVISOR);
}
