import * as z from "zod";
import { defineRoute } from "../route.ts";
import { time, tree } from "../shapes.ts";

const finding = z.object({
  area: z
    .string()
    .describe("`settings`, `storage`, `models`, `access`, `nodes`, `plugins` or a plugin's id."),
  code: z.string().describe("A fixed name for this kind of finding."),
  level: z.enum(["ok", "warning", "error"]),
  message: z.string(),
  fix: z.string().optional().describe("What to do. Only an `ok` has none."),
});

export const runDoctor = defineRoute({
  method: "post",
  path: "/doctor",
  summary: "Check the bot and all that it depends on. It changes nothing, and can take 20 seconds",
  input: z.strictObject({
    url: z
      .url({ protocol: /^https?$/ })
      .optional()
      .describe("The bot's public address, if it is not this one."),
    callModels: z.boolean().default(true).describe("Whether to make one small call to each model in use."),
    report: z
      .boolean()
      .default(false)
      .describe("Makes the answer fit to pass on: it adds the settings, and hides people and addresses."),
  }),
  output: z.object({
    version: z.string(),
    at: time,
    findings: z.array(finding).describe("Errors first, then warnings, then what is well."),
    settings: tree.optional(),
  }),
});
