import { type ChannelEvent, type Chat, escapeMarkdown, inlineCode } from "nahida-sdk";
import { identityOf, sessionIdOf } from "../../../core/access.ts";
import { findSecretCode, hashOfCode, randomCode, type SecretCode } from "../../../core/codes.ts";
import { renderParts } from "../../../core/rich-text/parts.ts";
import { languageOf, type Texts, texts } from "../../../core/texts.ts";
import { DAY, MINUTE } from "../../../core/time.ts";
import type { Bot } from "../../../host/bot.ts";
import { callChannel, channelOf, SENDING } from "../../../host/channels.ts";
import { prefixOf } from "../../../host/command-line.ts";
import { redeemClaim, redeemLink } from "../../../store/codes.ts";
import { openDatabase } from "../../../store/database.ts";
import { markTold, requestPairing } from "../../../store/requests.ts";
import type { Env } from "../../env.ts";
import { surroundingsOf } from "../../surroundings.ts";
import { notice, ownersOf, tellOwners } from "../sending/owners.ts";
import type { Standing } from "../standing.ts";

const MAX_WAITING = 50;
const TELL_AGAIN_AFTER = 5 * MINUTE;

export function secretCodeIn(event: ChannelEvent): SecretCode | undefined {
  if (event.chat.kind !== "private" || (event.type === "message" && event.forwardedFrom !== undefined))
    return undefined;
  return findSecretCode(event.type === "command" ? event.line : event.text);
}

/** Whether the code has made the sender an owner, or linked them to its issuer. */
export async function redeem(env: Env, chat: Chat, standing: Standing, secret: SecretCode): Promise<boolean> {
  const { bot, sender, caller } = standing;
  const database = openDatabase(env.DB);
  const identity = identityOf(chat, sender.id);
  const hash = await hashOfCode(bot.secretKey, secret);
  const isAccepted =
    secret.purpose === "claim"
      ? await redeemClaim(database, hash, { identity, name: sender.name })
      : !standing.isBanned &&
        (await redeemLink(database, hash, caller?.person ?? identity, caller?.role ?? "guest"));
  bot.log.info(isAccepted ? "code.accepted" : "code.refused", { identity, purpose: secret.purpose });
  return isAccepted;
}

/** Answers people who have not been let in. It calls no model and writes nothing but a bounded request. */
export class Doorstep {
  readonly #env: Env;
  /** What was said last without a request to record it in. */
  #said: { markdown: string; at: number } | undefined;

  constructor(env: Env) {
    this.#env = env;
  }

  async meet(event: ChannelEvent, { bot, isBanned }: Standing): Promise<void> {
    const { chat, sender } = event;
    const identity = identityOf(chat, sender.id);
    const log = bot.log.with({ session: sessionIdOf(chat) });
    log.info("event.ignored", {
      identity,
      reason: isBanned ? "The sender is banned." : "The sender has not been let in.",
    });
    const markdown =
      chat.kind === "private" && !isBanned && !sender.isBot
        ? await this.#reply(event, identity, bot)
        : undefined;
    if (!markdown || (this.#said?.markdown === markdown && Date.now() - this.#said.at < TELL_AGAIN_AFTER))
      return;
    this.#said = { markdown, at: Date.now() };
    // There is no outbox here. A stranger who hears nothing writes again.
    for (const part of renderParts(markdown, channelOf(bot.pluginSet, chat).item.limits)) {
      await callChannel(chat, surroundingsOf(this.#env, bot, log), SENDING, (channel, context) =>
        channel.send(chat, part, context),
      ).catch((error: unknown) => log.warn("send.failed", { error }));
    }
  }

  async #reply(event: ChannelEvent, identity: string, bot: Bot): Promise<string | undefined> {
    const { chat, sender } = event;
    const text = texts[languageOf(sender.language) ?? bot.settings.language];
    const secret = secretCodeIn(event);
    if (secret) return secret.purpose === "claim" ? text.badClaim : text.badLink;
    if (bot.settings.access !== "pairing") return undefined;
    const database = openDatabase(this.#env.DB);
    const owners = await ownersOf(database, bot);
    if (owners.length === 0) return text.unclaimed(prefixOf(bot.settings, chat.channel));

    const asked = { subject: identity, label: sender.name, language: sender.language ?? null };
    const request = await requestPairing(
      database,
      { ...asked, code: randomCode(8), expiresAt: Date.now() + DAY },
      MAX_WAITING,
    );
    if (!request) return text.pairingFull;
    const { code, denied, toldAt } = request;
    if (denied || Date.now() - (toldAt ?? 0) < TELL_AGAIN_AFTER) return undefined;
    const question = (their: Texts): string =>
      their.pairingRequest(escapeMarkdown(sender.name), inlineCode(identity));
    await tellOwners(this.#env, bot, owners, notice(`pairing:${code}`, question, code));
    await markTold(database, code);
    return text.pairingCode(code);
  }
}
