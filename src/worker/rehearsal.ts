import { bundled, resolveBot, SECRET_KEY } from "../host/bot.ts";
import { rehearseVersions } from "../store/versions.ts";

/**
 * Runs the dearest code of an isolate's first webhook once, for nothing. A first run is mostly compiling, and
 * start-up has a second of CPU where the webhook has 10 ms.
 */
export function rehearse(): void {
  rehearseVersions();
  const variables = { [SECRET_KEY]: "a key for the rehearsal", AI: undefined };
  try {
    resolveBot(variables, { version: 0, layer: { timeZone: "Europe/Berlin" } }, bundled);
  } catch {
    // Bad settings are reported to the first request that needs them.
  }
}
