import { type ChatEvent, type ChatState, chatEvent } from "./routes/chat.ts";

const REDIAL_MS = [0, 500, 1000, 2000, 4000, 8000, 15_000];

/** Opens the socket of `watchChat`, and resolves once it is open. */
export type Dial = (
  after: number | undefined,
  listener: { frame(text: string): void; closed(): void },
) => Promise<{ close(): void }>;

export interface Following {
  after?: number;
  signal: AbortSignal;
  on(event: ChatEvent): void;
}

/** Passes on a web chat's events until `signal` aborts. A socket that closes is opened again, and no item is missed. */
export async function follow(dial: Dial, { after, signal, on }: Following): Promise<void> {
  let last = after;
  let tries: number | undefined;
  function frame(text: string): void {
    const event = text.startsWith("{") ? chatEvent.safeParse(JSON.parse(text)).data : undefined;
    if (!event || signal.aborted) return;
    tries = 0;
    if (event.type === "item") last = event.item.id;
    on(event);
  }

  while (!signal.aborted) {
    let closed = (): void => undefined;
    const over = new Promise<void>((resolve) => {
      closed = resolve;
    });
    signal.addEventListener("abort", closed);
    let failure: unknown = new Error("The chat's socket keeps closing.");
    try {
      const socket = await dial(last, { frame, closed });
      await over;
      socket.close();
    } catch (error) {
      failure = error;
    }
    signal.removeEventListener("abort", closed);
    if (signal.aborted) return;
    // A first socket that fails is not tried again, since the address or the token is wrong.
    const wait = tries === undefined ? undefined : REDIAL_MS[tries++];
    if (wait === undefined) throw failure;
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

/**
 * Sends a message with this `key`, and passes on what happens until the chat is idle again. With `after`, that
 * begins with the items since then. Resolves with the last state, or with nothing if `signal` aborts first.
 */
export async function exchange(
  dial: Dial,
  { after, signal, on, key, send }: Following & { key: string; send(): Promise<unknown> },
): Promise<ChatState | undefined> {
  const over = new AbortController();
  let sending: Promise<unknown> | undefined;
  let isStored = false;
  let ending: ChatState | undefined;
  await follow(dial, {
    after,
    signal: AbortSignal.any([signal, over.signal]),
    on(event) {
      if (event.type !== "state") {
        const isOwn = event.type === "item" && event.item.type === "user" && event.item.key === key;
        if (isOwn || (sending && event.type === "cleared")) isStored = true;
        if (sending || after !== undefined) on(event);
      } else if (!sending) {
        sending = send();
        sending.catch(() => over.abort());
      } else if (isStored && !event.busy) {
        ending = event;
        over.abort();
      }
    },
  });
  await sending;
  return ending;
}
