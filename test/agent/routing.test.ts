import { expect, test } from "vitest";
import { coreSettings } from "../../src/core/settings/schema.ts";
import { connectModels } from "../../src/host/models.ts";
import { PROVIDERS } from "../../src/plugins/providers/index.ts";

// Local workerd has no AI binding, so what a deployment picks is checked here, without one running.
const KINDS = new Map(PROVIDERS.map((item) => [item.id, { item }]));
const deployed = (settings) =>
  connectModels(KINDS, coreSettings.parse(settings), { run: () => Promise.reject() });

test("a deployment with no key answers with Workers AI, and any key takes its place", () => {
  expect(deployed({})).toMatchObject({ primary: { provider: "workers-ai" }, problems: [] });
  expect(deployed({ providers: { groq: { apiKey: "key" } } }).primary.provider).toBe("groq");
});

test("a name that the only provider does not list is taken for one of its own", () => {
  const providers = { openrouter: { apiKey: "key" } };
  expect(deployed({ providers, model: "meta/some-model" }).primary).toMatchObject({
    provider: "openrouter",
    id: "meta/some-model",
    images: false,
  });
  expect(deployed({ providers, model: "anthropic/claude-opus-5-6" }).problems).toEqual([
    expect.stringContaining("ANTHROPIC_API_KEY"),
    expect.stringContaining("no working provider"),
  ]);
});
