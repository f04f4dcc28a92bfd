import type { ChannelEvent, Feed, Reply, Usage } from "nahida-sdk";
import type { Entry } from "../../../agent/entries.ts";
import type { ChatEvent, ChatFile, ChatState } from "../../../api/routes/chat.ts";
import { ellipsize } from "../../../core/clip.ts";
import { kindOfFile } from "../../../core/web-chat.ts";
import type { Session } from "../session.ts";
import { Audience, type SocketHost } from "./audience.ts";
import { addItem, eraseItems, lastItemId, type NewItem, newestItems } from "./items.ts";

const FIRST_ITEMS = 50;
const MAX_MISSED = 200;
/** Of a tool's arguments, and of its result. The session's transcript has them whole. */
const MAX_SHOWN = 4000;
const DRAFT_EVERY = 40;

type Work = Omit<ChatState, "type" | "busy">;

function sharedLength(a: string, b: string): number {
  if (b.startsWith(a)) return a.length;
  let length = 0;
  while (a[length] === b[length]) length++;
  return length;
}

/**
 * What a web chat shows. Items are written in the commit of what they tell of, and sockets hear only of those
 * that have been committed.
 */
export class WebFeed implements Feed {
  readonly #session: Session;
  readonly #audience: Audience;
  /** What the sockets have been told. */
  readonly #told: { id: number; erasedTo?: number; draft: string; busy?: boolean };
  #draft: { run: string; write(): string } | undefined;
  #draftTimer: ReturnType<typeof setTimeout> | undefined;
  /** Since the chat was last idle. */
  #work: Work = {};
  #isDue = false;

  constructor(session: Session, sockets: SocketHost) {
    const { store } = session;
    this.#session = session;
    this.#audience = new Audience(sockets);
    this.#told = { id: lastItemId(store), erasedTo: store.state.feedErasedTo, draft: "" };
    store.afterCommit = () => {
      if (!this.#isDue) queueMicrotask(() => this.#publish());
      this.#isDue = true;
    };
  }

  post(reply: Reply): void {
    this.#session.store.commit(() => this.#add({ type: "reply", ...reply }));
  }

  postFile(id: string, caption: string | undefined): void {
    const file = this.file(id);
    if (file) this.#session.store.commit(() => this.#add({ type: "file", file, caption }));
  }

  async read(id: string): Promise<Uint8Array | undefined> {
    return (await this.#session.blobs.get(id))?.bytes;
  }

  file(id: string): ChatFile | undefined {
    const blob = this.#session.blobs.describe(id);
    return blob && { id, name: blob.name, bytes: blob.bytes, isImage: kindOfFile(blob.name) === "image" };
  }

  /** Inside a commit, as are the next three. */
  received(event: ChannelEvent, prefix: string): void {
    const { key } = event;
    if (event.type === "command") this.#add({ type: "user", key, text: prefix + event.line, files: [] });
    else {
      const files = (event.attachments ?? []).flatMap(({ ref }) => this.file(ref) ?? []);
      this.#add({ type: "user", key, text: event.text, files });
    }
  }

  appended(entry: Entry): void {
    const session = this.#session;
    const step = `${session.state.run?.id}-${session.state.run?.steps}`;
    const shown = (text: string): string => ellipsize(session.redact(text), MAX_SHOWN);
    if (entry.type === "result")
      this.#add({
        type: "result",
        call: `${step}-${entry.call}`,
        text: shown(entry.text),
        isError: entry.isError,
      });
    if (entry.type !== "assistant") return;
    for (const [index, { name, arguments: given }] of entry.toolCalls.entries())
      this.#add({ type: "tool", call: `${step}-${index}`, name, arguments: shown(given) });
  }

  runEnded(error: string | undefined): void {
    this.#work.error = error;
  }

  erase(): void {
    eraseItems(this.#session.store);
  }

  charged({ input, output }: Usage): void {
    const { tokens = { input: 0, output: 0 } } = this.#work;
    this.#work.tokens = { input: tokens.input + input, output: tokens.output + output };
  }

  /** `write` gives the run's answer so far. It is called only when a socket is to be told. */
  drafted(run: string, write: () => string): void {
    this.#draft = { run, write };
    if (this.#draftTimer !== undefined) return;
    this.#draftTimer = setTimeout(
      () => {
        this.#draftTimer = undefined;
        this.#publish();
      },
      this.#told.draft === "" ? 0 : DRAFT_EVERY,
    );
  }

  /** Opens a socket for a reader who has the items up to `after`, or none. */
  watch(after: number | undefined): Response {
    const { store } = this.#session;
    this.#publish();
    const missed = newestItems(store, { after, limit: after === undefined ? FIRST_ITEMS : MAX_MISSED + 1 });
    const { id, erasedTo = -1 } = this.#told;
    const startsOver = after !== undefined && (missed.length > MAX_MISSED || after <= erasedTo || after > id);
    const items = startsOver ? newestItems(store, { limit: FIRST_ITEMS }) : missed;
    const draft = this.#draftEvents(this.#currentDraft());
    this.#audience.tell(draft);
    return this.#audience.admit([
      ...(startsOver ? [{ type: "cleared" } as const] : []),
      ...items.reverse().map((item) => ({ type: "item", item }) as const),
      { type: "draft", keep: 0, text: this.#told.draft },
      { type: "state", busy: this.#isBusy() },
    ]);
  }

  #add(item: NewItem): void {
    addItem(this.#session.store, item);
  }

  #isBusy(): boolean {
    const { state, inbox, outbox } = this.#session;
    return [state.run, inbox.head("queue"), inbox.head("now"), outbox.dueAt()].some(
      (one) => one !== undefined,
    );
  }

  /** It stays in sight until the reply that takes its place has left the outbox. */
  #currentDraft(): string {
    const { state, outbox } = this.#session;
    if (this.#draft?.run !== state.run?.id && outbox.dueAt() === undefined) this.#draft = undefined;
    return this.#session.redact(this.#draft?.write() ?? "");
  }

  #draftEvents(draft: string): ChatEvent[] {
    const told = this.#told;
    if (draft === told.draft) return [];
    const keep = sharedLength(told.draft, draft);
    told.draft = draft;
    return [{ type: "draft", keep, text: draft.slice(keep) }];
  }

  #publish(): void {
    this.#isDue = false;
    const { store } = this.#session;
    const told = this.#told;
    const busy = this.#isBusy();
    const erasedTo = store.state.feedErasedTo;
    if (!this.#audience.isEmpty) {
      const items = newestItems(store, { after: told.id, limit: MAX_MISSED }).reverse();
      // A state follows each message, so that its sender can wait for the next idle one.
      const isNews = busy !== told.busy || items.some(({ type }) => type === "user");
      this.#audience.tell([
        ...(erasedTo === told.erasedTo ? [] : [{ type: "cleared" } as const]),
        ...items.map((item) => ({ type: "item", item }) as const),
        ...this.#draftEvents(this.#currentDraft()),
        ...(isNews ? [{ type: "state", busy, ...(!busy && this.#work) } as const] : []),
      ]);
    }
    Object.assign(told, { id: lastItemId(store), erasedTo, busy });
    if (!busy) this.#work = {};
  }
}
