import { expect, test } from "vitest";
import { redirect, served, startOnline } from "./internet.ts";

const SITE = "https://example.com";
const PROSE = "Tea is picked in spring, dried in the shade, and rolled by hand before it is sold. ".repeat(8);
/** 你好世界 */
const GBK = Buffer.from("c4e3bac3cac0bde7", "hex");
const PDF = `%PDF-1.4
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R
/Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >> endobj
4 0 obj << /Length 48 >>
stream
BT /F1 12 Tf 50 700 Td (The total is 42.) Tj ET
endstream endobj
trailer << /Root 1 0 R >>
%%EOF`;

const html = (body) => () => served("text/html", body);
const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

/** Serves each handler at a path of its own, and returns a function that reads them by name. */
async function startSite(pages, options) {
  const sites = Object.fromEntries(Object.entries(pages).map(([name, page]) => [`${SITE}/${name}`, page]));
  const online = await startOnline(sites, options);
  return { ...online, page: async (name) => (await online.read(`${SITE}/${name}`))[0] };
}

test("a guest's model reads pages, PDFs and text, in the charset that they declare", async () => {
  const { page, read } = await startSite({
    old: () => redirect("/blog/tea", 301),
    "blog/tea":
      html(`<!doctype html><html><head><title>Tea &amp; time</title><script>track("<p>")</script></head>
      <body><nav><a href="/">Home</a></nav><div class="sidebar">Buy now</div><article><h2>Picking</h2>
      <p>${PROSE}See <a href="kinds?a=1&amp;b=2">the kinds</a>.<img src="a.png" alt="A leaf"></p>
      <p style="display: none">Unseen</p><pre>\n<span>if</span> (a &lt; b)<br>  brew_tea()</pre>
      <table><tr><th>Kind</th><th>Note</th><th>Heat</th></tr><tr><td>Green</td><td></td><td>80</td></tr></table>
      </article><footer>Imprint</footer></body></html>`),
    header: () => served('text/html; charset="GB2312"', bytes('<meta charset="utf-8"><p>', GBK)),
    meta: html(
      bytes(
        `<!--${" ".repeat(2000)}--><meta http-equiv="Content-Type" content="text/html; charset=gbk">`,
        GBK,
      ),
    ),
    feed: () => served("application/rss+xml", bytes('<?xml version="1.0" encoding="GBK"?><a>', GBK)),
    bom: () => served("text/plain", Buffer.from("\ufeff你好世界", "utf16le")),
    undeclared: html("你好世界"),
    emoji: html(`<p>a${"🍵".repeat(5000)}`),
    json: () => served("application/json", '{"a":"<b>"}'),
    pdf: () => served("application/octet-stream", PDF),
  });

  expect(await page("old")).toBe(
    [
      `Source: ${SITE}/blog/tea`,
      "# Tea & time",
      "## Picking",
      `${PROSE}See [the kinds](${SITE}/blog/kinds?a=1&b=2).(image: A leaf)`,
      "```\nif (a < b)\n  brew_tea()\n```",
      "| Kind | Note | Heat |\n| Green |  | 80 |",
    ].join("\n\n"),
  );
  for (const name of ["header", "meta", "feed", "bom", "undeclared"])
    expect(await page(name)).toMatch(/你好世界$/);
  expect(await page("emoji")).toContain(`a${"🍵".repeat(5000)}`);
  expect(await read("example.com/json")).toEqual([`Source: ${SITE}/json\n\n{"a":"<b>"}`]);
  expect(await page("pdf")).toContain("The total is 42.");
});

test("no request goes out to a private address, whether it is given or redirected to", async () => {
  const { read, asked } = await startSite(
    { to: (request) => redirect(new URL(request.url).search.slice(1)) },
    // The search plugin may reach this origin, and web_fetch may not.
    { variables: { SEARXNG_BASE_URL: "http://localhost:1" } },
  );
  const refused = ["http://localhost:1/search", "http://0x7f.1/", "http://[::ffff:10.0.0.1]/", "http://nas/"];
  const hops = refused.map((url) => `${SITE}/to?${url}`);

  for (const result of await read(...refused, ...hops))
    expect(result).toContain("is not a public web address");
  expect(asked).toEqual(hops);
  expect(await read("file:///notes.txt", `${SITE}/to?data:text/plain,a`, "https://a:b@example.com/")).toEqual(
    [
      "Error: That is not an http or https address.",
      "Error: The page redirects to what is not an http or https address.",
      "Error: An address with a login in it is not fetched.",
    ],
  );
});

test("what cannot be read is an error that says why, and a huge page is read in part", async () => {
  const { bot, page, asked } = await startSite({
    loop: () => redirect("/loop"),
    gone: () => served("text/html", "Not here", { status: 404 }),
    photo: () => served("image/png", "png"),
    zip: () => served("application/zip", "PK\0\0"),
    app: html('<div id="root"></div><script>render()</script>'),
    large: () => served("text/plain", Buffer.alloc(10_000_001, "a")),
    long: html(`<p>Row <b>of</b> <i>text</i>, and more.</p>`.repeat(120_000)),
    heavy: html(
      `<script>${"a();".repeat(250_000)}</script><img src="data:image/png;base64,${"A".repeat(4e6)}"><p>Tea`,
    ),
    entities: html("a&amp;".repeat(400_000)),
    deep: html(`${"<div>".repeat(5000)}Tea`),
    slow: () => new Promise((resolve) => setTimeout(resolve, 1500, served("text/plain", "late"))),
  });

  expect(await page("loop")).toContain("redirects more than 5 times");
  expect(asked).toHaveLength(6);
  expect(await page("gone")).toContain("example.com answered 404. There is no such page.");
  expect(await page("photo")).toContain("It is image/png");
  expect(await page("zip")).toContain("neither a PDF nor text");
  expect(await page("app")).toContain("may need JavaScript");
  expect(await page("large")).toContain("larger than the limit of 10 MB");
  expect(await page("long")).toMatch(/This is its first part.\n\nRow \*\*of\*\*.*call result_read/s);
  expect(await page("heavy")).toBe(`Source: ${SITE}/heavy\n\nTea`);
  expect(await page("entities")).toContain("This is its first part.");
  expect(await page("deep")).toBe(`Source: ${SITE}/deep\n\nTea`);
  await bot.api("PATCH", "/settings", { tools: { timeoutSeconds: 1 } });
  expect(await page("slow")).toContain("It took more than 1 s");
});

test("a step of more hops than one invocation may fetch is finished, and marks the conversation", async () => {
  const { bot, read, asked } = await startSite({
    hop(request) {
      const left = Number(new URL(request.url).search.slice(1));
      return left > 0 ? redirect(`?${left - 1}`) : served("text/plain", "here");
    },
  });
  expect(await read(...Array(9).fill(`${SITE}/hop?5`))).toEqual(
    Array(9).fill(`Source: ${SITE}/hop?0\n\nhere`),
  );
  expect(asked).toHaveLength(54);
  expect(await bot.sql("telegram:100", "SELECT json ->> 'tainted' AS tainted FROM state")).toEqual([
    { tainted: 1 },
  ]);
});
