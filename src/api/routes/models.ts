import * as z from "zod";
import { defineRoute } from "../route.ts";
import { page, paging, tree } from "../shapes.ts";

export const listProviders = defineRoute({
  method: "get",
  path: "/providers",
  summary: "The kinds of model service that the bot knows, and which are set up",
  input: z.strictObject(paging),
  output: page(
    z.object({
      id: z.string().describe("Its settings are `providers.<id>.apiKey` and `providers.<id>.baseUrl`."),
      baseUrl: z.string().optional().describe("Absent where the settings must give one."),
      auth: z.enum(["key", "optional-key", "ai-binding"]),
      models: z.array(z.string()).describe("Its known chat models. The first is the default."),
      isSetUp: z.boolean(),
    }),
  ),
});

export const testModel = defineRoute({
  method: "post",
  path: "/models/test",
  summary: "Make one small call to a model. Nothing is saved",
  input: z.strictObject({
    model: z.string().max(200).optional().describe("`provider/model`. Defaults to the bot's own."),
    settings: tree.optional().describe("A change to try it under, as for PATCH /settings."),
  }),
  output: z.discriminatedUnion("ok", [
    z.object({ ok: z.literal(true), model: z.string(), ms: z.number(), text: z.string() }),
    z.object({ ok: z.literal(false), model: z.string(), ms: z.number(), error: z.string() }),
  ]),
});
