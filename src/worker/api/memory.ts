import { InputError } from "nahida-sdk";
import { MAX_FACT_LENGTH } from "../../agent/consolidation.ts";
import * as routes from "../../api/routes/memory.ts";
import { freshBot } from "../../durable/current-bot.ts";
import { changeFacts, deleteFacts, searchFacts } from "../../store/facts.ts";
import { SHARED_SPACE } from "../../store/files.ts";
import { pageOfFacts } from "../../store/space-contents.ts";
import { ADMIN, databaseOf, handle, notFound, wholeNumber } from "./handler.ts";
import { numberIn, pageOf, slice } from "./pages.ts";

const MAX_MATCHES = 1000;

export const MEMORY = [
  handle(routes.listFacts, async ({ space, search, cursor, limit }, { env }) => {
    const database = await databaseOf(env);
    if (!search?.trim())
      return pageOf(await pageOfFacts(database, space, numberIn(cursor), limit + 1), limit, ({ id }) => id);
    const matches = (await searchFacts(database, space, search, MAX_MATCHES))
      .filter(({ isShared }) => !isShared || space === SHARED_SPACE)
      .map(({ id, text, source, at }) => ({ id, text, source, at }));
    return slice(matches, { cursor, limit });
  }),
  handle(routes.addFact, async ({ space, text: given }, { env }) => {
    const { redact, settings } = await freshBot(env);
    const text = redact(given).replace(/\s+/g, " ").trim().toWellFormed();
    if (text === "" || text.length > MAX_FACT_LENGTH)
      throw new InputError(`A fact has 1 to ${MAX_FACT_LENGTH} characters.`);
    const add = [{ text, source: "stated", tainted: false } as const];
    const [id = 0] = await changeFacts(await databaseOf(env), space, {
      add,
      by: ADMIN.actor,
      most: settings.memory.maxFacts,
    });
    return { id, text, source: "stated", at: Date.now() } as const;
  }),
  handle(routes.forgetFact, async ({ space }, { env, params }) => {
    const id = params.id === "all" ? params.id : wholeNumber(params.id, "A fact's id");
    const forgotten = await deleteFacts(await databaseOf(env), [space], id);
    return forgotten > 0 || id === "all" ? { forgotten } : notFound("fact in that space");
  }),
];
