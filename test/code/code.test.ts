import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resultsOf, startBot } from "../bot/harness.ts";
import { METERED, makeWasm } from "./write-wasm.ts";

const MEMBER = 3;
const GUEST = 4;

async function startCoder() {
  const bot = await startBot({ variables: { NAHIDA_ACCESS: "open", NAHIDA_MEMBERS: `telegram:${MEMBER}` } });
  let results = [];
  let calls = [];
  bot.model.respond((request) => {
    results = resultsOf(request);
    return results.length > 0 ? "done" : { toolCalls: calls };
  });
  /** Has the model run each program in one step, and checks what it is given for each. */
  return async function check(cases, from = MEMBER) {
    calls = cases.map(([code]) => ({
      name: "tool_call",
      input: { name: "code_execution", input: JSON.stringify({ code }) },
    }));
    const before = bot.telegram.sentTo(from).length;
    await bot.send("go", { from });
    // The limits count work, not time, so a busy machine takes long to reach them.
    expect((await bot.replies(before + 1, from, 80_000)).at(-1)).toBe("done");
    expect(results).toEqual(
      cases.map(([, wanted]) => (wanted instanceof RegExp ? expect.stringMatching(wanted) : wanted)),
    );
  };
}

test("a member's code gives its output, value or error, and reaches nothing outside", async () => {
  const check = await startCoder();
  await check([
    [
      'console.log("你好😀", [1, NaN]); 2n ** 70n',
      "Output:\n你好😀 [1, NaN]\nResult: 1180591620717411303424",
    ],
    ["const a = { m: new Map([[1, 'b']]) }; a.a = a", 'Result: {"m": Map {1: "b"}, "a": [Circular]}'],
    ["const n = await Promise.resolve(2); (async () => n * 2)()", "Result: 4"],
    [
      "Promise.resolve().then(() => 0).then(() => 0).then(() => console.log('late')); 0",
      "Output:\nlate\nResult: 0",
    ],
    ["'a\\0b'", "Result: a\\0b"],
    ["globalThis.kept = 1; undefined", "The code ended with no output and no value."],
    [
      "['kept', 'fetch', 'process', 'require', 'std', 'os'].filter((name) => name in globalThis)",
      "Result: []",
    ],
  ]);
  await check([
    ["console.log('before');\nnull.x", /TypeError: .* \(line 2\)\nOutput:\nbefore$/],
    ["1;\n\nlet = = 2", /SyntaxError: .* \(line 3\)$/],
    ["async function main() {\n  await 1;\n  throw new Error('no');\n}\nmain()", /Error: no \(line 3\)$/],
    ["throw 5", /Uncaught 5$/],
    ["new Promise(() => {})", /never settles/],
    ["await import('node:fs')", /could not load module/],
  ]);
  await check([["1 + 1", /member/]], GUEST);
});

test("code is held to its limits, and the next call works", async () => {
  const check = await startCoder();
  await check([
    ["new Uint8Array(2e7).length", "Result: 20000000"],
    ["new Uint8Array(4e7)", /ran out of memory/],
    ["const all = []; for (;;) all.push({})", /ran out of memory/],
    ["const depth = (n) => (n ? depth(n - 1) + 1 : 0); depth(1000)", "Result: 1000"],
    ["function f() { f() } f()", /stack overflow/],
    ["JSON.parse('['.repeat(1e6))", /stack overflow/],
    ["for (let i = 0; i < 1e4; i++) console.log(i); 1", /^Output:\n.{8000}\n\(Cut at 8000 .*\nResult: 1$/s],
    ["'x'.repeat(1e7)", /^Result: x{8000}\n\(Cut at 8000 characters\.\)$/],
  ]);
  await check([
    ["console.log('begun'); try { for (;;); } catch {}", /time limit.*\nOutput:\nbegun$/],
    ["/(a+)+$/.test('a'.repeat(50) + 'b')", /time limit/],
    // QuickJS never interrupts this one.
    ["Array.prototype.indexOf.call({ length: 2 ** 53 - 1 }, 1)", /time limit/],
    ["const bytes = new Uint8Array(2e7); for (;;) bytes.fill(1)", /time limit/],
    ["let sum = 0; for (let i = 1; i <= 1e6; i++) sum += i; sum", "Result: 500000500000"],
  ]);
}, 120_000);

test("quickjs.wasm is what `npx node test/code/write-wasm.ts` makes from the installed QuickJS", () => {
  expect(readFileSync(METERED).equals(makeWasm())).toBe(true);
});
