import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { type Compiled, compile } from "../../src/cli/bundler.ts";
import { type Runtime, startRuntime } from "../../src/cli/runtime.ts";
import { readWranglerConfig } from "../../src/cli/wrangler-config.ts";
import { startModelServer } from "../servers/model.ts";
import { GENERIC, replay, TOOLS, user } from "./harness.ts";

const dataDir = mkdtempSync(join(tmpdir(), "nahida-providers-"));
let bundle: Compiled;
let runtime: Runtime;

beforeAll(async () => {
  const entry = join(import.meta.dirname, "worker.ts");
  bundle = await compile({ entry, config: entry });
  const wrangler = { ...readWranglerConfig(), durable_objects: { bindings: [] } };
  runtime = await startRuntime({ bundle, dataDir, port: 0, variables: {}, wrangler });
});

afterAll(async () => {
  await runtime?.stop();
  rmSync(dataDir, { recursive: true, force: true });
});

test("neither SDK is among the modules that load at start", () => {
  const atStart = (name) => {
    const imports = [...bundle.modules[name].matchAll(/\b(?:from|import) ?"\.\/([\w.-]+)"/g)];
    return bundle.modules[name] + imports.map(([, imported]) => atStart(imported)).join("");
  };
  expect(Object.values(bundle.modules).join("")).toContain("X-Stainless");
  expect(atStart("index.js").includes("X-Stainless")).toBe(false);
});

test.each(GENERIC)("%s answers, fails and stops on workerd", async (id) => {
  const model = await startModelServer({ dialect: id, apiKey: "key" });
  onTestFinished(() => model.close());
  const call = async (messages, stop = false) => {
    const request = {
      model: "m",
      system: "",
      messages,
      tools: TOOLS,
      toolChoice: "auto",
      maxOutputTokens: 99,
    };
    const body = JSON.stringify({ id, baseUrl: model.url, request, stop });
    return (await fetch(runtime.url, { method: "POST", body })).json();
  };

  model.respond(() => ({ reasoning: "想", text: "稍等 🌱", toolCalls: [{ name: "clock" }], chunkChars: 1 }));
  const first = await call([user("hi")]);
  expect(first).toMatchObject({ reasoning: "想", text: "稍等 🌱", toolCalls: [{ name: "clock" }] });

  model.respond(() => ({ text: "It is", cut: true }));
  expect((await call([user("hi"), ...replay(first)])).kind).toBe("unavailable");
  expect(model.requests[1].messages[1].reasoning).toBe("想");

  model.respond(() => ({ text: "a".repeat(5000), chunkChars: 1, chunkDelayMs: 5 }));
  expect(await call([user("hi")], true)).toEqual({ message: "Stopped." });
  await vi.waitUntil(() => model.requests[2].aborted, { timeout: 10_000 });
});

test("a recording is transcribed on workerd", async () => {
  const model = await startModelServer({ dialect: "openai", apiKey: "key" });
  onTestFinished(() => model.close());
  const speech = { model: "m", name: "voice.ogg", bytes: [0, 255, 13] };
  const body = JSON.stringify({ id: "openai", baseUrl: model.url, speech });
  expect(await (await fetch(runtime.url, { method: "POST", body })).json()).toEqual({
    text: "speech of 3 bytes",
  });
  expect([...model.recordings[0].bytes]).toEqual(speech.bytes);
});
