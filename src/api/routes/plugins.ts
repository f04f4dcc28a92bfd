import * as z from "zod";
import { defineRoute } from "../route.ts";
import { page, paging } from "../shapes.ts";

export const plugin = z.object({
  id: z.string(),
  name: z.string(),
  version: z.string(),
  description: z.string().optional(),
  builtIn: z.boolean(),
  state: z
    .enum(["enabled", "disabled", "waiting", "error"])
    .describe("`waiting`: a plugin that it depends on is not enabled."),
  reason: z.string().optional().describe("Why it is waiting, or in error."),
  dependencies: z.array(z.string()),
  permissions: z.array(z.string()).describe("Such as `network api.example.com`."),
  registered: z.array(z.string()).describe("Such as `tool weather_now`. In force while it is enabled."),
});

export const listPlugins = defineRoute({
  method: "get",
  path: "/plugins",
  summary: "The plugins, each after those that it depends on. Their config is in the settings",
  input: z.strictObject(paging),
  output: page(plugin),
});

export const enablePlugin = defineRoute({
  method: "post",
  path: "/plugins/:id/enable",
  summary: "Switch a plugin on, or give one that is in error a fresh start",
  output: plugin,
});

export const disablePlugin = defineRoute({
  method: "post",
  path: "/plugins/:id/disable",
  summary: "Switch a plugin off, and with it those that depend on it. Calls in flight finish",
  output: plugin,
});
