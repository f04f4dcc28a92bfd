import { expect, test } from "vitest";
import { parse } from "yaml";
import { fileLayer } from "../../src/core/settings/layers.ts";
import { settingsSchema } from "../../src/core/settings/schema.ts";
import { validate } from "../../src/core/settings/validate.ts";
import mcp from "../../src/plugins/mcp/index.ts";

test("servers in nahida.yaml take variables, and one that is unset stops no other server", () => {
  const file = parse(`
    plugins:
      mcp:
        servers:
          My Tracker:
            type: streamableHttp
            url: " https://tracker.example/mcp "
            headers:
              Authorization: Bearer \${KEY}
              X-Team: 42
            role: Member
            tools: search, read
            requireApproval: yes
          home:
            url: \${HOME_URL}
            headers:
  `);
  const schema = settingsSchema([mcp]);
  const { layer, problems } = fileLayer(schema, file, (name) => ({ KEY: "sesame" })[name]);
  expect(problems).toEqual(["nahida.yaml uses the variable HOME_URL, which is not set."]);
  expect(validate(schema, layer, () => undefined).plugins.mcp.servers).toMatchObject({
    "My Tracker": {
      url: "https://tracker.example/mcp",
      headers: { Authorization: "Bearer sesame", "X-Team": "42" },
      role: "member",
      tools: ["search", "read"],
      requireApproval: true,
    },
    home: { role: "owner", headers: {} },
  });
});
