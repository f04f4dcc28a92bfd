/** The Free plan gives an invocation 50 fetches and 50 D1 queries. A few are left for events that arrive. */
const PER_INVOCATION = { fetch: 46, query: 42 };
/** Typing and the like get at most this many fetches, and none of the last few. */
const COSMETIC = 20;
const NOT_FOR_COSMETICS = 10;

/** Counts what one invocation may do. Work that finds none left waits for the next alarm. */
export class Allowance {
  readonly #onEmpty: () => void;
  #left = { ...PER_INVOCATION };
  #cosmeticLeft = COSMETIC;
  #refilled: PromiseWithResolvers<void> | undefined;

  constructor(onEmpty: () => void) {
    this.#onEmpty = onEmpty;
  }

  get isAwaited(): boolean {
    return this.#refilled !== undefined;
  }

  async take(kind: keyof typeof PER_INVOCATION): Promise<void> {
    while (this.#left[kind] <= 0) {
      const refilled = this.#refilled ?? Promise.withResolvers<void>();
      this.#refilled = refilled;
      this.#onEmpty();
      await refilled.promise;
    }
    this.#left[kind]--;
  }

  /** Whether a fetch that only shows progress may be made. It still has to be taken. */
  allowsCosmetic(): boolean {
    return this.#left.fetch > NOT_FOR_COSMETICS && this.#cosmeticLeft-- > 0;
  }

  refill(): void {
    this.#left = { ...PER_INVOCATION };
    this.#cosmeticLeft = COSMETIC;
    this.#refilled?.resolve();
    this.#refilled = undefined;
  }
}
