type Listener<Event, Scope> = (event: Event, scope: Scope) => void | Promise<void>;

/** Typed publish and subscribe. `Scope` is what an emitter lends its listeners for one event. */
export class EventBus<Events, Scope> {
  readonly #listeners: { [Name in keyof Events]?: Listener<Events[Name], Scope>[] } = {};

  on<Name extends keyof Events>(name: Name, listener: Listener<Events[Name], Scope>): void {
    this.#listeners[name] = [...(this.#listeners[name] ?? []), listener];
  }

  /** Runs the listeners side by side and resolves with what they threw. One failing stops no other. */
  async emit<Name extends keyof Events>(name: Name, event: Events[Name], scope: Scope): Promise<unknown[]> {
    const listeners = this.#listeners[name] ?? [];
    const results = await Promise.allSettled(listeners.map(async (listener) => listener(event, scope)));
    return results.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  }

  has(name: keyof Events): boolean {
    return this.#listeners[name] !== undefined;
  }
}
