import { createClient } from "../../src/api/client.ts";
import { ADMIN_TOKEN, startBot } from "../bot/harness.ts";

/** A bot whose `call` is the typed client's, which checks each answer against its route's schema. */
export async function startApi(options) {
  const bot = await startBot(options);
  bot.call = (...given) => createClient({ url: bot.runtime.url, token: ADMIN_TOKEN }).call(...given);
  return bot;
}
