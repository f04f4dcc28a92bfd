import { expect, test } from "vitest";
import * as z from "zod";
import config from "../nahida.config.ts";
import { variableFor } from "../src/core/settings/layers.ts";
import { settingsSchema } from "../src/core/settings/schema.ts";

const INTRODUCTION = `# Settings reference

[Settings](settings.md) says where these come from. This page is written from the schema by
\`npm test -- settings-reference --update\`.

| Key | Variable | Default | Meaning |
| --- | --- | --- | --- |
`;

function* settingsIn(node, path) {
  const children = Object.entries(node.properties ?? {});
  const entry = node.additionalProperties;
  if (children.length === 0 || node.description) yield { path, node };
  if (!node.description) for (const [key, child] of children) yield* settingsIn(child, [...path, key]);
  if (entry?.properties) yield* settingsIn(entry, [...path, "<id>"]);
}

function row({ path, node }) {
  const code = (value) =>
    value === undefined ? "" : `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
  const alias = path[0] === "plugins" && config.plugins.find(({ id }) => id === path[1]).env?.[path[2]];
  const variable = path.includes("<id>") ? undefined : alias || variableFor(path);
  const choices = (node.enum ?? node.items?.enum)?.map(code).join(", ");
  expect(node.description, path.join(".")).toBeTruthy();
  const meaning = [node.description, choices && `Values: ${choices}.`].filter(Boolean).join(" ");
  return `| ${code(path.join("."))} | ${code(variable)} | ${code(node.default)} | ${meaning} |\n`;
}

test("the reference page describes every setting as the schema has it", async () => {
  const schema = z.toJSONSchema(settingsSchema(config.plugins), { io: "input", unrepresentable: "any" });
  const rows = [...settingsIn(schema, [])].map(row);
  await expect(INTRODUCTION + rows.join("")).toMatchFileSnapshot("../docs/settings-reference.md");
});
