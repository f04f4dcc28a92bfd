import * as z from "zod";
import { system } from "../../durable/env.ts";
import { requireIdentity } from "../../host/channels.ts";
import { route } from "./route.ts";

export const erasePerson = route({
  method: "delete",
  path: "/people/:identity",
  summary: "Erase all that the bot holds of a person, on every account that they have linked",
  output: z.object({ erased: z.literal(true) }),
  async handle(_, { env, params: { identity = "" } }) {
    requireIdentity(identity);
    await system(env).erase(identity);
    return { erased: true } as const;
  },
});
