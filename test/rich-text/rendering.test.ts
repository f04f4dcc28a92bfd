import { describe, expect, test } from "vitest";
import { renderParts } from "../../src/core/rich-text/parts.ts";

const LIMITS = { length: 4096, spans: 80 };
const lines = (...rows) => rows.join("\n");

/** The one part's text, and each span as `style:text`. */
function render(markdown, limits = LIMITS) {
  const parts = renderParts(markdown, limits);
  expect(parts).toHaveLength(1);
  const [{ text, spans }] = parts;
  return [text, ...spans.map(({ style, start, end }) => `${style}:${text.slice(start, end)}`)];
}

describe("inline", () => {
  test.each([
    ["**a *b*** ~~c~~ `d`", ["a b c d", "bold:a b", "italic:b", "strike:c", "code:d"]],
    ["**set `x` now**", ["set x now", "bold:set ", "code:x", "bold: now"]],
    ["[the `docs`](https://example.com)", ["the docs", "link:the docs"]],
    ["[a][1]\n\n[1]: https://example.com", ["a", "link:a"]],
    ['![cat](https://example.com/c.png "Tom")', ["cat (Tom)", "link:cat"]],
    ["[a](javascript:go) [b](./b.md)", ["a (javascript:go) b (./b.md)"]],
    ["**注意：**这是**“重点”**。", ["注意：这是“重点”。", "bold:注意：", "bold:“重点”"]],
    ["$5 for **one**, $9 for two", ["$5 for one, $9 for two", "bold:one"]],
    ["\\*a\\* \\(b\\) &amp;", ["*a* (b) &"]],
  ])("%j renders", (markdown, expected) => {
    expect(render(markdown)).toEqual(expected);
  });

  test.each([
    "<b>bold</b> <script>x</script> List<T> <https://example.com> a<br>b",
    "2*3*4 and x**2 + y**2",
    "*.ts and *.js, 2*3",
    "snake_case_name, __init__.py and __main__",
    "https://example.com/_a_/*b*",
    "C:\\Users\\me\\.config\\_old and new_",
    "\\(a_1 \\, b_2\\), $x_{i} *y* z_{j}$ and $$\\{a\\}$$",
    "#hashtag, AT&T, ~5 to ~10, ||a||",
    "[1]: https://example.com/unused",
    "#",
  ])("%j shows as typed", (text) => {
    expect(render(text)).toEqual([text]);
  });

  test("a channel without spans gets the words and the addresses", () => {
    const markdown = "**a** [b](https://example.com)";
    expect(render(markdown, { length: 100, spans: 0 })).toEqual(["a b (https://example.com)"]);
  });

  test.each(["", " \n", "\u200b"])("the blank reply %j gives no part", (markdown) => {
    expect(renderParts(markdown, LIMITS)).toEqual([]);
  });
});

describe("blocks", () => {
  test.each([
    ["a heading is bold", "# Title\ntext", ["Title\n\ntext", "bold:Title"]],
    ["a rule under a line makes no heading", "Sure:\n---\ntext", ["Sure:\n\n———\n\ntext"]],
    ["a quote ends with its marks", "> a\n> > b\nc", ["a\n\n> b\n\nc", "quote:a\n\n> b"]],
    ["nested lists are indented", "1. a\n   - b\n     - c\n2. d", ["1. a\n   • b\n     • c\n2. d"]],
    ["bullets two spaces under a number are nested", "1. a\n  - b\n2. c", ["1. a\n   • b\n\n2. c"]],
    ["a repeated number counts up", "1. a\n1. b\n1. c", ["1. a\n2. b\n3. c"]],
    ["other numbers stay as typed", "1. a\n2. b\n1. c\n7. d", ["1. a\n2. b\n1. c\n7. d"]],
    ["tasks have boxes", "- [ ] a\n- [x] b", ["☐ a\n☑ b"]],
    ["code in a list keeps its own indent", "- a\n  ```\n    b\n  ```", ["• a\n  b", "codeBlock:  b"]],
    ["an unclosed fence is code", "```py\n**a**", ["**a**", "codeBlock:**a**"]],
    ["a file name after a fence is shown", "```js app.js\na\n```", ["app.js\na", "codeBlock:a"]],
    ["a formula's lines are no list", "So:\n\\[\na\n+ b\n\\]", ["So:\n\na\n+ b", "codeBlock:a\n+ b"]],
    ["Windows line ends change nothing", "\ufeff- a\r\n- b\r\n", ["• a\n• b"]],
  ])("%s", (_name, markdown, expected) => {
    expect(render(markdown)).toEqual(expected);
  });

  test("nesting past the parser's depth keeps its text", () => {
    expect(render(`${"- ".repeat(200)}deep`)[0]).toMatch(/^• • .* - - deep$/);
  });

  test("the indent stops growing", () => {
    expect(render(`${"1000. ".repeat(8)}a\nb`)[0].split("\n")[1]).toBe(`${" ".repeat(24)}b`);
  });
});

describe("tables", () => {
  test("a narrow one is a grid, aligned by the width of each character", () => {
    const grid = lines("城市  |   n", "------+----", "北京  |  21", "ok ✅ | 100");
    const table = lines("| 城市 | n |", "|---|--:|", "| 北京 | 21 |", "| **ok** ✅ | 100 |");
    expect(render(table)).toEqual([grid, `codeBlock:${grid}`]);
  });

  test("a wide one is a record for each row", () => {
    const long = "relational tables with a strict schema and joins";
    const table = lines("| Name | Model |", "|-|-|", `| Postgres | ${long} |`, "| Redis | keys<br>values |");
    expect(render(table)).toEqual([
      lines("Name: Postgres", `Model: ${long}`, "", "Name: Redis", "Model: keys", "values"),
      "bold:Name: Postgres",
      "bold:Name: Redis",
    ]);
  });

  test("a link in a cell stays a link", () => {
    expect(render(lines("| a | b |", "|-|-|", "| c | [d](https://example.com) |"))).toContain("link:d");
  });

  test("a pipe in code stays in its cell, and surplus cells are kept", () => {
    const [text] = render(lines("| a | b |", "|-|-|", "| `x || y` | or |", "| 1 | 2 | 3 |"));
    expect(text.split("\n").slice(2)).toEqual(["x || y | or", "1      | 2 | 3"]);
  });
});

describe("splitting", () => {
  const family = "👨‍👩‍👧";
  test.each([
    ["between paragraphs", "One two three.\n\nFo. Six seven", ["One two three.", "Fo. Six seven"]],
    ["between sentences", "One two three. Four five six", ["One two three.", "Four five six"]],
    ["between words", "alpha beta gamma deltas", ["alpha beta gamma", "deltas"]],
    [
      "after Chinese punctuation",
      "他说：“今天天气很好。”我们去公园散步吧好不好",
      ["他说：“今天天气很好。”", "我们去公园散步吧好不好"],
    ],
    ["between whole emoji", family.repeat(3), [family.repeat(2), family]],
    ["before inline code", "please do run `a b c d e`", ["please do run", "a b c d e"]],
    ["before a bare URL", "请打开这个地址http://a.example/b", ["请打开这个地址", "http://a.example/b"]],
    [
      "between lines of code",
      "```\nif a:\n    first()\n    second()\n```",
      ["if a:\n    first()", "    second()"],
    ],
  ])("cuts %s", (_name, markdown, texts) => {
    expect(renderParts(markdown, { length: 20, spans: 5 }).map(({ text }) => text)).toEqual(texts);
  });

  test("a link moves whole, and its address counts towards the length", () => {
    const parts = renderParts("Some words come first: [a b c d](https://a.example)", {
      length: 44,
      spans: 5,
    });
    expect(parts).toEqual([
      { text: "Some words come first:", spans: [] },
      { text: "a b c d", spans: [{ style: "link", url: "https://a.example", start: 0, end: 7 }] },
    ]);
  });

  test("a style carries on in the next part", () => {
    expect(renderParts("**alpha beta**", { length: 6, spans: 5 })).toEqual([
      { text: "alpha", spans: [{ style: "bold", start: 0, end: 5 }] },
      { text: "beta", spans: [{ style: "bold", start: 0, end: 4 }] },
    ]);
  });

  test("spans past the limit start another part", () => {
    expect(renderParts("`a` ".repeat(100), LIMITS).map(({ spans }) => spans.length)).toEqual([80, 20]);
  });
});
