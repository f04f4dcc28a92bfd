import type { BodyFrame, Frame } from "./frames.ts";
import { type Decoded, MAX_CHUNK } from "./wire.ts";

export type Body = ReadableStream<Uint8Array>;
type Send = (frame: BodyFrame, bytes?: Uint8Array[]) => void;

/** How long either side of a body waits for the other. */
const IDLE_MS = 600_000;

/** The sending side. It reads one chunk ahead, and keeps what it sent until the next read shows that it came. */
class Source {
  readonly #id: string;
  readonly #send: Send;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  #parts: Uint8Array[] = [];
  /** The offsets between which `#parts` lie. */
  #start = 0;
  #end = 0;
  /** The reader has all before this offset. */
  #wanted = 0;
  #isAsked = false;
  #isPumping = false;
  #ending: { error?: string } | undefined;

  constructor(id: string, body: Body, send: Send) {
    this.#id = id;
    this.#send = send;
    this.#reader = body.getReader();
  }

  read(offset: number): void {
    if (offset < this.#start) {
      this.#send({ type: "chunk", id: this.#id, offset, last: true, error: "Its start is gone." }, []);
      return;
    }
    this.#wanted = offset;
    this.#isAsked = true;
    this.#answer();
    if (!this.#isPumping) void this.#pump();
  }

  stop(): void {
    this.#isAsked = false;
    this.#reader.cancel().catch(() => undefined);
  }

  async #pump(): Promise<void> {
    this.#isPumping = true;
    while (!this.#ending && this.#end - this.#wanted < 2 * MAX_CHUNK) {
      try {
        const { done, value } = await this.#reader.read();
        if (done) this.#ending = {};
        else this.#parts.push(value);
        this.#end += value?.length ?? 0;
      } catch (error) {
        this.#ending = { error: error instanceof Error ? error.message : String(error) };
      }
      if (this.#isAsked) this.#answer();
    }
    this.#isPumping = false;
  }

  #answer(): void {
    const offset = this.#wanted;
    const kept: Uint8Array[] = [];
    const bytes: Uint8Array[] = [];
    let at = this.#start;
    for (const part of this.#parts) {
      const rest = part.subarray(Math.max(0, offset - at));
      const room = offset + MAX_CHUNK - Math.max(at, offset);
      if (rest.length > 0) kept.push(rest);
      if (rest.length > 0 && room > 0) bytes.push(rest.subarray(0, room));
      at += part.length;
    }
    this.#parts = kept;
    this.#start = Math.min(offset, this.#end);
    const ending = this.#end - offset <= MAX_CHUNK ? this.#ending : undefined;
    if (bytes.length === 0 && !ending) return;
    this.#isAsked = false;
    this.#send({ type: "chunk", id: this.#id, offset, last: Boolean(ending), ...ending }, bytes);
  }
}

interface Reading {
  offset: number;
  take(chunk: Decoded<Frame<"chunk">>): void;
}

/**
 * Bodies of any size in both directions, by call id. The reader asks for each chunk, so neither side holds
 * more than a few, and a body goes on after a reconnect.
 */
export class Bodies {
  readonly #send: Send;
  readonly #sources = new Map<string, { source: Source; timer: ReturnType<typeof setTimeout> }>();
  readonly #readings = new Map<string, Reading>();

  /** `send` drops a frame while there is no connection. */
  constructor(send: Send) {
    this.#send = send;
  }

  offer(id: string, body: Body): void {
    this.withdraw(id);
    this.#keep(id, new Source(id, body, this.#send));
  }

  withdraw(id: string): void {
    const offered = this.#sources.get(id);
    if (!offered) return;
    clearTimeout(offered.timer);
    offered.source.stop();
    this.#sources.delete(id);
  }

  /** The body that the other side offers under this id. */
  open(id: string): Body {
    let offset = 0;
    let isCancelled = false;
    const stop = (): void => this.#send({ type: "stop", id });
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      const { frame, bytes } = await this.#next(id, offset);
      if (isCancelled) return;
      offset += bytes.length;
      if (frame.last) stop();
      if (frame.error !== undefined) throw new Error(`The body broke off. ${frame.error}`);
      if (bytes.length > 0) controller.enqueue(bytes);
      if (frame.last) controller.close();
    };
    const cancel = (): void => {
      isCancelled = true;
      this.#fail(id, "It was cancelled.");
      stop();
    };
    return new ReadableStream<Uint8Array>({ pull, cancel }, { highWaterMark: 0 });
  }

  /** False if the frame is about no body that is under way. */
  receive(frame: BodyFrame, bytes: Uint8Array): boolean {
    const { id } = frame;
    if (frame.type === "chunk") {
      const reading = this.#readings.get(id);
      if (reading?.offset === frame.offset) reading.take({ frame, bytes });
      return reading?.offset === frame.offset;
    }
    const isOffered = this.#sources.has(id);
    if (frame.type === "stop") this.withdraw(id);
    else this.#serve(frame);
    return isOffered;
  }

  /** After a reconnect, asks again for the chunks that are awaited. */
  resume(): void {
    for (const [id, { offset }] of this.#readings) this.#send({ type: "read", id, offset });
  }

  /** Ends both bodies of a call or, with no id, all. */
  abort(reason: string, id?: string): void {
    for (const each of id ? [id] : [...this.#readings.keys(), ...this.#sources.keys()]) {
      this.#fail(each, reason);
      this.withdraw(each);
    }
  }

  #keep(id: string, source: Source): void {
    this.#sources.set(id, { source, timer: setTimeout(() => this.withdraw(id), IDLE_MS) });
  }

  #serve({ id, offset }: Frame<"read">): void {
    const offered = this.#sources.get(id);
    if (!offered) {
      this.#send({ type: "chunk", id, offset, last: true, error: "Its sender no longer has it." }, []);
      return;
    }
    clearTimeout(offered.timer);
    this.#keep(id, offered.source);
    offered.source.read(offset);
  }

  #fail(id: string, error: string): void {
    const frame = { type: "chunk", id, offset: 0, last: true, error } as const;
    this.#readings.get(id)?.take({ frame, bytes: new Uint8Array() });
  }

  #next(id: string, offset: number): Promise<Decoded<Frame<"chunk">>> {
    this.#fail(id, "Another reader has taken it.");
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.#fail(id, "Nothing came for ten minutes."), IDLE_MS);
      const take: Reading["take"] = (chunk) => {
        clearTimeout(timer);
        this.#readings.delete(id);
        resolve(chunk);
      };
      this.#readings.set(id, { offset, take });
      this.#send({ type: "read", id, offset });
    });
  }
}
