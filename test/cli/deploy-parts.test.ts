import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { domainOf, hasBucket, withChoices } from "../../src/cli/deploy/config-edits.ts";
import { WranglerFailure } from "../../src/cli/deploy/failures.ts";
import { remember } from "../../src/cli/deploy/record.ts";
import { planSecrets } from "../../src/cli/deploy/secrets.ts";
import { parseWranglerConfig } from "../../src/cli/wrangler-config.ts";
import { Sandbox } from "./launch.ts";

const TOML = readFileSync(new URL("../../wrangler.toml", import.meta.url), "utf8");
const OWN = `\n# Mine.\n[[routes]]\npattern = "example.com/bot/*"\nzone_name = "example.com"\n\n[[r2_buckets]]\nbinding = "MINE"\n`;

test("any run of --r2 and --domain leaves the last choices in wrangler.toml, and undoing them leaves it as it was", async () => {
  const choices = fc.record(
    { r2: fc.boolean(), domain: fc.constantFrom("a.example.com", "b.example.com", false as const) },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.property(fc.constantFrom(TOML, TOML + OWN), fc.array(choices), (original, runs) => {
      const text = runs.reduce((edited, run) => withChoices("wrangler.toml", edited, run), original);
      const { r2 = false, domain = false } = Object.assign({}, ...runs);
      const config = parseWranglerConfig("wrangler.toml", text);
      expect([hasBucket(config), domainOf(config) ?? false]).toEqual([r2, domain]);
      expect(withChoices("wrangler.toml", text, { r2: false, domain: false })).toBe(original);
    }),
    { seed: 9, numRuns: 50 },
  );
});

test("routes that are written inline are left to their author", () => {
  const inline = `routes = [{ pattern = "a.example.com", custom_domain = true }]\n${TOML}`;
  expect(withChoices("wrangler.toml", inline, { domain: "a.example.com" })).toBe(inline);
  expect(() => withChoices("wrangler.toml", inline, { domain: "b.example.com" })).toThrow(/form/);
});

test("a new bot gets the local one's key, and a key that another deploy replaces is kept", async () => {
  await using sandbox = new Sandbox({ empty: true });
  const known = { file: {}, record: {}, vars: [], existing: [], localKey: "local" };
  const { upload } = await planSecrets({}, known);
  expect(upload.NAHIDA_SECRET_KEY).toBe("local");
  for (const NAHIDA_SECRET_KEY of ["local", undefined, "local", "other"])
    remember(sandbox.folder, { NAHIDA_SECRET_KEY });
  expect(readFileSync(sandbox.path("deployed.env"), "utf8")).toMatch(
    /\.\nNAHIDA_SECRET_KEY=other\nFORMER_\w+=local\n$/,
  );
});

const WRANGLER = readFileSync(createRequire(import.meta.url).resolve("wrangler"), "utf8");

test.each([
  ["login", "it's necessary to set a CLOUDFLARE_API_TOKEN environment variable"],
  ["accounts", "More than one account available but unable to select one"],
  ["email", "Please verify your account's email address and try again."],
  ["subdomain", "or register a workers.dev subdomain here:"],
  ["databases", "maximum number of D1 databases"],
  ["dns", "was skipped, fix conflict and try again"],
  ["network", "Unable to resolve Cloudflare"],
])("the failure %s is known by words that this wrangler has", (kind, message) => {
  expect(WRANGLER.includes(message)).toBe(true);
  expect(new WranglerFailure({ code: undefined, message, printed: "" }).kind).toBe(kind);
});

test("a failure that is not known is passed on in wrangler's words", () => {
  const failure = new WranglerFailure({
    code: 1,
    message: "A request failed.",
    printed: "Too odd. [code: 1]",
  });
  expect(failure.message).toContain("Too odd. [code: 1]");
});
