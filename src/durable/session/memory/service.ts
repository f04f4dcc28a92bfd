import { type Fact, InputError, type MemoryService, PermissionDenied, type Plugin } from "nahida-sdk";
import { MAX_FACT_LENGTH } from "../../../agent/consolidation.ts";
import { spaceOf } from "../../../core/access.ts";
import { changeFacts, deleteFacts, type FactRow, hasFact, readFacts } from "../../../store/facts.ts";
import { SHARED_SPACE } from "../../../store/files.ts";
import { identitiesOf } from "../../../store/people.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { searchHistory } from "../storage/history-search.ts";
import { dropUnconsolidated } from "./consolidation.ts";
import { findFacts } from "./search.ts";

const MAX_LISTED = 50;
/** Someone is waiting for the result. */
const PATIENCE = { calls: 4, seconds: 2 };

/** `isSuspect`: outside text may be behind this call, and no owner has approved it. */
export function memoryService(
  session: Session,
  standing: Admitted,
  { plugin, isSuspect }: { plugin: Plugin; isSuspect(): boolean },
): MemoryService {
  const { bot, caller } = standing;
  const { chat } = session;
  const space = spaceOf(chat, caller.person);
  const ownScope = chat.kind === "private" ? "person" : "chat";

  function shown(rows: FactRow[]): Fact[] {
    if (rows.some((row) => row.tainted)) session.taint();
    return rows.map(({ id, text, source, at, isShared }) => ({
      id,
      text,
      source,
      at,
      scope: isShared ? "shared" : ownScope,
    }));
  }

  /** A model that guesses an id is told that there is none. A plugin that does so is refused, and audited. */
  async function factWith(id: number): Promise<FactRow[]> {
    const found = await readFacts(await session.database(), space, 1, id);
    if (found.length > 0 || plugin.builtIn || !(await hasFact(await session.database(), id))) return found;
    throw new PermissionDenied("That fact is in another chat's memory.");
  }

  function sharingNeedsApproval(): boolean {
    if (caller.role !== "owner")
      throw new PermissionDenied("Only an owner may change the memory that all chats share.");
    return isSuspect();
  }

  function sharedSpace(): string {
    if (sharingNeedsApproval())
      throw new PermissionDenied("Changing shared memory needs an owner's approval here.");
    return SHARED_SPACE;
  }

  return {
    sharingNeedsApproval: async () => sharingNeedsApproval(),
    async write(given, scope) {
      const text = bot.redact(given).replace(/\s+/g, " ").trim().toWellFormed();
      if (text === "" || text.length > MAX_FACT_LENGTH)
        throw new InputError(`A fact has 1 to ${MAX_FACT_LENGTH} characters.`);
      const add = [{ text, source: "stated", tainted: isSuspect() } as const];
      const change = { add, by: caller.identity, most: bot.settings.memory.maxFacts };
      const [id = 0] = await changeFacts(
        await session.database(),
        scope === "shared" ? sharedSpace() : space,
        change,
      );
      return { id, text, source: "stated", at: Date.now(), scope: scope === "shared" ? scope : ownScope };
    },
    search: async (query, limit) =>
      shown(
        await findFacts(session, standing, {
          words: query,
          meanings: [query],
          limit: Math.min(limit, MAX_LISTED),
          patience: PATIENCE,
        }),
      ),
    list: async (limit) =>
      shown(await readFacts(await session.database(), space, Math.min(limit, MAX_LISTED))),
    get: async (id) => shown(await factWith(id))[0],
    async forget(id) {
      if (id === "all" && chat.kind === "group" && caller.role !== "owner") {
        throw new PermissionDenied("Only an owner may erase all of a group's memory.");
      }
      const [fact] = id === "all" ? [] : await factWith(id);
      if (id !== "all" && !fact) return 0;
      // A linked account's facts from before the link are out of sight, but still this person's.
      const isPerson = id === "all" && chat.kind === "private";
      const linked = isPerson ? await identitiesOf(await session.database(), caller.identity) : [];
      const others = linked.map((identity) => spaceOf(chat, identity));
      const count = await deleteFacts(
        await session.database(),
        [fact?.isShared ? sharedSpace() : space, ...others],
        id,
      );
      session.commit(() => dropUnconsolidated(session));
      return count;
    },
    async searchHistory(query) {
      const found = searchHistory(session.store, query);
      // An earlier conversation may have held outside text.
      if (found.messages.length > 0 && session.state.conversation > 1) session.taint();
      return found;
    },
  };
}
