import { type Caller, type Cap, NahidaError, type Usage } from "nahida-sdk";
import type { Model } from "../../../agent/routing.ts";
import { capsFor, costOf, countedTokens } from "../../../agent/spending.ts";
import { utcDay } from "../../../core/time.ts";
import type { Charge } from "../../../store/usage.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import type { ChildState } from "../work/assignment.ts";

/** The charges that D1 did not have at some moment, and those made since. */
export interface LedgerMark {
  pending: Charge[];
  countedSoFar: number;
}

export class CapReached extends NahidaError {
  override name = "CapReached";
  readonly cap: Cap;

  constructor(cap: Cap) {
    super(`The daily ${cap.scope} cap of ${cap.limit} tokens is used up.`);
    this.cap = cap;
  }
}

/** A child numbers its own calls, so it needs rows of its own. Reports add up what is before the slash. */
function accountOf({ record: { kind, job }, number }: ChildState): string {
  return `${kind === "prompt" ? `job ${job}` : kind}/${number}`;
}

/** Keeps each model call's usage with the session's state, until it has been reported. */
export class Ledger {
  readonly #session: Session;
  #counted = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Changes the state, which the next commit saves. */
  charge(caller: Caller, model: Pick<Model, "spec" | "price">, job: string, usage: Usage): void {
    const { ledger, child } = this.#session.state;
    const at = Date.now();
    const day = utcDay(at);
    const byOwner = caller.role === "owner";
    const counted = countedTokens(usage);
    const cost = costOf(usage, model.price);
    const charge = {
      call: ++ledger.calls,
      at,
      day,
      session: child?.parent ?? this.#session.id,
      person: caller.person,
      byOwner,
      model: model.spec,
      job: child ? accountOf(child) : job,
      counted,
      cost,
    };
    ledger.pending = [...ledger.pending, { ...usage, ...charge }];
    this.countForChat(byOwner ? 0 : counted);
    this.#counted += counted;
    this.#session.feed?.charged(usage);
    if (child) child.tokens += counted;
  }

  /** What people other than owners have used here today. */
  chatSpent(): number {
    const { ledger } = this.#session.state;
    return ledger.day === utcDay(Date.now()) ? ledger.spent : 0;
  }

  countForChat(tokens: number): void {
    Object.assign(this.#session.state.ledger, { spent: this.chatSpent() + tokens, day: utcDay(Date.now()) });
  }

  /** D1 takes no more rows today. No session can then see what the others spend, so only owners go on. */
  refused(): void {
    this.#session.state.ledger.refusedOn = utcDay(Date.now());
  }

  mark(): LedgerMark {
    return { pending: this.#session.state.ledger.pending, countedSoFar: this.#counted };
  }

  /** A charge that reached D1 while the standing was being read counts twice, which errs on the safe side. */
  caps({ bot, caller, spent, mark }: Admitted): Cap[] {
    const { child, ledger } = this.#session.state;
    const day = utcDay(Date.now());
    const since = this.#counted - (mark?.countedSoFar ?? 0);
    const unseen = (counts: (charge: Charge) => boolean): number =>
      (mark?.pending ?? []).reduce(
        (sum, charge) => sum + (charge.day === day && counts(charge) ? charge.counted : 0),
        since,
      );
    const caps = capsFor(bot.settings, caller.role, {
      bot: spent.bot + unseen(() => true),
      others:
        ledger.refusedOn === day
          ? Math.floor(bot.settings.spending.botTokens * bot.settings.spending.othersShare)
          : spent.others + unseen((charge) => !charge.byOwner),
      person: spent.person + unseen((charge) => charge.person === caller.person),
      chat: this.chatSpent(),
    });
    if (!child?.budget) return caps;
    return [...caps, { scope: "job", used: child.budget.used + child.tokens, limit: child.budget.limit }];
  }

  reachedCap(standing: Admitted): Cap | undefined {
    return this.caps(standing).find((cap) => cap.used >= cap.limit);
  }
}
