import { expect, test } from "vitest";
import { mayBecomeSignal, withoutSignal } from "../../src/agent/reply-signals.ts";

const SILENT = [
  "NO_REPLY",
  " no_reply\n",
  "HEARTBEAT_OK\n",
  "**NO_REPLY**",
  "`NO_REPLY`.",
  '{"action": "NO_REPLY"}',
  '```json\n{"action":"HEARTBEAT_OK"}\n```',
];

test.each(SILENT)("%j is silence, and none of it is shown while it streams", (answer) => {
  expect(withoutSignal(answer)).toBe("");
  for (let length = 0; length <= answer.length; length++)
    expect(mayBecomeSignal(answer.slice(0, length)), `${length}`).toBe(true);
});

test.each([
  ["Saved it.\n\nNO_REPLY", "Saved it."],
  ["Saved it. NO_REPLY\n", "Saved it."],
  ["已保存。HEARTBEAT_OK", "已保存。"],
])("a token that trails %j is removed", (answer, kept) => {
  expect(withoutSignal(answer)).toBe(kept);
});

test.each([
  "No",
  "NO",
  "NO_REPLY means that nothing is sent.",
  "NO_REPLYING allowed",
  "To stay quiet I answer NO_REPLY",
  "The token is:\nNO_REPLY",
  "Set it to Signals.NO_REPLY",
  "```\nsend()\nNO_REPLY",
  '{"action": "NO_REPLY", "reason": "an example"}',
])("%j arrives whole", (answer) => {
  expect(withoutSignal(answer)).toBe(answer);
});

test("text is held back only while it could still be a token", () => {
  expect(["NO_RE", "No,", "NO_REPLY means", "Hello"].map(mayBecomeSignal)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});
