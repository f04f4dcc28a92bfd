import * as fc from "fast-check";
import { expect, test } from "vitest";
import { renderParts } from "../../src/core/rich-text/parts.ts";
import { segmentsIn as milky } from "../../src/plugins/qq/milky/messages.ts";
import { parseCqCodes } from "../../src/plugins/qq/onebot/cq-codes.ts";
import { segmentsIn as onebot } from "../../src/plugins/qq/onebot/messages.ts";
import { segmentsOf } from "../../src/plugins/qq/outgoing.ts";
import { textOf } from "../../src/plugins/qq/segments.ts";
import { cqString } from "../servers/qq/onebot-wire.ts";
import { SELF } from "../servers/qq/world.ts";

const SEEDED = { seed: 4, numRuns: 300 };
const link = JSON.stringify({
  meta: { news: { title: "News", desc: "Today", jumpUrl: "https://a.example/1" } },
});
const history = JSON.stringify({ app: "com.tencent.multimsg", meta: { detail: { resid: "a/b+c" } } });

test.each(
  [
    [milky, "mention", { user_id: 10_003, name: "Eve" }, "@10003"],
    [milky, "mention", { user_id: SELF }, "@you"],
    [milky, "mention_all", {}, "@all"],
    [milky, "face", { face_id: "14" }, "[face: 14]"],
    [milky, "image", { resource_id: "r", sub_type: "sticker", summary: "lol" }, "[sticker: lol]"],
    [milky, "record", { resource_id: "r", duration: 3 }, "[voice message: 3 s, resource_id r]"],
    [milky, "video", { resource_id: "r", duration: 9 }, "[video: 9 s, resource_id r]"],
    [milky, "file", { file_id: "f", file_name: "a\nb.txt" }, "[file: a b.txt]"],
    [milky, "forward", { forward_id: "f", title: "Log", preview: ["A: x"] }, "[merged forward: Log, A: x]"],
    [milky, "market_face", { summary: "wave", url: "https://a.example" }, "[sticker: wave]"],
    [milky, "light_app", { json_payload: link }, "[card: News, Today, https://a.example/1]"],
    [milky, "light_app", { json_payload: "{" }, "[card]"],
    [
      milky,
      "xml",
      { xml_payload: '<msg brief="Song" url="https://a.example/?a&amp;b">' },
      "[card: Song, https://a.example/?a&b]",
    ],
    [milky, "xml", { xml_payload: '<msg m_resid="abc">' }, "[merged forward]"],
    [milky, "markdown", { content: "# Hi" }, "# Hi"],
    [
      milky,
      "hologram",
      { size: 3, temp_url: "https://a.example/?rkey=1" },
      '[unsupported: hologram, {"size":3}]',
    ],
    [milky, "constructor", null, "[unsupported: constructor]"],
    [milky, "text", { text: 5 }, '[unsupported: text, {"text":5}]'],
    [onebot, "at", { qq: "all" }, "@all"],
    [onebot, "at", { qq: 10_003 }, "@10003"],
    [onebot, "json", { data: history }, "[merged forward]"],
    [onebot, "share", { title: "News", url: "https://a.example" }, "[card: News, https://a.example]"],
    [onebot, "location", { lat: "39.9", lon: "116.3" }, "[location: 39.9, 116.3]"],
    [onebot, "dice", { result: 6 }, "[dice: 6]"],
    [onebot, "shake", null, "[poke]"],
  ].map(([read, type, data, text]) => ({ read, type, data, text })),
)("$type is read as $text", ({ read, type, data, text }) => {
  expect(textOf(read([{ type, data }]), SELF)).toBe(text);
});

test("no segment, however malformed, is dropped or stops its message", async () => {
  const types = fc.constantFrom(
    "text",
    "reply",
    "image",
    "file",
    "forward",
    "node",
    "at",
    "json",
    "xml",
    "light_app",
  );
  const keys = fc.constantFrom("text", "id", "file", "data", "content", "segments", "resource_id", "preview");
  const segment = fc.oneof(
    fc.jsonValue(),
    fc.record({ type: types, data: fc.dictionary(keys, fc.jsonValue()) }),
  );
  const isKept = (raw) =>
    [milky, onebot].every((read) => read(raw, { scene: "group", id: 1 }).length === raw.length);
  await fc.assert(fc.property(fc.array(segment), isKept), SEEDED);
});

test("CQ codes read back as the segments that were written", async () => {
  const words = fc.string({
    unit: fc.constantFrom(..."[],&=#;\n草", "CQ:", "&amp;", "&#44;", "&#91;"),
    minLength: 1,
  });
  const pair = fc.tuple(words, words).map(([text, title]) => [
    { type: "text", data: { text } },
    { type: "share", data: { title } },
  ]);
  const readsBack = (pairs) => void expect(parseCqCodes(cqString(pairs.flat()))).toEqual(pairs.flat());
  await fc.assert(fc.property(fc.array(pair), readsBack), SEEDED);
});

const rendered = (markdown) =>
  renderParts(markdown, { length: 1500, spans: 1500 }).flatMap((part) =>
    segmentsOf(part, ["mention", "face"]),
  );

test("Markdown becomes plain text that keeps what its marks meant", () => {
  const markdown = [
    "# Title",
    "**bold**, `code`, ~~[old](https://a.example/x)~~, [https://b.example](https://b.example)",
    "> one\n> two",
    "- a\n  - b",
    "```py\nif a < b:\n    c()\n```",
  ];
  const plain = [
    "Title",
    "bold, code, ~~old (https://a.example/x)~~, https://b.example",
    "> one\n> two",
    "• a\n  • b",
    "if a < b:\n    c()",
  ];
  expect(rendered(markdown.join("\n\n"))).toEqual([{ type: "text", data: { text: plain.join("\n\n") } }]);
});

test("one message notifies five people at most", () => {
  const segments = rendered([1, 2, 3, 4, 5, 6].map((last) => `<@1000${last}>`).join(""));
  expect(segments.map(({ data }) => data.user_id ?? data.text)).toEqual([
    10001,
    10002,
    10003,
    10004,
    10005,
    "@10006",
  ]);
});

test("any Markdown keeps its words, in order, in segments that are not empty", async () => {
  const unit = fc.constantFrom(
    "草",
    "神",
    " ",
    "\n",
    "\n> ",
    "**",
    "~~",
    "`",
    "<@10003>",
    "<face:1>",
    "<@100",
    "03>",
    "[",
    "](https://a.example)",
  );
  const words = (text) => text.replace(/[^草神]/g, "");
  const keeps = (markdown) => {
    const texts = rendered(markdown).flatMap(({ data }) => data.text ?? []);
    expect(texts).not.toContain("");
    expect(words(texts.join(""))).toBe(words(markdown));
  };
  await fc.assert(fc.property(fc.string({ unit, maxLength: 60, size: "max" }), keeps), SEEDED);
});
