import { type Caller, type Cap, NahidaError, type Usage } from "nahida-sdk";
import type { Model } from "../../../agent/routing.ts";
import { capsFor, costOf, countedTokens } from "../../../agent/spending.ts";
import { utcDay } from "../../../core/time.ts";
import type { Charge } from "../../../store/usage.ts";
import { system } from "../../env.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import type { Duty } from "../watchdog.ts";

const CHARGES_PER_BATCH = 20;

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

/** Keeps each model call's usage with the session's state, and passes it on to D1 after the reply. */
export class Ledger implements Duty {
  readonly lazy = true;
  readonly #session: Session;
  #counted = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Changes the state, which the next commit saves. */
  charge(caller: Caller, model: Pick<Model, "spec" | "price">, job: string, usage: Usage): void {
    const { ledger } = this.#session.state;
    const day = utcDay(Date.now());
    const byOwner = caller.role === "owner";
    const counted = countedTokens(usage);
    const cost = costOf(usage, model.price);
    const charge = {
      call: ++ledger.calls,
      day,
      session: this.#session.id,
      person: caller.person,
      byOwner,
      model: model.spec,
      job,
      counted,
      cost,
    };
    ledger.pending = [...ledger.pending, { ...usage, ...charge }];
    ledger.spent = (ledger.day === day ? ledger.spent : 0) + (byOwner ? 0 : counted);
    ledger.day = day;
    this.#counted += counted;
  }

  mark(): LedgerMark {
    return { pending: this.#session.state.ledger.pending, countedSoFar: this.#counted };
  }

  /** A charge that reached D1 while the standing was being read counts twice, which errs on the safe side. */
  caps({ bot, caller, spent, mark }: Admitted): Cap[] {
    const { ledger } = this.#session.state;
    const day = utcDay(Date.now());
    const since = this.#counted - (mark?.countedSoFar ?? 0);
    const unseen = (counts: (charge: Charge) => boolean): number =>
      (mark?.pending ?? []).reduce(
        (sum, charge) => sum + (charge.day === day && counts(charge) ? charge.counted : 0),
        since,
      );
    return capsFor(bot.settings, caller.role, {
      bot: spent.bot + unseen(() => true),
      others: spent.others + unseen((charge) => !charge.byOwner),
      person: spent.person + unseen((charge) => charge.person === caller.person),
      chat: ledger.day === day ? ledger.spent : 0,
    });
  }

  reachedCap(standing: Admitted): Cap | undefined {
    return this.caps(standing).find((cap) => cap.used >= cap.limit);
  }

  dueAt(): number | undefined {
    return this.#session.state.ledger.pending.length > 0 ? 0 : undefined;
  }

  async work(): Promise<void> {
    const session = this.#session;
    const batch = session.state.ledger.pending.slice(0, CHARGES_PER_BATCH);
    const last = batch.at(-1);
    if (!last) return;
    await system(session.env).charge(batch);
    session.store.commit(() => {
      const { ledger } = session.state;
      ledger.pending = ledger.pending.filter((charge) => charge.call > last.call);
    });
  }
}
