import { describe, expect, test } from "vitest";
import { caller, chunk, eventStream, failureOf, GENERIC, sse, streaming } from "./harness.ts";

const said = (message, code?) => ({ error: { message, code } });

function answering(id, status, body, headers = {}, connection = {}) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  return failureOf(caller(id, async () => new Response(text, { status, headers }), connection).call());
}

test.each([
  ["openai", 429, said("You exceeded your current quota.", "insufficient_quota"), "quota"],
  ["openai", 429, said("No credit left.", "credit_balance_exhausted"), "quota"],
  ["openai", 429, said("Limit reached.", "project_spend_limit_exceeded"), "quota"],
  ["openai", 429, said("Rate limit reached.", "rate_limit_exceeded"), "rate_limit"],
  ["openai", 404, said("The model `gpt-0` does not exist.", "model_not_found"), "request"],
  ["openai", 400, said("Could not be verified.", "invalid_encrypted_content"), "signature"],
  ["anthropic", 429, { error: { details: { error_code: "org_spend_limit_reached" } } }, "quota"],
  ["anthropic", 400, said("Your credit balance is too low to access the API."), "quota"],
  ["anthropic", 402, said("Billing."), "quota"],
  ["anthropic", 413, said("Request exceeds the maximum allowed number of bytes."), "overflow"],
  ["anthropic", 529, said("Overloaded"), "unavailable"],
  ["anthropic", 400, said("The block is bound to a different conversation."), "signature"],
  ["deepseek", 400, said("Content Exists Risk"), "refused"],
  ["deepseek", 422, said("Invalid parameters."), "request"],
  ["glm", 429, said("余额不足", "1113"), "quota"],
  ["glm", 429, said("已达到使用上限", "1308"), "quota"],
  ["glm", 429, said("并发数过高", "1302"), "rate_limit"],
  ["glm", 400, said("可能包含不安全或敏感内容", "1301"), "refused"],
  ["groq", 413, said("Request too large for model on tokens per minute (TPM)."), "overflow"],
  ["groq", 400, said("Failed to call a function.", "tool_use_failed"), "unavailable"],
  ["minimax", 500, said("input new_sensitive (1026)"), "refused"],
  ["minimax", 200, { base_resp: { status_code: 1008, status_msg: "no balance" } }, "quota"],
  ["openrouter", 403, said("This model requires moderation. Your input was flagged."), "refused"],
  ["openrouter", 200, said("Provider returned error", 429), "rate_limit"],
  ["openai-compatible", 408, "", "timeout"],
])("%s answering %i with %j fails as %s", async (id, status, body, kind) => {
  expect((await answering(id, status, body)).kind).toBe(kind);
});

test.each([
  ["gemini", 400, [said("User location is not supported for the API use.")]],
  ["openai", 403, said("Country, region, or territory not supported")],
])("a region block by %s points to the location hint", async (id, status, body) => {
  expect((await answering(id, status, body)).fix).toMatch(/location hint/);
});

test("Workers AI says when its free allowance renews, and what to do without a binding", async () => {
  const body = { internalCode: 3036, description: "You have used up your daily free allocation." };
  const ai = { run: async () => Response.json(body, { status: 429 }) };
  const spent = await failureOf(caller("workers-ai", undefined, { ai }).call());
  expect(spent).toMatchObject({ kind: "quota", fix: expect.stringContaining("00:00 UTC") });
  expect((await failureOf(caller("workers-ai").call())).fix).toMatch(/\[ai\] binding/);
});

test.each([
  [{ "retry-after-ms": "250", "retry-after": "1" }, "", 250],
  [{ "retry-after": "1.5" }, "", 1500],
  [{ "retry-after": "Wed, 21 Oct 2015 07:28:00 GMT" }, "", 0],
  [{}, [{ error: { details: [{ retryDelay: "12s" }] } }], 12_000],
  [{ "retry-after": "soon" }, "", undefined],
])("the wait is read from %j or %j", async (headers, body, wait) => {
  expect((await answering("gemini", 429, body, headers)).retryAfterMs).toBe(wait);
});

test.each([
  ["deepseek", chunk({}, "insufficient_system_resource"), "unavailable"],
  ["glm", chunk({}, "model_context_window_exceeded"), "overflow"],
  ["groq", { x_groq: { error: "over_capacity" } }, "unavailable"],
  ["openrouter", { ...said("Insufficient credits", 402), ...chunk({}, "error") }, "quota"],
  ["openai", { type: "response.failed", response: said("Too long", "context_length_exceeded") }, "overflow"],
  ["openai", { type: "error", code: "rate_limit_exceeded", message: "Slow down." }, "rate_limit"],
  ["anthropic", { type: "error", error: { type: "overloaded_error" } }, "unavailable"],
  [
    "anthropic",
    { type: "message_delta", delta: { stop_reason: "model_context_window_exceeded" } },
    "overflow",
  ],
])("%s sending %j after HTTP 200 fails as %s", async (id, event, kind) => {
  const error = await failureOf(streaming(id, [event, "[DONE]"]).call());
  expect(error.kind).toBe(kind);
  expect(error.message).not.toMatch(/stream (ended|held)/);
});

describe.each(GENERIC)("%s", (id) => {
  const reading = (body) => failureOf(caller(id, async () => eventStream(body)).call());

  test("names a web page at the base URL by its title", async () => {
    const page = `<html><title>Sign in</title>${"<p>x</p>".repeat(5000)}</html>`;
    expect(await answering(id, 200, page)).toMatchObject({
      kind: "malformed",
      message: expect.stringMatching(/Sign in$/),
    });
    expect((await answering(id, 502, page)).message).toBe("The provider answered 502: Sign in");
  });

  test.each(["{}", "null", "[]", ""])("does not take the body %j for an answer", async (body) => {
    expect((await answering(id, 200, body)).kind).toBe("malformed");
  });

  test.each([
    ["no event", "", "unavailable"],
    ["only [DONE]", sse(["[DONE]"]), "unavailable"],
    ["half an event", 'data: {"choices": [{"del', "unavailable"],
    ["an event that is not JSON", sse(["hello"]), "malformed"],
    ["an error in plain words", "event: error\ndata: Rate limit exceeded\n\n", "rate_limit"],
  ])("fails a stream with %s", async (_, body, kind) => {
    expect((await reading(body)).kind).toBe(kind);
  });

  test.each([
    ["event", "data: "],
    ["stream", ": "],
  ])("hangs up on an endless %s", async (_, start) => {
    const megabyte = Buffer.alloc(1_000_000, "x");
    let cancelled = false;
    const body = new ReadableStream({
      start: (stream) => stream.enqueue(Buffer.from(start)),
      pull: (stream) => stream.enqueue(megabyte),
      cancel() {
        cancelled = true;
      },
    });
    expect((await reading(body)).kind).toBe("malformed");
    expect(cancelled).toBe(true);
  });

  test("reports a lost connection with its cause", async () => {
    const cause = new Error("Network connection lost.");
    const expected = { kind: "unavailable", cause };
    expect(await failureOf(caller(id, () => Promise.reject(cause)).call())).toMatchObject(expected);
    expect(await reading(new ReadableStream({ pull: (stream) => stream.error(cause) }))).toMatchObject(
      expected,
    );
  });

  test("keeps the key out of its errors", async () => {
    const apiKey = "sk-very-secret";
    const quoted = await answering(id, 401, said(`Bad key ${apiKey}.`), {}, { apiKey });
    expect(quoted.message).toBe("The provider answered 401: Bad key [secret].");
    const broken = await answering(id, 200, "", {}, { apiKey: `${apiKey}\nmore` });
    expect(broken).toMatchObject({ kind: "auth", cause: undefined });
    expect(broken.message).not.toContain(apiKey);
  });
});
