import { globSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";

const SOURCE = join(import.meta.dirname, "../src");

/** What each layer may import, besides itself, the SDK and libraries. */
const INWARD = {
  sdk: [],
  plugins: [],
  core: [],
  agent: ["core"],
  store: ["core"],
  host: ["core", "agent", "store"],
  protocol: [],
  api: ["sdk"],
  console: ["api", "sdk"],
  durable: ["core", "agent", "store", "host", "protocol", "api"],
  worker: ["core", "agent", "store", "host", "protocol", "durable", "api"],
  node: ["sdk", "protocol"],
  cli: ["sdk", "core", "node", "api"],
};

const files = globSync("**/*.{ts,tsx}", { cwd: SOURCE }).map((path) => {
  const text = readFileSync(join(SOURCE, path), "utf8");
  const imports = Array.from(text.matchAll(/(?:from |import\(|^import )"([^"]+)"/gm), (match) => match[1]);
  const name = path.replaceAll("\\", "/");
  return { name, layer: name.split("/")[0], text, imports };
});

test("imports point inward", () => {
  const faults = files.flatMap(({ name, layer, imports }) =>
    imports
      .filter((target) => target.startsWith("."))
      .map((target) => posix.join(posix.dirname(name), target))
      .filter((target) => ![layer, ...INWARD[layer], ".."].includes(target.split("/")[0]))
      .map((target) => `${name} imports ${target}`),
  );
  expect(files.length).toBeGreaterThan(100);
  expect(faults).toEqual([]);
});

test("only the objects and the Worker import from Cloudflare", () => {
  const users = files.filter(({ imports }) => imports.some((target) => target.startsWith("cloudflare:")));
  expect(users.filter(({ layer }) => layer !== "durable" && layer !== "worker")).toEqual([]);
  expect(users).not.toEqual([]);
});

test("no code in the Worker outside the plugins names a channel", () => {
  const withoutComments = (text) => text.replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, "");
  const knowing = files.filter(
    ({ layer, text }) =>
      !["plugins", "cli", "node", "console"].includes(layer) &&
      /["'`](telegram|milky|onebot)\b|grammy/i.test(withoutComments(text)),
  );
  expect(knowing.map(({ name }) => name)).toEqual([]);
});
