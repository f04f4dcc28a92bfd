import * as z from "zod";
import { defineRoute } from "../route.ts";
import { done, page, paging, time, whole } from "../shapes.ts";

const release = z.object({
  id: z.string(),
  name: z.string(),
  version: z.string(),
  description: z.string().optional(),
  digest: z.string().describe("The SHA-256 of its code."),
  bytes: z.int(),
  uploadedAt: time,
  permissions: z.array(z.string()).describe("All that it asks for, such as `network api.example.com`."),
  ungranted: z.array(z.string()).describe("Those that the release in force lacks. They have to be granted."),
});

const installed = z.object({
  id: z.string(),
  current: release.optional().describe("The release in force."),
  previous: release.optional().describe("What a rollback returns to."),
  uploaded: release.optional().describe("It waits to be installed."),
});

const grant = z
  .array(z.string().max(2000))
  .max(1000)
  .default([])
  .describe("The release's `ungranted`, as the owner has seen them. If one is missing, the answer is 403.");

export const listInstalledPlugins = defineRoute({
  method: "get",
  path: "/installed-plugins",
  summary: "The plugins that run in isolates of their own, by id. Their states are under /plugins",
  input: z.strictObject(paging),
  output: page(installed),
});

export const uploadPlugin = defineRoute({
  method: "post",
  path: "/installed-plugins",
  summary: "Upload a plugin as `nahida plugin add` bundles it. Without a Worker Loader the answer is 501",
  upload: "text/javascript",
  output: installed.extend({ uploaded: release }),
});

export const installPlugin = defineRoute({
  method: "put",
  path: "/installed-plugins/:id",
  summary: "Grant an uploaded release its permissions, and put it in force",
  input: z.strictObject({ digest: z.string().max(64), grant }),
  output: installed.extend({ current: release }),
});

export const rollBackPlugin = defineRoute({
  method: "post",
  path: "/installed-plugins/:id/rollback",
  summary: "Swap the release in force for the previous one",
  input: z.strictObject({ grant }),
  output: installed.extend({ current: release }),
});

export const removePlugin = defineRoute({
  method: "delete",
  path: "/installed-plugins/:id",
  summary: "Remove a plugin, with its saved settings and all that it has stored",
  output: done,
});

export const readPluginLog = defineRoute({
  method: "get",
  path: "/installed-plugins/:id/log",
  summary: "A plugin's latest log lines and failures, oldest first. They are kept in memory only",
  input: z.strictObject({ after: whole().default(0).describe("The `id` of the last line that you have.") }),
  output: z.object({
    lines: z.array(
      z.object({
        id: z.int(),
        at: time,
        level: z.enum(["debug", "info", "warn", "error"]),
        event: z.string(),
        fields: z.string().describe("As JSON, cut short if it is long."),
      }),
    ),
  }),
});
