import { afterAll, beforeAll, expect, test } from "vitest";
import { costOf, d1Total, objectTotal, slowTurnCost, turnCosts } from "../../bench/counts.ts";
import { startMetered } from "../../bench/metered.ts";

const stack = new AsyncDisposableStack();
let bot: Awaited<ReturnType<typeof startMetered>>;
let costs: Awaited<ReturnType<typeof turnCosts>>;

beforeAll(async () => {
  bot = await startMetered(stack, "bot");
  costs = await turnCosts(bot);
});
afterAll(() => stack.disposeAsync());

test("a tool-free turn writes at most 16 object rows and 4 D1 rows, later deletes included", async () => {
  for (const cost of [costs.later, await slowTurnCost(bot, costs)]) {
    expect(objectTotal(cost)).toBeLessThanOrEqual(16);
    expect(d1Total(cost)).toBeLessThanOrEqual(4);
  }
});

test("the meter sees a turn's writes to D1", async () => {
  const write = { name: "workspace_write", input: { path: "note.md", content: "Counted." } };
  bot.world.model.respond(({ messages }) =>
    messages.at(-1)?.role === "tool" ? "Done." : { toolCalls: [write] },
  );
  const cost = await costOf(bot, costs.chats.slice(0, 1), (chat) => bot.world.ask(bot.url, chat, "Write."));
  expect(cost.d1Rows).toBeGreaterThan(costs.later.d1Rows);
  expect(cost.d1Deletes).toBeGreaterThan(costs.later.d1Deletes);
});

test("the meter counts the floor as its source reads", async () => {
  const { later } = await turnCosts(await startMetered(stack, "floor"));
  // Inbox, alarm, two of history, outbox, inbox again, outbox again, and the alarm's removal.
  expect(later).toMatchObject({ objectRows: 8, objectDeletes: 3, d1Trips: 0, fetches: 2 });
});
