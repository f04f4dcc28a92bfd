import * as fc from "fast-check";
import { codeBlock, escapeMarkdown, inlineCode } from "nahida-sdk";
import { expect, test } from "vitest";
import { withoutEscapes } from "../../src/core/rich-text/literals.ts";
import { renderParts } from "../../src/core/rich-text/parts.ts";
import { channel, connect, GROUP_CHAT, refuseFormatting } from "../telegram/harness.ts";

const SEED = 20270102;
/** Each stands for a word of its own, so that a lost or repeated one can be named. */
const WORD = "\ue000";
const WORDS = /[\u{20000}-\u{2a6df}]/gu;

const SYNTAX = [
  ...[
    " ",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "\t",
    "    ",
    "*",
    "**",
    "_",
    "__",
    "~~",
    "`",
    "``",
    "\\",
    "|",
    "$",
    "$$",
  ],
  ...[
    "[",
    "]",
    "(",
    ")",
    "![",
    "](",
    "<",
    ">",
    "&",
    '"',
    "&amp;",
    "&#0;",
    "<b>",
    "</b>",
    "<br>",
    "\\(",
    "\\)",
  ],
  ...["\n# ", "\n> ", "\n- ", "\n  - ", "\n1. ", "\n- [x] ", "\n---\n", "\n```\n", "\n```js\n", "\n$$\n"],
  ...["@alice", "https://a.example/", "。", "👨‍👩‍👧", "e\u0301", "\u200b", "\0", "\ud83d"],
  ...["](https://a.example/?a=1&b=2)", "](tg://user?id=1)", "](http://localhost)", "[r]", "\n\n[r]: /r\n\n"],
  ...[`**${WORD}**`, `\`${WORD}\``, `[${WORD}](https://a.example)`, `\n|${WORD}|${WORD}|\n|-|-|\n`],
];
const piece = fc.oneof(
  { weight: 8, arbitrary: fc.constantFrom(...SYNTAX) },
  { weight: 4, arbitrary: fc.constant(WORD) },
  {
    weight: 1,
    arbitrary: fc.string({ unit: "grapheme-composite", maxLength: 4 }).map((s) => s.replace(WORDS, "")),
  },
);

function documents(maxRepeats) {
  const run = fc.tuple(
    fc.array(piece, { maxLength: 20, size: "max" }),
    fc.integer({ min: 1, max: maxRepeats }),
  );
  return fc.array(run, { maxLength: 4 }).map((runs) => {
    let next = 0x20000;
    const text = runs.map(([pieces, repeats]) => pieces.join("").repeat(repeats)).join("");
    return text.replaceAll(WORD, () => String.fromCodePoint(next++));
  });
}

/** Every word is in the text or in a link's address. Only a table's headings may be repeated. */
function expectWords(markdown, shown) {
  const decoded = shown.replace(/%F0(?:%[89AB][\dA-F]){3}/g, decodeURIComponent);
  const found = decoded.match(WORDS) ?? [];
  const seen = new Set(found);
  expect((markdown.match(WORDS) ?? []).filter((word) => !seen.has(word))).toEqual([]);
  if (!markdown.includes("|") && !markdown.includes("](")) expect(found).toEqual(markdown.match(WORDS) ?? []);
}

test.each([
  ["formatted", undefined, 150],
  ["as plain text", refuseFormatting, 50],
])(
  "any Markdown reaches a Telegram group %s, whole and with no ping",
  async (_name, interceptor, numRuns) => {
    const { telegram, reply } = await connect();
    telegram.intercept(interceptor);
    const property = fc.asyncProperty(documents(150), async (markdown) => {
      telegram.rejections.length = 0;
      const messages = await reply(markdown, GROUP_CHAT);
      expect(telegram.rejections).toEqual([]);
      expect(messages.flatMap(({ mentions }) => mentions)).toEqual([]);
      const shown = messages.map(({ text, entities }) => text + entities.map(({ url }) => url ?? ""));
      expectWords(markdown, shown.join(""));
    });
    await fc.assert(property, { seed: SEED, numRuns });
  },
);

test("under any limits, parts fit, spans nest and no word is lost", async () => {
  const anyLimits = fc.record({ length: fc.integer({ min: 8, max: 200 }), spans: fc.nat(8) });
  const property = fc.property(documents(3), anyLimits, (markdown, limits) => {
    const parts = renderParts(markdown, limits);
    const addresses = (spans) => spans.map(({ url }) => (url ? ` (${url})` : "")).join("");
    for (const { text, spans } of parts) {
      expect(text.isWellFormed() && text.trim() !== "").toBe(true);
      expect(text.length + addresses(spans).length).toBeLessThanOrEqual(limits.length);
      expect(spans.length).toBeLessThanOrEqual(limits.spans);
      const nests = (span, index) =>
        span.start >= 0 &&
        span.start < span.end &&
        span.end <= text.length &&
        spans
          .slice(0, index)
          .every(({ start, end }) => end <= span.start || (start <= span.start && span.end <= end));
      expect(spans.every(nests)).toBe(true);
    }
    expectWords(
      markdown,
      parts.map(({ text }) => text).join("") + addresses(parts.flatMap(({ spans }) => spans)),
    );
  });
  await fc.assert(property, { seed: SEED, numRuns: 1000 });
});

test("text that the SDK has escaped shows as typed", async () => {
  const visible = fc.constantFrom(..."aC1\\`*_[]()<>&#|~$^{=:.-+!", " a", "\\(", "\\)", "$$", "好");
  const property = fc.property(fc.string({ unit: visible, minLength: 1, maxLength: 20 }), (typed) => {
    const text = typed.trim();
    for (const write of [escapeMarkdown, inlineCode, codeBlock]) {
      expect(renderParts(write(text), channel.limits).map((part) => part.text)).toEqual([text]);
    }
    expect(withoutEscapes(escapeMarkdown(text))).toBe(text);
  });
  await fc.assert(property, { seed: SEED, numRuns: 500 });
});
