import { retryable } from "cloudflare:durable-objects";
import { DurableObject } from "cloudflare:workers";
import type { Agent, ChannelEvent, Chat, ChatChange, SessionStatus, Transcript } from "nahida-sdk";
import type { ChatFile, ChatItem } from "../../api/routes/chat.ts";
import { webChat } from "../../core/web-chat.ts";
import type { Checklist } from "../../store/checklists.ts";
import { type Dump, listTables, loadDump, objectSqlite, readDump } from "../../store/dumps.ts";
import { lastBot, recentBot } from "../current-bot.ts";
import { type Env, sessionFor } from "../env.ts";
import { BeingRestored } from "../system/restoring.ts";
import { attend, type Matter, type Question } from "./admin/desk.ts";
import { eraseChat, eraseFromGroup, windUp } from "./erasure.ts";
import { accept, rememberLanguage, skipRefused } from "./intake/accept.ts";
import { applyChange, passToTopics } from "./intake/changes.ts";
import { Doorstep, redeem, secretCodeIn } from "./intake/strangers.ts";
import { keepUpload } from "./media/attachments.ts";
import type { Notice } from "./sending/outbox.ts";
import { decision } from "./sending/owners.ts";
import { agentsOf } from "./services/agents.ts";
import { statusOf } from "./services/session.ts";
import { type AgentMessage, receiveFromAgent } from "./services/sessions.ts";
import { Session } from "./session.ts";
import { readStanding } from "./standing.ts";
import type { NamedBytes } from "./storage/blobs.ts";
import { firstSight } from "./storage/seen.ts";
import type { State } from "./storage/state.ts";
import { Store } from "./storage/store.ts";
import { transcriptOf } from "./storage/transcript.ts";
import { type Briefing, brief } from "./web/briefing.ts";
import { type ItemRange, lastItemId, newestItems } from "./web/items.ts";
import { childState } from "./work/assignment.ts";
import { beat } from "./work/heartbeat.ts";
import { type JobAnswer, type JobOrder, manageJobs } from "./work/job-orders.ts";
import type { Order, TaskResult } from "./work/orders.ts";

/** Parts in the outbox, past which a plugin may add no more. */
const MAX_UNSENT = 100;

const RESTORED_FROM = "restored-from";

/** One chat, topic or task. Every method but `attend`, `manageJobs`, `webUpload` and `webBrief` may be called twice with the same arguments, and does its work once. */
export class SessionDurableObject extends DurableObject<Env> {
  static {
    const { receive, notify, relay, post, decide, finish, assign, report, tell, beat, sweep } =
      SessionDurableObject.prototype;
    retryable(receive, notify, relay, post, decide, finish, assign, report, tell, beat, sweep);
  }

  readonly #doorstep = new Doorstep(this.env);
  #session: Session | undefined;
  /** Admission waits for D1, so events line up for it to keep their order. */
  #line: Promise<unknown> = Promise.resolve();

  /** Resolves once the event is stored, or turned away for good. `movedTo` is the id that it came under. */
  receive(event: ChannelEvent | ChatChange, movedTo?: string): Promise<void> {
    // It is stored with the message, for the run's timeline.
    const stamped = { ...event, arrivedAt: Date.now() };
    const received = this.#line.then(() =>
      "sender" in stamped ? this.#admit(stamped, movedTo) : this.#change(stamped),
    );
    this.#line = received.catch(() => undefined);
    return received;
  }

  /** Says something on behalf of another session. `language` is the reader's tag, if the caller knows it. */
  async notify(chat: Chat, { key, markdown, decides }: Notice, language?: string): Promise<void> {
    const bot = await recentBot(this.env);
    const session = this.#existing() ?? this.#create(chat);
    session.watchdog.enter();
    session.commit(() => {
      if (!firstSight(session.store, `notice:${key}`)) return;
      rememberLanguage(session, language);
      const text = markdown[session.language(bot)];
      session.outbox.say(
        decides
          ? decision(text, decides, session.texts(bot), bot, chat.channel)
          : { markdown: text, isUnheard: true },
      );
    });
  }

  /** Says what another session's run has written. False if there is no session here, or the bot has left it. */
  async relay(key: string, markdown: string): Promise<boolean> {
    await recentBot(this.env);
    const session = this.#existing();
    if (!session || session.state.hasLeft || session.state.child || session.state.isErased) return false;
    session.watchdog.enter();
    session.commit(() => {
      if (firstSight(session.store, `relay:${key}`)) session.outbox.say({ markdown });
    });
    return true;
  }

  /** Says what a plugin sends. With `chat`, which is an owner's, the session is made if there is none. */
  async post(key: string, markdown: string, chat?: Chat): Promise<"queued" | "full" | "unknown"> {
    await recentBot(this.env);
    const session = this.#entered() ?? (chat && this.#create(chat));
    if (!session || session.state.hasLeft || session.state.child || (session.state.isErased && !chat))
      return "unknown";
    if (session.outbox.unsent() >= MAX_UNSENT) return "full";
    session.commit(() => {
      // Unheard, so that no listener can feed itself.
      if (firstSight(session.store, `post:${key}`)) session.outbox.say({ markdown, isUnheard: true });
    });
    return "queued";
  }

  /** An owner's decision on a call that waits here. */
  decide(code: string, choice: "approve" | "deny"): boolean {
    return this.#existing()?.operations.decide(code, choice) ?? false;
  }

  /** The result of a call that a plugin deferred. */
  finish(code: string, plugin: string, result: string): boolean {
    return this.#existing()?.operations.finish(code, plugin, result) ?? false;
  }

  /** From a parent. `order` is absent once the child has it, and then false says that there is no child. */
  assign(order: Order | undefined, wish: "run" | "stop"): boolean {
    const session = this.#entered() ?? (order && this.#create(order.chat, childState(order)));
    if (wish === "stop") session?.assignment.cutShort();
    session?.watchdog.tick();
    return session !== undefined;
  }

  /** A place in this child's lane may be free. */
  nudge(): void {
    this.#entered()?.assignment.nudge();
  }

  /** From a child. */
  async report(number: number, result: TaskResult): Promise<void> {
    const bot = await recentBot(this.env);
    this.#entered()?.tasks.settle(bot, number, result);
  }

  /** Like the next three, `undefined` if there is no session here. */
  tell(message: AgentMessage): { refusal?: string } | undefined {
    const session = this.#entered();
    return session && { refusal: receiveFromAgent(session, message) };
  }

  transcript(limit: number): Transcript | undefined {
    const session = this.#existing();
    return session && transcriptOf(session.store, limit);
  }

  async status(): Promise<(SessionStatus & { agents: Agent[] }) | undefined> {
    const bot = await recentBot(this.env);
    const session = this.#existing();
    return session && { ...statusOf(session, bot), agents: agentsOf(session) };
  }

  /** From the API. The reply is JSON, since RPC's types cannot follow a generic method. */
  async attend<M extends Matter>(matter: M, question: Question<M>): Promise<string | undefined> {
    const bot = await recentBot(this.env);
    const session = this.#entered();
    return session && JSON.stringify({ reply: attend(session, bot, matter, question) });
  }

  async manageJobs(request: JobOrder): Promise<JobAnswer | undefined> {
    const session = this.#entered();
    return session && manageJobs(session, request);
  }

  /** From the cron trigger, to a chat that has a checklist. One that is used only in topics has no session yet. */
  async beat(chat: Chat, checklists: Checklist[], at: number): Promise<void> {
    const session = this.#existing() ?? this.#create(chat);
    session.watchdog.enter();
    await beat(session, checklists, at);
  }

  /** From the cron trigger, when the directory has it overdue. False if it no longer belongs there. */
  sweep(): boolean {
    const session = this.#entered();
    session?.reports.swept();
    session?.watchdog.rearm();
    return session !== undefined && !session.state.isErased;
  }

  /** Erases a private chat, or from a group what these people have written. */
  async erase(identities: string[]): Promise<void> {
    const session = this.#entered();
    if (session)
      await (session.chat.kind === "private" ? eraseChat(session) : eraseFromGroup(session, identities));
  }

  /** Deletes a child session. */
  async discard(): Promise<void> {
    const session = this.#entered();
    if (!session?.state.child) return;
    await windUp(session);
    this.#session = undefined;
    await this.ctx.storage.deleteAll();
  }

  /** Opens a socket on a web chat. The API has checked the request. */
  override async fetch(request: Request): Promise<Response> {
    await recentBot(this.env);
    const after = new URL(request.url).searchParams.get("after");
    const { feed } = this.#existing() ?? this.#create(webChat(this.ctx.id.name?.split(":")[2]));
    return feed?.watch(after === null ? undefined : Number(after)) ?? new Response(null, { status: 404 });
  }

  /** A web chat's sockets only listen. */
  override webSocketMessage(): void {}

  override webSocketClose(): void {}

  webItems(range: ItemRange): ChatItem[] {
    const session = this.#existing();
    return session ? newestItems(session.store, range) : [];
  }

  webFiles(ids: string[]): ChatFile[] {
    return ids.flatMap((id) => this.#existing()?.feed?.file(id) ?? []);
  }

  async webUpload(chat: Chat, file: NamedBytes): Promise<ChatFile> {
    const bot = await recentBot(this.env);
    const session = this.#entered() ?? this.#create(chat);
    const kept = await keepUpload(session, bot, file);
    session.watchdog.tick();
    return kept;
  }

  async webDownload(id: string): Promise<NamedBytes | undefined> {
    return this.#existing()?.blobs.get(id);
  }

  /** Returns the id of the chat's last item. */
  async webBrief(chat: Chat, briefing: Briefing): Promise<number> {
    await recentBot(this.env);
    const session = this.#entered() ?? this.#create(chat);
    brief(session, briefing);
    return lastItemId(session.store);
  }

  /** A slice of its tables, for a backup. */
  dump(cursor: string | undefined): ReturnType<typeof readDump> {
    return readDump(objectSqlite(this.ctx.storage), cursor, ["feed", "history", "pieces"]);
  }

  /** Takes a slice of an archive, and does nothing with it until it is woken. */
  async load(archive: string, dump: Dump): Promise<void> {
    const { storage } = this.ctx;
    const sqlite = objectSqlite(storage);
    this.#session?.watchdog.close();
    this.#session = undefined;
    if (storage.kv.get(RESTORED_FROM) !== archive) {
      // An empty bot can still have what an erasure leaves, or a web chat that was only opened.
      if ((await listTables(sqlite)).length > 0) await storage.deleteAll();
      storage.kv.put(RESTORED_FROM, archive);
    }
    await loadDump(sqlite, dump);
  }

  /** Sets its alarm after a restore. */
  wake(): void {
    this.#entered()?.watchdog.tick();
  }

  override async alarm(info?: AlarmInvocationInfo): Promise<void> {
    await this.#existing()?.watchdog.serve(info?.isRetry ?? false);
  }

  async #admit(event: ChannelEvent, movedTo: string | undefined): Promise<void> {
    const { env } = this;
    const { key, chat, sender } = event;
    const known = this.#existing();
    // Most of a group's messages start no run, and are not worth a search.
    const text = event.type === "message" && event.addressed ? event.text : "";
    const standing = await readStanding(env, chat, sender, { session: known, text }).catch(
      (error: unknown) => {
        // With D1 down, a private chat that was let in before keeps its message. The run checks again.
        if (chat.kind !== "private" || !known || !lastBot(env) || BeingRestored.is(error)) throw error;
        return undefined;
      },
    );
    const bot = standing?.bot ?? (await recentBot(env));

    const formerId = standing?.group.formerId;
    if (formerId) {
      const home = { ...chat, id: formerId };
      return sessionFor(env, home, bot.settings).receive({ ...event, chat: home }, movedTo ?? chat.id);
    }
    const secret = secretCodeIn(event);
    if (standing && secret && (await redeem(env, chat, standing, secret))) {
      const line = secret.purpose === "claim" ? "start" : "whoami";
      return this.#admit({ type: "command", key, chat, sender, line }, movedTo);
    }
    if (standing && !standing.caller) {
      if (known) skipRefused(known, event, bot);
      return this.#doorstep.meet(event, standing);
    }

    const session = this.#existing() ?? this.#create(chat);
    if (movedTo) session.state.movedTo = movedTo;
    session.watchdog.enter();
    accept(session, event, bot, standing);
  }

  async #change(change: ChatChange): Promise<void> {
    const session = this.#entered();
    if (session) await applyChange(session, change);
    await passToTopics(this.env, change);
  }

  #existing(): Session | undefined {
    const store = this.#session ? undefined : Store.open(this.ctx.storage);
    if (store) this.#session = new Session(this.env, this.ctx, store);
    return this.#session;
  }

  #entered(): Session | undefined {
    const session = this.#existing();
    session?.watchdog.enter();
    return session;
  }

  #create(chat: Chat, given?: Partial<State>): Session {
    this.#session = new Session(this.env, this.ctx, Store.create(this.ctx.storage, chat, given));
    return this.#session;
  }
}
