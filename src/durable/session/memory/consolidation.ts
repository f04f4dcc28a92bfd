import { consolidationRequest, readChanges, transcriptOf } from "../../../agent/consolidation.ts";
import { withFailover } from "../../../agent/failover.ts";
import { chainOf, taggedModel } from "../../../agent/routing.ts";
import { estimateTokens } from "../../../agent/tokens.ts";
import { spaceOf } from "../../../core/access.ts";
import { HOUR, MINUTE } from "../../../core/time.ts";
import { changeFacts, lastForgotAt, readFacts } from "../../../store/facts.ts";
import { callModel, chatModels } from "../models/model-calls.ts";
import type { Session } from "../session.ts";
import { type Admitted, isAdmitted } from "../standing.ts";
import type { RunState, State } from "../storage/state.ts";
import type { Duty } from "../watchdog.ts";
import { findFacts } from "./search.ts";

const MAX_ROWS = 300;
const KNOWN_FACTS = 25;
const MESSAGES_BY_MEANING = 6;
const PATIENCE = { calls: 16, seconds: 30 };
const MAX_TRIES = 3;
const RETRY_AFTER = 4 * HOUR;
/** A chat that never falls quiet is consolidated this many waits after its first new message. */
const LONGEST_WAITS = 8;
const NEVER = new AbortController().signal;

type Pending = NonNullable<State["unconsolidated"]>;

/** Inside the commit of an answer. Consolidation follows once the chat has been quiet for a while. */
export function scheduleConsolidation(
  { state }: Session,
  { bot }: Admitted,
  { from, sender, erasures }: RunState,
): void {
  const wait = bot.settings.memory.consolidateAfterMinutes * MINUTE;
  // A run in which something was forgotten speaks of that very thing.
  if (wait === 0 || erasures !== state.erasures) return;
  const earlier = state.unconsolidated ?? {
    from,
    latestAt: Date.now() + LONGEST_WAITS * wait,
    tries: 0,
    tainted: false,
  };
  const dueAt = Math.min(earlier.latestAt, Date.now() + wait);
  state.unconsolidated = { ...earlier, sender, dueAt, tainted: earlier.tainted || state.tainted };
}

const withoutHeaders = (text: string): string => text.replace(/^\[meta .*$/gm, "");

async function consolidate(session: Session, standing: Admitted, pending: Pending): Promise<void> {
  const { bot, caller } = standing;
  const { settings, models } = bot;
  const [current] = chatModels(session, bot);
  const chain = chainOf([
    taggedModel(models, "memory", current) ?? taggedModel(models, "cheap", current),
    current,
  ]);
  if (chain.length === 0 || settings.memory.consolidateAfterMinutes === 0) return;
  const { erasures } = session.state;
  const space = spaceOf(session.chat, caller.person);
  const forgotAt = await lastForgotAt(await session.database(), space);
  const rows = session.history.since(pending.from, MAX_ROWS, forgotAt);
  const transcript = transcriptOf(rows);
  if (transcript === "") return;

  const related = await findFacts(session, standing, {
    words: withoutHeaders(transcript),
    meanings: rows
      .flatMap(({ entry }) => (entry.type === "user" && !entry.recalled ? withoutHeaders(entry.text) : []))
      .slice(-MESSAGES_BY_MEANING),
    limit: KNOWN_FACTS,
    patience: PATIENCE,
  });
  if (session.state.erasures !== erasures) return;
  const newest = await readFacts(await session.database(), space, KNOWN_FACTS);
  const known = [
    ...new Map(
      [...related, ...newest].filter((fact) => !fact.isShared).map((fact) => [fact.id, fact]),
    ).values(),
  ];
  const changes = await withFailover(
    chain,
    { retries: 0, signal: NEVER, log: session.log },
    async (model) => {
      const request = consolidationRequest(transcript, known, model, settings);
      const tokens = estimateTokens(JSON.stringify(request));
      return readChanges(
        (await callModel(session, { standing, model, job: "memory", request, tokens, signal: NEVER })).text,
        known,
      );
    },
  );
  // What was erased or forgotten meanwhile must not come back as a fact.
  if (session.state.erasures !== erasures || changes.add.length + changes.remove.length === 0) return;

  const tainted = pending.tainted || session.chat.kind === "group" || known.some((fact) => fact.tainted);
  const add = changes.add.map(
    (fact) => ({ ...fact, text: bot.redact(fact.text).toWellFormed(), source: "noticed", tainted }) as const,
  );
  const added = await changeFacts(await session.database(), space, {
    add,
    remove: changes.remove,
    by: caller.identity,
    most: settings.memory.maxFacts,
    forgotAt,
  });
  session.log.info("memory.consolidated", { added: added.length, removed: changes.remove.length });
}

/** Turns what was said into lasting facts, at the cost of whoever spoke last, and within their caps. */
export function consolidation(session: Session): Duty {
  return {
    dueAt: () => (session.state.run ? undefined : session.state.unconsolidated?.dueAt),
    async work() {
      const pending = session.state.unconsolidated;
      if (!pending) return;
      const standing = await session.standingOf(pending.sender);
      if (session.state.unconsolidated !== pending) return;
      // The next try is recorded first, so that neither a failure nor a reset can make it loop.
      const later = Date.now() + RETRY_AFTER;
      const retry =
        pending.tries + 1 < MAX_TRIES
          ? { ...pending, tries: pending.tries + 1, dueAt: later, latestAt: later }
          : undefined;
      const upTo = session.history.nextSeq();
      session.commit(() => {
        session.state.unconsolidated = retry;
      });
      if (isAdmitted(standing)) await consolidate(session, standing, pending);
      session.commit(() => {
        const { state } = session;
        const now = state.unconsolidated;
        state.unconsolidated =
          now && now !== retry ? { ...now, from: Math.max(now.from, upTo), tries: 0 } : undefined;
      });
    },
  };
}

/** Inside a commit, when a person asks for something to be gone. */
export function dropUnconsolidated({ state }: Session): void {
  state.unconsolidated = undefined;
  state.erasures++;
}
