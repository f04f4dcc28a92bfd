import { retryable } from "cloudflare:durable-objects";
import { DurableObject } from "cloudflare:workers";
import type { ChannelEvent, Chat, ChatChange } from "nahida-sdk";
import { lastBot, recentBot } from "../current-bot.ts";
import { type Env, sessionFor } from "../env.ts";
import { accept, rememberLanguage, skipRefused } from "./intake/accept.ts";
import { applyChange } from "./intake/changes.ts";
import { Doorstep, redeem, secretCodeIn } from "./intake/strangers.ts";
import type { Notice } from "./sending/outbox.ts";
import { decision } from "./sending/owners.ts";
import { Session } from "./session.ts";
import { readStanding } from "./standing.ts";
import { firstSight, forgetOldKeys } from "./storage/seen.ts";
import { Store } from "./storage/store.ts";

/** One chat or topic. Every method may be called twice with the same arguments, and does its work once. */
export class SessionDurableObject extends DurableObject<Env> {
  static {
    const { receive, notify, relay, decide, finish } = SessionDurableObject.prototype;
    retryable(receive, notify, relay, decide, finish);
  }

  readonly #doorstep = new Doorstep(this.env);
  #session: Session | undefined;
  /** Admission waits for D1, so events line up for it to keep their order. */
  #line: Promise<unknown> = Promise.resolve();

  /** Resolves once the event is stored, or turned away for good. `movedTo` is the id that it came under. */
  receive(event: ChannelEvent | ChatChange, movedTo?: string): Promise<void> {
    const received = this.#line.then(() =>
      "sender" in event ? this.#admit(event, movedTo) : this.#change(event),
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
        decides ? decision(text, decides, session.texts(bot), bot, chat.channel) : { markdown: text },
      );
    });
  }

  /** Says what another session's run has written. False if there is no session here, or the bot has left it. */
  async relay(key: string, markdown: string): Promise<boolean> {
    await recentBot(this.env);
    const session = this.#existing();
    if (!session || session.state.hasLeft) return false;
    session.watchdog.enter();
    session.commit(() => {
      if (firstSight(session.store, `relay:${key}`)) session.outbox.say({ markdown });
    });
    return true;
  }

  /** An owner's decision on a call that waits here. */
  decide(code: string, choice: "approve" | "deny"): boolean {
    return this.#existing()?.operations.decide(code, choice) ?? false;
  }

  /** The result of a call that a plugin deferred. */
  finish(code: string, plugin: string, result: string): boolean {
    return this.#existing()?.operations.finish(code, plugin, result) ?? false;
  }

  override async alarm(info?: AlarmInvocationInfo): Promise<void> {
    const session = this.#existing();
    if (!session) return;
    await session.watchdog.serve(info?.isRetry ?? false);
    forgetOldKeys(session.store);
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
        if (chat.kind !== "private" || !known || !lastBot(env)) throw error;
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
    const session = this.#existing();
    session?.watchdog.enter();
    if (session) await applyChange(session, change);
  }

  #existing(): Session | undefined {
    const store = this.#session ? undefined : Store.open(this.ctx.storage);
    if (store) this.#session = new Session(this.env, this.ctx.storage, store);
    return this.#session;
  }

  #create(chat: Chat): Session {
    this.#session = new Session(this.env, this.ctx.storage, Store.create(this.ctx.storage, chat));
    return this.#session;
  }
}
