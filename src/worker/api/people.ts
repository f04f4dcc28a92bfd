import * as routes from "../../api/routes/people.ts";
import { recentBot } from "../../durable/current-bot.ts";
import { system } from "../../durable/env.ts";
import { requireIdentity } from "../../host/channels.ts";
import { handle } from "./handler.ts";

export const PEOPLE = [
  handle(routes.erasePerson, async (_, { env, params: { identity } }) => {
    requireIdentity(await recentBot(env), identity);
    await system(env).erase(identity);
    return { erased: true } as const;
  }),
];
