import { expect, onTestFinished } from "vitest";
import { startBot } from "../bot/harness.ts";

export const KEY = "a-paid-key-for-the-tests";

/** A fake that closes with the test, which fails if it had to refuse a request. */
export async function strictly(starting) {
  const fake = await starting;
  onTestFinished(() => {
    fake.close();
    expect(fake.rejections).toEqual([]);
  });
  return fake;
}

/** A bot that serves anyone as a guest. `use` has the model make one call, and returns what it is given. */
export async function startPaying(variables, options = {}) {
  const bot = await startBot({ ...options, variables: { NAHIDA_ACCESS: "open", ...variables } });
  async function use(name, input, from = 1) {
    const results = () => bot.telegram.sentTo(from).filter(({ text }) => text.startsWith("results: "));
    const before = results().length;
    await bot.send([[name, input]], { from });
    while (results().length === before)
      await bot.telegram.waitFor(from, bot.telegram.sentTo(from).length + 1);
    return results().at(-1).text.slice("results: ".length);
  }
  return { bot, use };
}
