import { AsyncLocalStorage } from "node:async_hooks";
import { PermissionDenied } from "nahida-sdk";
import { LOG_LEVELS } from "../wire.ts";
import type { GuestContext } from "./context.ts";

/** The context of the call that is running. */
export const calls = new AsyncLocalStorage<GuestContext>();

// Libraries use the global `fetch` and `console`. The isolate has no network, so these only make them work.
globalThis.fetch = async (input, init) => {
  const context = calls.getStore();
  if (!context) throw new PermissionDenied("An installed plugin can fetch only during a call.");
  return context.fetch(input, { redirect: input instanceof Request ? input.redirect : "follow", ...init });
};

for (const name of ["log", ...LOG_LEVELS] as const) {
  console[name] = (...values: unknown[]) =>
    calls.getStore()?.log[name === "log" ? "info" : name]("console", { values });
}
