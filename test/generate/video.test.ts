import { expect, test } from "vitest";
import { never, until } from "../bot/harness.ts";
import { JOB, startVideoServer, xaiError } from "../servers/paid/xai.ts";
import { KEY, startPaying, strictly } from "./harness.ts";

const CLIP = Buffer.from("\0\0\0\x18ftypmp42 and some frames");
const FILES = "https://files.example.com";
const done = JOB.done(`${FILES}/clip.mp4`);
/** The bot asks every five seconds. */
const POLLS = 45_000;

/** Each story is told in a chat of its own, all at once. */
async function startFilming(stories, { internet = () => new Response(CLIP), variables } = {}) {
  const prompts = Object.keys(stories);
  const chatOf = (prompt) => prompts.indexOf(prompt) + 1;
  const xai = await startVideoServer(KEY, stories);
  const { bot, use } = await startPaying(
    {
      NAHIDA_OWNERS: prompts.map((prompt) => `telegram:${chatOf(prompt)}`).join(),
      XAI_API_KEY: KEY,
      NAHIDA_PLUGIN_GENERATE_VIDEO_BASE_URL: `${xai.url}/v1`,
      ...variables,
    },
    { internet },
  );
  await strictly(xai);
  const notes = (prompt) =>
    bot.telegram.sentTo(chatOf(prompt)).filter(({ text }) => text.includes("The pending call"));
  return {
    bot,
    xai,
    async order(prompt) {
      expect(await use("video_generate", { prompt, seconds: 60 }, chatOf(prompt))).toMatch(
        /^Pending as .* 8 s/,
      );
    },
    polls: (prompt) => xai.calls.filter(({ path }) => path.includes(`/${prompt}-`)).length,
    clips: (prompt) => bot.telegram.files.filter(({ chatId }) => chatId === chatOf(prompt)),
    /** What the model is told in the end, once and with nothing left to wait for. */
    async outcome(prompt) {
      const session = `telegram:${chatOf(prompt)}`;
      await until(() => expect(notes(prompt)).not.toEqual([]), POLLS);
      await bot.settled(session);
      expect(await bot.sql(session, "SELECT code FROM operations")).toEqual([]);
      expect(notes(prompt)).toHaveLength(1);
      return notes(prompt)[0].text;
    },
  };
}

/** Answers the nth question about a job with a failure, and lets the others through. */
function failing(xai, failures) {
  const counts = {};
  xai.intercept = ({ path }) => {
    const prompt = /videos\/(\w+)-/.exec(path)?.[1];
    counts[prompt] = (counts[prompt] ?? 0) + 1;
    const status = failures[prompt]?.[counts[prompt]];
    return status && xaiError(status, `Trouble ${status}.`);
  };
}

test("a job is polled through hiccups until it ends, and the model is told how", {
  timeout: 90_000,
}, async () => {
  const downloads = [];
  function internet({ url, headers }) {
    downloads.push({ url, key: headers.get("authorization") });
    if (url.endsWith("huge.mp4")) return new Response(Buffer.alloc(20_000_001));
    const isFirst = downloads.filter((download) => download.url === url).length === 1;
    return url.endsWith("shaky.mp4") && isFirst ? new Response(null, { status: 503 }) : new Response(CLIP);
  }
  const stories = {
    slow: [JOB.pending, JOB.silent, done],
    busy: [done],
    shaky: [JOB.done(`${FILES}/shaky.mp4`)],
    huge: [JOB.done(`${FILES}/huge.mp4`)],
    failed: [JOB.failed("The engine broke.")],
    withheld: [JOB.withheld],
    expired: [JOB.expired],
    lost: [JOB.pending],
  };
  const { bot, xai, order, outcome, clips, polls } = await startFilming(stories, { internet });
  failing(xai, { busy: { 1: 503, 2: 429 }, shaky: { 2: 500 }, lost: { 1: 404, 2: 404 } });
  for (const prompt of Object.keys(stories)) await order(prompt);
  expect(await bot.ask("still there?")).toBe("echo: still there?");

  for (const prompt of ["slow", "busy", "shaky"]) {
    expect(await outcome(prompt)).toMatch(/has ended.*\(video\), and kept as file_/s);
    expect(clips(prompt).map(({ bytes }) => Buffer.from(bytes))).toEqual([CLIP]);
  }
  expect(await outcome("huge")).toMatch(/has failed.*limit of 20 MB.*huge\.mp4/s);
  expect(await outcome("failed")).toMatch(/has failed.*The engine broke/s);
  expect(await outcome("withheld")).toContain("moderation");
  expect(await outcome("expired")).toContain("expired");
  expect(await outcome("lost")).toContain("Trouble 404");
  expect([polls("slow"), polls("busy"), polls("failed")]).toEqual([4, 4, 2]);
  expect(bot.telegram.files).toHaveLength(3);
  expect(downloads.filter(({ key }) => key)).toEqual([]);
});

test("a job that never ends times out, also if no poll is answered", { timeout: 60_000 }, async () => {
  const variables = { NAHIDA_PLUGIN_GENERATE_VIDEO_WAIT_SECONDS: "1" };
  const { xai, order, outcome } = await startFilming({ endless: [JOB.pending], down: [done] }, { variables });
  failing(xai, { down: { 1: 500 } });
  await Promise.all([order("endless"), order("down")]);
  expect(await outcome("endless")).toContain("timed out");
  expect(await outcome("down")).toContain("timed out");
});

test("a job outlives SIGKILL between polls and during one, and is paid for once", {
  timeout: 90_000,
}, async () => {
  const { bot, xai, order, outcome, clips, polls } = await startFilming({ clip: [done] });
  await order("clip");
  await bot.settled();
  xai.intercept = never;
  await bot.restart();
  await until(() => expect(polls("clip")).toBeGreaterThan(0), POLLS);
  await bot.restart({}, () => {
    xai.intercept = () => undefined;
  });
  expect(await outcome("clip")).toContain("kept as file_");
  expect(clips("clip")).toHaveLength(1);
  expect(xai.calls.filter(({ method }) => method === "POST")).toHaveLength(1);
});

test("after SIGKILL during the download the video still arrives, and no second job starts", {
  timeout: 60_000,
}, async () => {
  let downloads = 0;
  const internet = () => (++downloads === 1 ? never() : new Response(CLIP));
  const { bot, xai, order, outcome, clips } = await startFilming({ clip: [done] }, { internet });
  await order("clip");
  await until(() => expect(downloads).toBe(1), POLLS);
  await bot.restart();
  const told = await outcome("clip");
  expect(told).toContain("kept as file_");
  expect(clips("clip")).toHaveLength(1);
  expect(xai.calls.filter(({ method }) => method === "POST")).toHaveLength(1);
});

test("a video that uses up the cap still arrives, and no other is started", async () => {
  const variables = { NAHIDA_SPENDING_BOT_TOKENS: "100000", NAHIDA_PLUGIN_GENERATE_VIDEO_WAIT_SECONDS: "1" };
  const { bot, xai, clips } = await startFilming({ clip: [done] }, { variables });
  await bot.send(Array(2).fill(["video_generate", { prompt: "clip" }]));
  await until(() => expect(clips("clip")).toHaveLength(1));
  expect(xai.calls.filter(({ method }) => method === "POST")).toHaveLength(1);
});
