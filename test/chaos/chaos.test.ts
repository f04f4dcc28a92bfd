import { randomInt } from "node:crypto";
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { simulate } from "./simulation.ts";

const { NAHIDA_CHAOS_SEED, NAHIDA_CHAOS_TURNS } = process.env;
const isFull = import.meta.env.MODE === "chaos";
const seed = Number(NAHIDA_CHAOS_SEED ?? (isFull ? randomInt(2 ** 31) : 1));
const turns = Number(NAHIDA_CHAOS_TURNS ?? (isFull ? 10_000 : 200));
const size = { turns, chats: isFull ? 60 : 26, kills: Math.ceil(turns / 100) };

test(`the promises hold through ${turns} turns under faults, with NAHIDA_CHAOS_SEED=${seed}`, {
  timeout: isFull ? 3_600_000 : 240_000,
}, async () => {
  const { figures, breaches, record } = await simulate(seed, size);
  const file = join(tmpdir(), `nahida-chaos-${seed}.log`);
  if (isFull || breaches.length > 0) {
    writeFileSync(file, record.join("\n"));
    console.log(figures, `\nThe log and the messages are in ${file}`);
  }
  expect(breaches).toEqual([]);
  expect(figures.faults.SIGKILL).toBe(size.kills);
  // A bot that gave up on everything, and said so, would break no promise.
  expect(figures.endings.failed ?? 0).toBeLessThan(turns / 10);
});
