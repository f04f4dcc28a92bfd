import { ANSWER, ENDING, newChat, turn } from "./chats.ts";
import { type Figure, timed } from "./figures.ts";
import { startMetered } from "./metered.ts";

const GROUP = -1000;
const PEOPLE = 300;
const MESSAGES = 5000;
const MENTIONS = 200;
/** The test model answers at once. A real one keeps the object awake, which is billed. */
const MODEL_SECONDS = 15;
const OBJECT_GB = 0.128;

/** A day in a large group, beside the Free plan's daily quotas. */
export async function groupDay(): Promise<Figure[]> {
  await using stack = new AsyncDisposableStack();
  const bot = await startMetered(stack, "bot");
  const { world, url } = bot;
  const { telegram, model } = world;
  const first = newChat();
  await turn(bot, first);
  await bot.settle([first]);
  model.respond(() => ANSWER);

  const before = await bot.counts();
  let awakeMs = 0;
  for (let count = 1; count <= MESSAGES; count++) {
    const from = 1 + ((count * 7 + Math.floor((count * MENTIONS) / MESSAGES) * 2) % PEOPLE);
    const words = `Message ${count}, about as long as most of what people say in a group.`;
    awakeMs += await timed(async () => {
      if (count % (MESSAGES / MENTIONS) !== 0) return world.post(url, GROUP, words, from);
      await world.post(url, GROUP, `@${telegram.bot.username} ${words}`, from);
      await telegram.waitFor(GROUP, (count * MENTIONS) / MESSAGES);
      await bot.ring(GROUP);
    });
    // Messages come every 17 s on average, so most find the session hibernated.
    await bot.evict(GROUP);
  }
  await bot.settle([GROUP]);
  const answers = telegram.sentTo(GROUP).filter(({ text }) => text.endsWith(ENDING));
  if (answers.length !== MENTIONS) throw new Error(`The group got ${answers.length} of ${MENTIONS} answers.`);

  const after = await bot.counts();
  const used = (name: keyof typeof after): number => after[name] - before[name];
  const figure = (name: string, quota: number, value: number): Figure => ({
    name,
    base: [quota],
    bot: [value],
  });
  return [
    figure("Worker requests", 100_000, MESSAGES),
    figure("Object requests", 100_000, used("objectCalls")),
    figure(
      "Object duration (GB-s)",
      13_000,
      (awakeMs / 1000 + model.requests.length * MODEL_SECONDS) * OBJECT_GB,
    ),
    figure("Object rows written", 100_000, used("objectRows")),
    figure("Object rows read", 5_000_000, used("objectRowsRead")),
    figure("D1 rows written", 100_000, used("d1Rows")),
    figure("D1 rows read", 5_000_000, used("d1RowsRead")),
  ];
}
