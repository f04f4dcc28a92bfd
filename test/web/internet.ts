import { expect, onTestFinished } from "vitest";
import { resultsOf, startBot } from "../bot/harness.ts";

export const served = (type, body, init = {}) =>
  new Response(body, { ...init, headers: { "content-type": type, ...init.headers } });

export const redirect = (location, status = 302) => new Response(null, { status, headers: { location } });

/**
 * The bot, with `sites` in place of the internet: a handler for each address, less its query. The test fails
 * if any other address is asked for, or if a handler's own checks fail.
 */
export async function startOnline(sites, options = {}) {
  const asked = [];
  const faults = [];
  async function internet(request) {
    const { origin, pathname } = new URL(request.url);
    asked.push(request.url);
    try {
      return await sites[origin + pathname](request);
    } catch (error) {
      faults.push(`${request.url}: ${error.message}`);
      return new Response(null, { status: 400 });
    }
  }
  const bot = await startBot({
    ...options,
    variables: { NAHIDA_ACCESS: "open", ...options.variables },
    internet,
  });
  onTestFinished(() => expect(faults).toEqual([]));

  let results = [];
  let calls = [];
  let guest = 100;
  bot.model.respond((request) => {
    results = resultsOf(request);
    return results.length > 0 ? "done" : { toolCalls: calls };
  });
  /** Has the model make these calls in one step, for a new guest, and returns what it is given. */
  async function use(name, ...inputs) {
    calls = inputs.map((input) => ({ name, input }));
    expect(await bot.ask("go", { from: guest++ })).toBe("done");
    return results;
  }
  return {
    bot,
    asked,
    read: (...urls) => use("web_fetch", ...urls.map((url) => ({ url }))),
    search: async (query) => (await use("web_search", { query }))[0],
  };
}
