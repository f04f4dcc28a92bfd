import * as z from "zod";
import { defineRoute } from "../route.ts";
import { page, paging, space, time } from "../shapes.ts";

const fact = z.object({
  id: z.int(),
  text: z.string(),
  source: z.enum(["stated", "noticed"]),
  at: time,
});

export const listFacts = defineRoute({
  method: "get",
  path: "/memory",
  summary:
    "The facts of one space, the last to be added first or, with `search`, the best matches by keyword first",
  input: z.strictObject({ ...paging, space, search: z.string().max(500).optional() }),
  output: page(fact),
});

export const addFact = defineRoute({
  method: "post",
  path: "/memory",
  summary: "Remember a fact. The same text again only renews it",
  input: z.strictObject({ space, text: z.string() }),
  output: fact,
});

export const forgetFact = defineRoute({
  method: "delete",
  path: "/memory/:id",
  summary: "Forget a fact or, with the id `all`, every fact of the space",
  input: z.strictObject({ space: space.unwrap() }),
  output: z.object({ forgotten: z.int() }),
});
