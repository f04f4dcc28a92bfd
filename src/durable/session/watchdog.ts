import { isObjectQuota } from "../../core/free-quota.ts";
import { backoff, MINUTE, SECOND } from "../../core/time.ts";
import { Allowance } from "./allowance.ts";

/** How long work can lie dead after a reset. */
const WATCH_AFTER = 3 * SECOND;
/** An alarm handler is ended after 15 minutes. */
const LONGEST_STAY = 10 * MINUTE;

/** One kind of a session's work. All that it needs to go on after a reset is in storage. */
export interface Duty {
  /** `undefined` while there is nothing to do. */
  dueAt(): number | undefined;
  /** Does one piece. It never runs twice at once, and is tried again later if it rejects. */
  work(): Promise<void>;
  /** Left for the alarm, so that it is off the path to a reply and is done in batches. */
  lazy?: boolean;
  /** Not worth an alarm. It is done when the alarm next goes off, or the sweep comes by. */
  unhurried?: boolean;
}

interface Post {
  name: string;
  duty: Duty;
  isWorking: boolean;
  failures: number;
  notBefore: number;
}

/**
 * Starts each duty when it is due, and shares the object's one alarm among them. Work that nothing awaits
 * can be evicted without a trace, so while any is under way the alarm is set or its handler is waiting on it.
 */
export class Watchdog {
  readonly allowance = new Allowance(() => this.tick());
  readonly #storage: DurableObjectStorage;
  readonly #onError: (duty: string, error: unknown) => void;
  readonly #onStall: () => Promise<void>;
  readonly #posts: Post[];
  /** Work that cannot be recorded would be done again and again, so none starts while writes are in doubt. */
  #writes: "work" | "doubted" | "being tried" = "work";
  #working = 0;
  #isClosed = false;
  #armedFor: number | undefined;
  /** Set while the alarm handler runs. It makes the handler look again. */
  #rouse: (() => void) | undefined;

  constructor(
    storage: DurableObjectStorage,
    duties: Record<string, Duty>,
    onError: (duty: string, error: unknown) => void,
    /** No alarm can be set, so something else has to wake the object. */
    onStall: () => Promise<void>,
  ) {
    this.#storage = storage;
    this.#onError = onError;
    this.#onStall = onStall;
    // An alarm from before the object slept need not be set, and billed, again.
    void storage.getAlarm().then((at) => {
      if (at !== null && at > Date.now() && !this.#rouse) this.#armedFor ??= at;
    });
    this.#posts = Object.entries(duties).map(([name, duty]) => ({
      name,
      duty,
      isWorking: false,
      failures: 0,
      notBefore: 0,
    }));
  }

  /** Call when a request comes in. If nothing else is under way, its invocation is the one that counts. */
  enter(): void {
    if (this.#working === 0 && !this.#rouse) this.allowance.refill();
  }

  /** Keeps the object alive for work that need not survive a reset. */
  async hold(name: string, work: Promise<unknown>): Promise<void> {
    this.#working++;
    await work.catch((error: unknown) => this.#onError(name, error));
    this.#working--;
    this.#rouse?.();
  }

  /** Call after any commit that may have made work. The alarm is set in the same write. */
  tick(): void {
    if (this.#writes === "doubted") void this.hold("alarm", this.#tryWrite());
    if (this.#writes !== "work") return;
    const next = this.#startDue(false);
    if (this.#rouse) this.#rouse();
    else if (this.allowance.isAwaited) this.#arm(Date.now());
    else if (this.#working > 0) this.#arm(Math.min(next, Date.now() + WATCH_AFTER));
    else this.#arm(next);
  }

  /** For the sweep: starts what is overdue, and sets the alarm whether or not it is believed to be set. */
  rearm(): void {
    this.#armedFor = undefined;
    // It may be overdue because the day's rows are used up.
    if (this.#writes === "work" && this.nextWork() <= Date.now()) this.#writes = "doubted";
    this.#startDue(false, true);
    this.tick();
  }

  /** When there is next work, apart from reports. It is in the past while any is under way. */
  nextWork(): number {
    let next = Infinity;
    for (const { duty, isWorking } of this.#posts)
      if (!duty.lazy) next = Math.min(next, isWorking ? 0 : (duty.dueAt() ?? Infinity));
    return next;
  }

  /** Starts nothing more, since the session's storage is about to be deleted. */
  close(): void {
    this.#posts.length = 0;
    this.#isClosed = true;
  }

  /** The alarm handler. It stays while there is work under way, and serves every timer meanwhile. */
  async serve(isRetry: boolean): Promise<void> {
    // The platform retries an alarm only six times, so a retried one is exchanged for a new one at once.
    const leaveAt = Date.now() + (isRetry ? 0 : LONGEST_STAY);
    this.#armedFor = undefined;
    this.allowance.refill();
    if (this.#writes === "doubted") this.tick();
    let next = Date.now() + WATCH_AFTER;
    try {
      for (;;) {
        const roused = Promise.withResolvers<void>();
        this.#rouse = roused.resolve;
        next = this.#startDue(true);
        if (this.#working === 0 || this.allowance.isAwaited || Date.now() >= leaveAt) break;
        const timer = setTimeout(() => roused.resolve(), Math.min(next, leaveAt) - Date.now());
        await roused.promise;
        clearTimeout(timer);
      }
    } finally {
      this.#rouse = undefined;
      this.#arm(this.#working > 0 ? Date.now() : next);
    }
  }

  /** Returns when the next duty that is not under way will be due. */
  #startDue(inAlarm: boolean, withUnhurried = inAlarm): number {
    let next = Infinity;
    if (this.#writes !== "work") return next;
    for (const post of this.#posts) {
      const dueAt = post.isWorking ? undefined : post.duty.dueAt();
      if (dueAt === undefined || (post.duty.unhurried && !withUnhurried)) continue;
      const at = Math.max(dueAt, post.notBefore, post.duty.lazy && !inAlarm ? Date.now() + WATCH_AFTER : 0);
      if (at <= Date.now()) void this.#work(post);
      else if (!post.duty.unhurried) next = Math.min(next, at);
    }
    return next;
  }

  async #work(post: Post): Promise<void> {
    post.isWorking = true;
    this.#working++;
    try {
      await post.duty.work();
      post.failures = 0;
    } catch (error) {
      post.notBefore = Date.now() + backoff(post.failures++, SECOND, 5 * MINUTE);
      if (isObjectQuota(error) && this.#writes === "work") this.#writes = "doubted";
      this.#onError(post.name, error);
    }
    post.isWorking = false;
    this.#working--;
    this.tick();
  }

  /** Each call of `setAlarm` is billed as a row, and so would deleting the alarm be. An early one is kept. */
  #arm(at: number): void {
    if (at >= (this.#armedFor ?? Infinity) || this.#isClosed) return;
    this.#armedFor = at;
    this.#storage.setAlarm(at).catch((error: unknown) => this.hold("alarm", this.#stall(error)));
  }

  /** Setting the alarm shows whether rows can be written, and any work that follows needs it anyway. */
  async #tryWrite(): Promise<void> {
    if (this.#isClosed) return;
    this.#writes = "being tried";
    const at = Date.now() + WATCH_AFTER;
    try {
      await this.#storage.setAlarm(at);
    } catch (error) {
      return this.#stall(error);
    }
    this.#writes = "work";
    this.#armedFor = at;
    this.#startDue(false, true);
    this.tick();
  }

  #stall(error: unknown): Promise<void> {
    this.#writes = "doubted";
    this.#armedFor = undefined;
    this.#onError("alarm", error);
    return this.#onStall();
  }
}
