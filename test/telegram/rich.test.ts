import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { renderParts } from "../../src/core/rich-text/parts.ts";
import { channel, connect, GROUP, GROUP_CHAT, PRIVATE_CHAT, partOf } from "./harness.ts";

const { bundles } = channel;
const bundleOf = (markdown, extra) => ({ markdown, parts: renderParts(markdown, channel.limits), ...extra });

async function withRichMessages(options) {
  const bot = await connect({ config: { richMessages: true }, ...options });
  /** Returns the message that a reader then sees last, or nothing if the reply is left to go as parts. */
  async function send(markdown, extra, chat = GROUP_CHAT) {
    const bundle = bundleOf(markdown, extra);
    if (!bundles.wants(bundle, chat, bot.context.config)) return undefined;
    await bundles.send(chat, bundle, bot.context);
    return bot.telegram.view(Number(chat.id)).at(-1);
  }
  return { ...bot, send };
}

const REPORT = `## Plan
3. **One** [docs](https://example.com/d)
   - [x] done
4. Two

| a | b |
|---|--:|
| \`x\` | 2 |

> quoted
after

\`\`\`python
print(1)
\`\`\`

$$
\\frac{a_1}{2}
$$`;

describe("sending", () => {
  test("is off by default", async () => {
    const { context } = await connect();
    expect(bundles.wants(bundleOf(REPORT), PRIVATE_CHAT, context.config)).toBe(false);
  });

  test("headings, lists, tables, quotes, code and formulas are blocks of their own", async () => {
    const { send } = await withRichMessages();
    const link = { type: "url", url: "https://example.com/d", text: ["docs"] };
    const task = { has_checkbox: true, is_checked: true, blocks: [{ text: ["done"] }] };
    const first = [{ text: [{ type: "bold", text: ["One"] }, " ", link] }, { type: "list", items: [task] }];
    expect((await send(REPORT)).blocks).toMatchObject([
      { type: "heading", size: 2, text: ["Plan"] },
      { type: "list", items: [{ value: 3, blocks: first }, { value: 4 }] },
      {
        type: "table",
        cells: [
          [{ is_header: true }, { align: "right" }],
          [{ text: [{ type: "code" }] }, { text: ["2"] }],
        ],
      },
      { type: "blockquote", blocks: [{ text: ["quoted"] }] },
      { type: "paragraph", text: ["after"] },
      { type: "pre", language: "python", text: "print(1)" },
      { type: "mathematical_expression", expression: "\\frac{a_1}{2}" },
    ]);
  });

  test("HTML, Telegram's own marks and @names stay text, and an image is only a link", async () => {
    const { send } = await withRichMessages();
    const typed = '<tg-button data="x">a</tg-button> ||b|| ==c== $5 and $6 @alice';
    const { text, mentions, blocks } = await send(
      `${typed} [d](tg://user?id=1)\n\n![e](https://example.com/e.jpg)`,
    );
    expect([text, mentions]).toEqual([`${typed} d (tg://user?id=1)\ne`, []]);
    expect(blocks[1].text).toEqual([{ type: "url", url: "https://example.com/e.jpg", text: ["e"] }]);
  });

  test.each([
    ["too long", "a".repeat(32_769)],
    ["of too many blocks", "- a\n".repeat(250)],
    ["too deep", `${">".repeat(17)} a`],
    ["too deep in emphasis", `${"*".repeat(16_000)}a${"*".repeat(16_000)}`],
    ["too wide", `${"|a".repeat(21)}\n${"|-".repeat(21)}`],
    ["with arithmetic that would turn italic", "2*3*4"],
    ["with a name that would turn bold", "Call __init__ first"],
    ["with a cell that would be dropped", "|a|\n|-|\n|b|c|"],
  ])("a reply %s is left to go as parts", async (_name, markdown) => {
    expect(await (await withRichMessages()).send(markdown)).toBeUndefined();
  });

  test("it takes the place of a preview, or is a new message if that is gone", async () => {
    const { telegram, context, send } = await withRichMessages();
    const replaces = await channel.previews.show(GROUP_CHAT, partOf("It"), 7, context);
    const message = await send("# One", { replaces });
    expect(telegram.view(GROUP)).toMatchObject([{ blocks: [{ type: "heading" }] }]);
    telegram.remove(message);
    await send("# Two", { replaces });
    expect(telegram.view(GROUP)).toMatchObject([{ text: "Two" }]);
  });

  test("a server that does not know them fails for good, so that the parts follow", async () => {
    const { send } = await withRichMessages({ without: ["sendRichMessage"] });
    await expect(send("# One")).rejects.toMatchObject({ permanent: true });
  });

  test("any Markdown that is wanted is accepted, keeps its words and notifies nobody", async () => {
    const { send } = await withRichMessages();
    const marks = [
      "\n",
      "\n\n",
      " ",
      "**",
      "*",
      "_",
      "~~",
      "`",
      "\n```\n",
      "\n# ",
      "\n> ",
      "\n- ",
      "\n1. ",
      "|",
      "\n|-|-|\n",
    ];
    const others = [
      "[",
      "![",
      "](https://example.com)",
      "](tg://user?id=1)",
      "<b>",
      "$$",
      " @alice",
      "\ud83d",
      "\0",
      "\\",
    ];
    const piece = fc.oneof(fc.constant("词"), fc.constantFrom(...marks), fc.constantFrom(...others));
    let sent = 0;
    const property = fc.asyncProperty(fc.array(piece, { maxLength: 40, size: "max" }), async (pieces) => {
      const markdown = pieces.join("");
      const message = await send(markdown);
      if (!message) return;
      sent += 1;
      expect([message.text.split("词").length, message.mentions]).toEqual([markdown.split("词").length, []]);
    });
    await fc.assert(property, { seed: 4, numRuns: 300 });
    expect(sent).toBeGreaterThan(150);
  });
});

describe("reading", () => {
  test("a reply to the bot's rich message quotes its words", async () => {
    const { send, say } = await withRichMessages();
    const replyTo = await send(REPORT);
    expect(await say({ chat: GROUP, text: "why?", replyTo })).toMatchObject({
      addressed: true,
      quote: {
        text: "Plan\nOne docs (https://example.com/d)\n☑ done\nTwo\na | b\nx | 2\nquoted\nafter\nprint(1)\n\\frac{a_1}{2}",
      },
    });
  });

  test("a forwarded one is read, whatever its kinds of block", async () => {
    const { say } = await connect();
    const blocks = [
      {
        type: "list",
        items: [{ label: "1.", blocks: [{ type: "new_kind", text: ["a", { type: "marked", text: "b" }] }] }],
      },
      { type: "photo", photo: [{ file_id: "p" }], caption: { text: "Dawn" } },
    ];
    const event = await say({ rich_message: { blocks }, forward_origin: { sender_user_name: "Eve" } });
    expect(event).toMatchObject({ text: "1. ab\n[photo] Dawn", forwardedFrom: "Eve" });
  });
});
