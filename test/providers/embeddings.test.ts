import { expect, test } from "vitest";
import { PROVIDERS } from "../../src/plugins/providers/index.ts";
import { connect, failureOf } from "./harness.ts";

const EMBEDDING = [
  "openai",
  "glm",
  "gemini",
  "openrouter",
  "ollama",
  "openai-compatible",
  "responses-compatible",
  "workers-ai",
];

function embedder(id, access) {
  const { model, provider, connection } = connect(id, {}, access);
  const embed = (texts, context) =>
    provider.embed(
      { model: "embedder", texts },
      { connection, fetch: model.fetch, signal: new AbortController().signal, ...context },
    );
  return { model, embed };
}

test("only the services that have embeddings offer them", () => {
  expect(PROVIDERS.filter(({ embed }) => embed).map(({ id }) => id)).toEqual(EMBEDDING);
});

test.each(EMBEDDING)(
  "%s gives a full batch its vectors in order, and maps a failure as for any call",
  async (id) => {
    const { model, embed } = embedder(id);
    const texts = Array.from({ length: 32 }, (_, index) => "字".repeat(index + 1));
    const { vectors, usage } = await embed(texts);
    expect(vectors).toEqual(texts.map(({ length }) => [length, 1]));
    expect(usage?.input).toBe(["gemini", "workers-ai"].includes(id) ? undefined : 528);
    expect(model.batches).toEqual([{ model: "embedder", texts }]);
    expect((await failureOf(embed(["字".repeat(9000)]))).kind).toBe("overflow");
    model.embed(() => ({ error: { status: 429, headers: { "retry-after": "3" } } }));
    expect(await failureOf(embed(["a"]))).toMatchObject({ kind: "rate_limit", retryAfterMs: 3000 });
  },
);

const item = (index, ...embedding) => ({ index, embedding });

test.each([
  ["a missing vector", { data: [item(0, 1)] }, "malformed"],
  ["a vector too many", { data: [item(0, 1), item(1, 1), item(2, 1)] }, "malformed"],
  ["an index used twice", { data: [item(0, 1), item(0, 2)] }, "malformed"],
  ["unequal lengths", { data: [item(0, 1), item(1, 1, 2)] }, "malformed"],
  ["a null among the numbers", { data: [item(0, 1), item(1, null)] }, "malformed"],
  ["an error after 200", { error: { code: 402, message: "No credit." } }, "quota"],
])("%s gives no vectors", async (_name, body, kind) => {
  const embedded = embedder("openrouter").embed(["a", "b"], { fetch: async () => Response.json(body) });
  expect((await failureOf(embedded)).kind).toBe(kind);
});

test("a wrong key is refused, and an abort rejects with its reason", async () => {
  expect((await failureOf(embedder("openai", { apiKey: "wrong" }).embed(["a"]))).kind).toBe("auth");
  const { model, embed } = embedder("openai");
  const controller = new AbortController();
  model.embed(() => new Promise(() => controller.abort(new Error("Stopped."))));
  await expect(embed(["a"], { signal: controller.signal })).rejects.toThrow(/^Stopped\.$/);
});
