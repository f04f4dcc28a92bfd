import * as z from "zod";
import { defineRoute } from "../route.ts";
import { page, paging, time, tree } from "../shapes.ts";

const shown = z.object({
  version: z.int(),
  settings: tree.describe("What is in force. Secrets are masked."),
  saved: tree.describe("The layer that was saved through the API."),
});

export const readSettings = defineRoute({
  method: "get",
  path: "/settings",
  summary: "Read the settings",
  output: shown,
});

export const changeSettings = defineRoute({
  method: "patch",
  path: "/settings",
  summary: "Change settings with a JSON merge patch. A masked secret stays as it is, and null removes a key",
  input: tree,
  output: shown,
});

export const discardSettings = defineRoute({
  method: "delete",
  path: "/settings",
  summary: "Discard the saved layer, which leaves nahida.yaml and the variables",
  output: shown,
});

export const rollBackSettings = defineRoute({
  method: "post",
  path: "/settings/rollback",
  summary: "Return the saved layer to an earlier version. Version 0 is the empty layer",
  input: z.strictObject({ version: z.int().min(0) }),
  output: shown,
});

export const readSettingsSchema = defineRoute({
  method: "get",
  path: "/settings/schema",
  summary: "The JSON Schema of the settings, the plugins' too. A secret is `writeOnly`",
  output: tree,
});

const layer = z.enum(["file", "environment", "saved"]);
const path = z.array(z.string());

export const readSettingsSources = defineRoute({
  method: "get",
  path: "/settings/sources",
  summary: "Where each value comes from. A setting that is not named has its default",
  output: z.object({
    sources: z.array(
      z.object({
        path,
        from: layer,
        overrides: z.array(layer).describe("The layers below that set it too."),
        variable: z.string().optional().describe("The variable that sets it, in force or not."),
      }),
    ),
  }),
});

export const listSettingsHistory = defineRoute({
  method: "get",
  path: "/settings/history",
  summary: "The saved versions, newest first, with what each changed. Secrets are masked",
  input: z.strictObject(paging),
  output: page(
    z.object({
      version: z.int(),
      savedAt: time,
      changes: z
        .array(z.object({ path, from: z.unknown().optional(), to: z.unknown().optional() }))
        .nullable()
        .describe("Null if it was encrypted with another key."),
    }),
  ),
});
