import { isObjectQuota, quotaUsedUp } from "../../core/free-quota.ts";
import { HOUR, MINUTE, SECOND } from "../../core/time.ts";
import type { Listing } from "../../store/directory.ts";
import { system } from "../env.ts";
import { markReported } from "./admin/counting.ts";
import type { Session } from "./session.ts";
import type { Duty } from "./watchdog.ts";

const PER_REPORT = 20;
/** The directory may have a session's work this much later than it is, so that most turns write nothing there. */
const SLACK = 45 * MINUTE;
const MAX_NAME = 24;
/** A run's counts come a moment after its last charge. Waiting for them lets both go in one row. */
const RUN_ENDS_WITHIN = 2 * SECOND;

/** Passes usage, metrics, ended tasks and the session's line in the directory on to D1, after the reply and in batches. */
export class Reports implements Duty {
  readonly lazy = true;
  readonly #session: Session;
  #isSwept = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** The sweep has changed the session's line, which is therefore written again. */
  swept(): void {
    this.#isSwept = true;
  }

  /** Lists the session as due now, with no write of its own. */
  async askForSweep(): Promise<void> {
    this.swept();
    const listing = this.#listing(false);
    if (!listing) return;
    await system(this.#session.env).report({
      charges: [],
      tasks: [],
      listing: { ...listing, dueAt: Date.now() },
    });
  }

  /** Whether the line hides jobs or undelivered replies, or the sweep would come too late. A child is watched by its parent. */
  #isMisleading(): boolean {
    const { state, watchdog, outbox, jobs } = this.#session;
    if (state.child || state.isErased) return false;
    if (!state.listed || this.#isSwept || state.listed.hasJobs !== jobs.hasAny()) return true;
    const isAtRest = !state.run && outbox.dueAt() === undefined;
    if (isAtRest && outbox.undelivered() !== state.listed.undelivered) return true;
    return (state.listed.dueAt ?? Infinity) > Math.max(watchdog.nextWork(), Date.now()) + SLACK;
  }

  dueAt(): number | undefined {
    const { state } = this.#session;
    const [first, second] = state.ledger.pending;
    if (first && !second && state.run) return first.at + RUN_ENDS_WITHIN;
    return first || state.endedTasks || state.tallies || this.#isMisleading() ? 0 : undefined;
  }

  /** A line that is merely out of date goes along when there is a report anyway. */
  #listing(hadTurn: boolean): Listing | undefined {
    const { id, chat, state, watchdog, outbox, jobs } = this.#session;
    const { listed, peer } = state;
    const now = Date.now();
    const activeAt = !listed || (hadTurn && now - listed.activeAt > HOUR) ? now : listed.activeAt;
    const isStale =
      listed && !state.isErased && (activeAt !== listed.activeAt || (listed.dueAt ?? now) < now);
    if (!isStale && !this.#isMisleading()) return undefined;
    const next = watchdog.nextWork();
    // A name is a stranger's text, and an owner's model reads it.
    const name = [...(peer?.name.replace(/[^\p{L}\p{N} ]/gu, "") ?? "")].slice(0, MAX_NAME).join("");
    return {
      id,
      kind: chat.kind,
      name,
      activeAt,
      dueAt: next === Infinity ? null : Math.max(next, now + SLACK / 2),
      undelivered: outbox.undelivered(),
      hasJobs: jobs.hasAny(),
    };
  }

  async work(): Promise<void> {
    const session = this.#session;
    const charges = session.state.ledger.pending.slice(0, PER_REPORT);
    const tasks = session.state.endedTasks?.slice(0, PER_REPORT) ?? [];
    const listing = this.#listing(charges.some((charge) => charge.job === "chat"));
    const { tallies } = session.state;
    if (charges.length + tasks.length === 0 && !listing && !tallies) return;
    const wasSwept = this.#isSwept;
    try {
      await system(session.env).report({ charges, tasks, listing, tallies });
    } catch (error) {
      if (quotaUsedUp(error) && !isObjectQuota(error)) session.store.commit(() => session.ledger.refused());
      throw error;
    }
    if (wasSwept) this.#isSwept = false;
    session.store.commit(() => {
      const { state } = session;
      const lastCall = charges.at(-1)?.call ?? 0;
      state.ledger.pending = state.ledger.pending.filter((charge) => charge.call > lastCall);
      state.ledger.refusedOn = undefined;
      const left = state.endedTasks?.filter(({ id }) => !tasks.some((task) => task.id === id));
      state.endedTasks = left?.length ? left : undefined;
      markReported(state, tallies);
      if (!listing) return;
      const { id: _id, kind: _kind, name: _name, ...listed } = listing;
      state.listed = listed;
    });
  }
}
