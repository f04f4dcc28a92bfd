import { type ChannelEvent, escapeMarkdown, inlineCode } from "nahida-sdk";
import { identityOf, sessionIdOf } from "../../core/access.ts";
import { claimHash, findClaimCode, randomCode } from "../../core/codes.ts";
import { renderParts } from "../../core/rich-text/parts.ts";
import { languageOf, type Texts, texts } from "../../core/texts.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import type { Bot } from "../../host/bot.ts";
import { channelOf, sendPart } from "../../host/channels.ts";
import { prefixOf } from "../../host/command-line.ts";
import { openDatabase } from "../../store/database.ts";
import { redeemClaim } from "../../store/people.ts";
import { markTold, requestPairing } from "../../store/requests.ts";
import { recentBot } from "../current-bot.ts";
import type { Env } from "../env.ts";
import { notice, ownersOf, tellOwners } from "./owners.ts";

const MAX_WAITING = 50;
const TELL_AGAIN_AFTER = 5 * MINUTE;

export function claimCodeIn(event: ChannelEvent): string | undefined {
  return event.chat.kind === "private"
    ? findClaimCode(event.type === "command" ? event.line : event.text)
    : undefined;
}

/** Whether the code has made the sender an owner. */
export async function claim(env: Env, { chat, sender }: ChannelEvent, code: string): Promise<boolean> {
  const { secretKey, log } = await recentBot(env);
  const person = { identity: identityOf(chat, sender.id), name: sender.name };
  const claimed = await redeemClaim(openDatabase(env.DB), await claimHash(secretKey, code), person);
  log.info(claimed ? "claim.accepted" : "claim.refused", { identity: person.identity });
  return claimed;
}

/** Answers people who have not been let in. It calls no model and writes nothing but a bounded request. */
export class Doorstep {
  readonly #env: Env;
  /** What was said last without a request to record it in. */
  #said: { markdown: string; at: number } | undefined;

  constructor(env: Env) {
    this.#env = env;
  }

  async meet(event: ChannelEvent, bot: Bot): Promise<void> {
    const { chat, sender } = event;
    const identity = identityOf(chat, sender.id);
    const log = bot.log.with({ session: sessionIdOf(chat) });
    log.info("event.ignored", { identity, reason: "The sender has not been let in." });
    const markdown = chat.kind === "private" ? await this.#reply(event, identity, bot) : undefined;
    if (!markdown || (this.#said?.markdown === markdown && Date.now() - this.#said.at < TELL_AGAIN_AFTER))
      return;
    this.#said = { markdown, at: Date.now() };
    // There is no outbox here. A stranger who hears nothing writes again.
    for (const part of renderParts(markdown, channelOf(chat).item.limits)) {
      await sendPart(chat, part, { bot, fetch, log }).catch((error: unknown) =>
        log.warn("send.failed", { error }),
      );
    }
  }

  async #reply(event: ChannelEvent, identity: string, bot: Bot): Promise<string | undefined> {
    const { chat, sender } = event;
    const text = texts[languageOf(sender.language) ?? bot.settings.language];
    if (claimCodeIn(event)) return text.badClaim;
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
