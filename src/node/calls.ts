import * as z from "zod";
import type { Bodies } from "../protocol/bodies.ts";
import { type Answer, type FailureCode, type Frame, MAX_OPEN_CALLS } from "../protocol/frames.ts";
import { fits } from "../protocol/wire.ts";
import { explain } from "../sdk/errors.ts";
import { decide } from "./policy.ts";
import type { Offer } from "./settings.ts";

/** Both are more than the gateway remembers, so a call that it can repeat is known here. */
const KEPT_ANSWERS = 200;
const KEPT_IDS = 10_000;
const MAX_MESSAGE = 40_000;

class Failure extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }
}

function failureOf(id: string, error: unknown): Answer {
  const code = error instanceof Failure ? error.code : "failed";
  return { type: "failure", id, code, message: explain(error).slice(0, MAX_MESSAGE) };
}

export interface CallsOptions {
  offers: Map<string, Offer>;
  home: string;
  bodies: Bodies;
  send(answer: Answer): void;
  log(line: string): void;
}

/** Checks and runs calls, each at most once. One that comes again gets the answer that it got before. */
export class Calls {
  readonly #options: CallsOptions;
  readonly #running = new Map<string, { controller: AbortController; ended: Promise<void> }>();
  readonly #answers = new Map<string, Answer>();
  readonly #ids = new Set<string>();

  constructor(options: CallsOptions) {
    this.#options = options;
  }

  /** Says whether a call would run, and runs nothing. */
  check(frame: Frame<"check">): void {
    try {
      this.#admit(frame);
      this.#options.send({ type: "result", id: frame.id, text: "" });
    } catch (error) {
      this.#options.send(failureOf(frame.id, error));
    }
  }

  start(frame: Frame<"call">): void {
    const { id } = frame;
    if (this.#running.has(id) || this.#repeat(id)) return;
    const controller = new AbortController();
    const ended = this.#run(frame, controller)
      .catch((error: unknown) => failureOf(id, error))
      .then((answer) => {
        this.#options.log(`${frame.capability} ${id}: ${answer.type === "result" ? "done" : answer.code}`);
        this.#end(answer);
      });
    this.#running.set(id, { controller, ended });
  }

  cancel(id: string): void {
    const running = this.#running.get(id);
    if (running) this.#abort(id, new Failure("cancelled", "It was cancelled."));
    else if (!this.#repeat(id)) this.#end(failureOf(id, new Failure("cancelled", "It never started.")));
  }

  async stopAll(): Promise<void> {
    const running = [...this.#running];
    for (const [id] of running) this.#abort(id, new Failure("interrupted", "The node was stopped."));
    await Promise.all(running.map(([, { ended }]) => ended));
  }

  #abort(id: string, failure: Failure): void {
    this.#running.get(id)?.controller.abort(failure);
    this.#options.bodies.abort(failure.message, id);
  }

  #repeat(id: string): boolean {
    if (!this.#ids.has(id)) return false;
    const forgotten = new Failure("interrupted", "It ran earlier, and its result is no longer kept.");
    this.#options.send(this.#answers.get(id) ?? failureOf(id, forgotten));
    return true;
  }

  #admit({ capability: name, input, authority }: Frame<"check" | "call">): Offer & { input: unknown } {
    const offer = this.#options.offers.get(name);
    if (!offer) throw new Failure("unsupported", `It does not offer ${name}.`);
    const parsed = offer.capability.input.safeParse(input);
    if (!parsed.success) throw new Failure("invalid", z.prettifyError(parsed.error));
    const decision = offer.capability.isListing?.(parsed.data)
      ? decide({ ...offer.policy, otherwise: "ask" }, offer.capability, parsed.data, "approved")
      : decide(offer.policy, offer.capability, parsed.data, authority);
    if (decision === "deny") throw new Failure("denied", "Its policy denies this call.");
    if (decision === "ask") {
      throw new Failure("needs_approval", "This call now needs an owner's approval. Make it again to ask.");
    }
    return { ...offer, input: parsed.data };
  }

  async #run(frame: Frame<"call">, { signal }: AbortController): Promise<Answer> {
    const { id, timeoutSeconds } = frame;
    const { home, bodies } = this.#options;
    const { capability, settings, input } = this.#admit(frame);
    if (this.#running.size >= MAX_OPEN_CALLS) throw new Failure("busy", "It has too many calls running.");
    const late = (): void =>
      this.#abort(id, new Failure("timed_out", `It was ended after ${timeoutSeconds} s.`));
    const timer = setTimeout(late, timeoutSeconds * 1000);
    const { text, data, body } = await capability
      .run(input, { settings, home, signal, body: frame.hasBody ? bodies.open(id) : undefined })
      .catch((error: unknown) => Promise.reject(signal.aborted ? signal.reason : error))
      .finally(() => clearTimeout(timer));

    const answer: Answer = { type: "result", id, text, data, hasBody: body ? true : undefined };
    if (!signal.aborted && fits(answer)) {
      if (body) bodies.offer(id, body);
      return answer;
    }
    await body?.cancel();
    if (!signal.aborted) throw new Failure("too_large", "It ran, and its result is too large to send.");
    // What it wrote until then is often why it hung.
    throw new Failure(signal.reason.code, `${signal.reason.message} ${text}`);
  }

  #end(answer: Answer): void {
    this.#running.delete(answer.id);
    this.#answers.set(answer.id, answer);
    this.#ids.add(answer.id);
    for (const [kept, most] of [
      [this.#answers, KEPT_ANSWERS],
      [this.#ids, KEPT_IDS],
    ] as const) {
      const [oldest] = kept.keys();
      if (oldest && kept.size > most) kept.delete(oldest);
    }
    this.#options.send(answer);
  }
}
