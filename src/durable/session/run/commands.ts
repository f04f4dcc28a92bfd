import {
  type CommandResult,
  type CommandSummary,
  escapeMarkdown,
  explain,
  InputError,
  inlineCode,
  leastRole,
  mayUse,
  PermissionDenied,
  type Reply,
  summaryOf,
  TimeoutError,
} from "nahida-sdk";
import { identityOf, isOwnerAlone } from "../../../core/access.ts";
import { nearest } from "../../../core/nearest.ts";
import { withTimeout } from "../../../core/time.ts";
import { findCommand, menuOf, prefixOf, usableCommands } from "../../../host/command-line.ts";
import { driverError } from "../../../store/database.ts";
import { callContext, watchCall } from "../services/call-context.ts";
import { withAdminRights } from "../services/people.ts";
import type { Session } from "../session.ts";
import { type Admitted, isAdmitted } from "../standing.ts";
import type { CommandItem, InboxRow } from "../storage/inbox.ts";
import type { Duty } from "../watchdog.ts";

const MAX_ATTEMPTS = 3;

/** Set-up gives every chat a guest's menu. A private chat gets its own once its role or language calls for it. */
async function refreshMenu(session: Session, { bot, caller, sender }: Admitted): Promise<void> {
  const { chat, state } = session;
  const language = session.language(bot, sender);
  const wanted = `${caller.role} ${language}`;
  const isUsual = state.menu === undefined && caller.role === "guest" && !state.choices.language;
  if (chat.kind === "group" || isUsual || state.menu === wanted) return;
  state.menu = wanted;
  const commands = menuOf(bot, chat, caller.role, language);
  await session
    .callChannel(bot, { seconds: 10 }, (channel, where, context) =>
      channel.setMenu?.({ where, commands }, context),
    )
    .catch((error: unknown) => session.log.warn("menu.unset", { error }));
}

async function answer(
  session: Session,
  given: Admitted,
  row: InboxRow,
  { line, repliedTo }: CommandItem,
  stopped: AbortSignal | undefined,
): Promise<Reply | string | undefined> {
  const { bot, sender } = given;
  const { chat } = session;
  const text = session.texts(bot, sender);
  const prefix = prefixOf(bot.settings, chat.channel);
  const { name, args, command: owned } = findCommand(line, bot);
  const standing = owned?.item.groupRole === "admin" ? await withAdminRights(session, given) : given;
  const { caller } = standing;
  const typed = inlineCode(prefix + name);
  if (!owned) {
    const names = usableCommands(bot, chat.kind, caller).flatMap((command) => [
      command.name,
      ...(command.aliases ?? []),
    ]);
    const meant = nearest(name, [...names, ...Object.keys(bot.settings.commands.aliases)]);
    return meant ? text.didYouMean(typed, inlineCode(prefix + meant)) : text.unknownCommand(typed, prefix);
  }

  const { plugin, item: command } = owned;
  if (!mayUse(command, chat.kind, caller)) return text.needsRole(typed, leastRole(command, chat.kind));
  if (row.attempts >= (command.retrySafe ? MAX_ATTEMPTS : 1)) return text.commandInterrupted(typed);
  session.store.commit(() => session.inbox.change(row, { attempts: row.attempts + 1 }));

  const run = (): Promise<CommandResult> =>
    withTimeout(command.timeoutSeconds ?? bot.settings.commands.timeoutSeconds, stopped, (signal) => {
      // An owner who types a command has approved it.
      const context = callContext(session, plugin, standing, {
        signal,
        isApproved: caller.role === "owner",
      });
      const commands = async (): Promise<CommandSummary[]> =>
        usableCommands(bot, chat.kind, (await withAdminRights(session, standing)).caller).map((usable) =>
          summaryOf(usable, context.language),
        );
      return command.run(args, {
        ...context,
        prefix,
        commands,
        repliedTo: repliedTo && identityOf(chat, repliedTo),
      });
    });
  try {
    return await watchCall(session, standing, owned, run, stopped);
  } catch (thrown) {
    if (stopped?.aborted) return undefined;
    const error = driverError(thrown);
    const cause = escapeMarkdown(session.redact(explain(error)));
    if (error instanceof InputError || error instanceof PermissionDenied) return cause;
    session.log.error("command.failed", { command: command.name, error });
    if (error instanceof TimeoutError) return text.commandTimedOut(typed);
    return isOwnerAlone(caller, chat)
      ? `${text.commandFailed(typed)}\n\n${text.cause(cause)}`
      : text.commandFailed(typed);
  }
}

/** Runs a command, and exchanges it for its reply in one commit. */
export async function serveCommand(
  session: Session,
  row: InboxRow,
  item: CommandItem,
  stopped?: AbortSignal,
): Promise<void> {
  const standing = await session.standingOf(item.sender);
  const reply = isAdmitted(standing) ? await answer(session, standing, row, item, stopped) : undefined;
  if (isAdmitted(standing)) void session.watchdog.hold("menu", refreshMenu(session, standing));
  // These can hold codes that let someone in, and are how an owner disables a plugin that vetoes everything.
  const isUnheard = findCommand(item.line, standing.bot).command?.plugin.builtIn;
  session.commit(() => {
    const said = typeof reply === "string" ? { markdown: reply } : reply;
    if (said) session.outbox.say({ ...said, isUnheard }, item.messageId);
    session.inbox.remove(row);
  });
}

/** Serves the commands that do not wait behind a run. */
export function immediateCommands(session: Session): Duty {
  return {
    dueAt: () => (session.inbox.head("now") ? 0 : undefined),
    async work() {
      const row = session.inbox.head("now");
      if (row?.item.type === "command") await serveCommand(session, row, row.item);
    },
  };
}
