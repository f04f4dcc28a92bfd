import { type Facilities, InputError, type ModelResponse, NahidaError, type Plugin } from "nahida-sdk";
import { costOf, countedTokens } from "../../agent/spending.ts";
import { ellipsize } from "../../core/clip.ts";
import { variablesOf } from "../../core/settings/layers.ts";
import { utcDay } from "../../core/time.ts";
import { privateChatOf, sessionIdFor } from "../../host/channels.ts";
import type { Surroundings } from "../../host/plugin-context.ts";
import { pluginStorage } from "../../host/plugin-storage.ts";
import { callProvider, estimated } from "../../host/provider-calls.ts";
import { answerQuestion, type QuestionCall } from "../../host/questions.ts";
import type { Database } from "../../store/database.ts";
import { reserveTokens, settleTokens } from "../../store/plugin-usage.ts";
import { type Env, sessionFor } from "../env.ts";
import { ownersOf } from "../session/sending/owners.ts";

const MAX_MARKDOWN = 100_000;
const MAX_KEY = 256;

interface Access {
  env: Env;
  around: Surroundings;
  plugin: Plugin;
  database(): Promise<Database>;
}

async function send(access: Access, to: string, markdown: string, given: string): Promise<void> {
  const { env, around, plugin, database } = access;
  const { bot } = around;
  if (typeof markdown !== "string" || markdown.trim() === "" || markdown.length > MAX_MARKDOWN)
    throw new InputError(`A message has 1 to ${MAX_MARKDOWN} characters.`);
  if (typeof given !== "string" || given.length > MAX_KEY)
    throw new InputError(`A key is text of ${MAX_KEY} characters at most.`);
  const key = `${plugin.id}:${given}`;

  const owners = to === "owners" ? await ownersOf(await database(), bot) : undefined;
  const chats = owners?.flatMap((identity) => privateChatOf(bot, identity) ?? []);
  if (chats?.length === 0) throw new InputError("The bot has no owner to write to.");
  const answers = await Promise.all(
    chats?.map((chat) => sessionFor(env, chat, bot.settings).post(key, markdown, chat)) ?? [
      env.SESSIONS.getByName(sessionIdFor(bot, to)).post(key, markdown),
    ],
  );
  if (answers.includes("queued")) return;
  const whom = ellipsize(to, 100);
  if (answers.includes("full")) throw new NahidaError(`Too many messages to ${whom} are waiting.`);
  throw new InputError(`The bot has no chat ${whom}. It can write only where it has been spoken to.`);
}

async function completeAtOwnCost(access: Access, call: QuestionCall): Promise<ModelResponse> {
  const { around, plugin, database } = access;
  const { model, tokens, request } = call;
  const { pluginTokens, botTokens, othersShare } = around.bot.settings.spending;
  const account = { day: utcDay(Date.now()), plugin: plugin.id, model: model.spec };
  const reserved = tokens + request.maxOutputTokens;
  const caps = { plugin: pluginTokens, bot: botTokens, others: Math.floor(botTokens * othersShare) };
  if (!(await reserveTokens(await database(), account, reserved, caps))) {
    throw new NahidaError(`A daily cap on the model calls of ${plugin.id} is used up.`, {
      fix: "The caps are spending.pluginTokens, spending.othersShare and spending.botTokens.",
    });
  }
  let usage = estimated(0, "");
  try {
    return await callProvider(
      around,
      call,
      (provider, context) => provider.complete(request, context),
      (charged) => {
        usage = charged;
      },
    );
  } finally {
    const price = { correction: countedTokens(usage) - reserved, cost: costOf(usage, model.price) };
    await settleTokens(await database(), account, usage, price);
  }
}

/** The facilities with no caller behind them, and no check of permissions. */
export function facilitiesOf(access: Access, signal: AbortSignal): Facilities {
  const { env, around, plugin, database } = access;
  return {
    ...pluginStorage({ plugin: plugin.id, database, bucket: env.BLOBS }),
    send: (to, markdown, { key = crypto.randomUUID() } = {}) => send(access, to, markdown, key),
    askModel: (question) =>
      answerQuestion(around, question, signal, (call) => completeAtOwnCost(access, call)),
    secret: async (name) => variablesOf(env)(name),
  };
}
