import { expect, onTestFinished } from "vitest";
import { startBot } from "../bot/harness.ts";
import { PNG } from "../providers/harness.ts";
import { startMilkyServer } from "../servers/milky.ts";
import { startOneBotServer } from "../servers/onebot.ts";

export { SELF } from "../servers/qq/world.ts";
export const OWNER = 10_001;
export const GUEST = 10_002;
export const GROUP = 700_001;
export const PHOTO = Buffer.from(PNG, "base64");
export const WEBHOOK_TOKEN = "milky-webhook-token";

/** All that the model has been told in its latest request, and the images in it. */
export function lastSeen({ model }) {
  const { messages } = model.requests.at(-1);
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return {
    text: since.map(({ text }) => text).join("\n"),
    images: since.flatMap(({ images = [] }) => images.map(({ base64 }) => Buffer.from(base64, "base64"))),
  };
}

/** The built bot, open to all, with a fake QQ server such as `milky/yogurt` or `onebot/napcat`. */
export async function startQq(server: string, { config = {}, settings = {}, variables = {} } = {}) {
  const [channel, dialect] = server.split("/");
  const qq = await (channel === "milky" ? startMilkyServer(dialect) : startOneBotServer(dialect));
  const own =
    channel === "milky"
      ? { MILKY_BASE_URL: qq.url, MILKY_ACCESS_TOKEN: qq.accessToken, MILKY_WEBHOOK_TOKEN: WEBHOOK_TOKEN }
      : { ONEBOT_ACCESS_TOKEN: qq.accessToken };
  const bot = await startBot({
    variables: { NAHIDA_ACCESS: "open", NAHIDA_OWNERS: `${channel}:${OWNER}`, ...own, ...variables },
    settings: {
      providers: { "openai-compatible": { models: { "test-model": { images: true } } } },
      plugins: { [channel]: { messagesPerMinute: 100_000, mediaOrigin: qq.cdn.url, ...config } },
      ...settings,
    },
  });
  onTestFinished(async () => {
    await qq.close();
    expect(qq.rejections).toEqual([]);
  });
  if (channel === "milky") qq.webhook = { url: `${bot.runtime.url}/webhooks/milky`, token: WEBHOOK_TOKEN };
  else await qq.connect(`${bot.runtime.url}/gateway/onebot`);

  /** Sends a message, or the calls that the obedient model is to make, and returns the bot's next message. */
  async function ask(pieces, options = {}) {
    const before = qq.sent.length;
    await qq.say(Array.isArray(pieces[0]) ? JSON.stringify(pieces) : pieces, options);
    return (await qq.waitFor(before + 1))[before];
  }
  const ignored = () =>
    [...bot.logged("update.ignored"), ...bot.logged("event.ignored")].map(({ reason }) => reason);
  return { bot, qq, ask, ignored };
}
