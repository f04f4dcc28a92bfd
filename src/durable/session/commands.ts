import {
  type Command,
  type CommandSummary,
  escapeMarkdown,
  explain,
  hasRole,
  InputError,
  inlineCode,
  PermissionDenied,
  type Reply,
  TimeoutError,
} from "nahida-sdk";
import { nearest } from "../../core/nearest.ts";
import { withTimeout } from "../../core/time.ts";
import { registry } from "../../host/bot.ts";
import { findCommand, leastRole, prefixOf } from "../../host/command-line.ts";
import { driverError } from "../../store/database.ts";
import type { CommandItem, InboxRow } from "./inbox.ts";
import { callContext } from "./services.ts";
import type { Session } from "./session.ts";
import { type Admitted, isAdmitted } from "./standing.ts";
import type { Duty } from "./watchdog.ts";

const MAX_ATTEMPTS = 3;

function usable(session: Session, { caller }: Admitted): Command[] {
  const commands = new Set([...registry.commands.values()].map(({ item }) => item));
  return [...commands].filter((command) => hasRole(caller.role, leastRole(command, session.chat)));
}

async function answer(
  session: Session,
  standing: Admitted,
  row: InboxRow,
  line: string,
): Promise<Reply | string | undefined> {
  const { bot, caller, sender } = standing;
  const { chat } = session;
  const text = session.texts(bot, sender);
  const prefix = prefixOf(bot.settings, chat.channel);
  const { name, args, command: owned } = findCommand(line, bot.settings);
  const typed = inlineCode(prefix + name);
  if (!owned) {
    const names = usable(session, standing).flatMap((command) => [command.name, ...(command.aliases ?? [])]);
    const meant = nearest(name, [...names, ...Object.keys(bot.settings.commands.aliases)]);
    return meant ? text.didYouMean(typed, inlineCode(prefix + meant)) : text.unknownCommand(typed, prefix);
  }

  const { plugin, item: command } = owned;
  const least = leastRole(command, chat);
  if (!hasRole(caller.role, least)) return text.needsRole(typed, least);
  if (row.attempts >= (command.retrySafe ? MAX_ATTEMPTS : 1)) return text.commandInterrupted(typed);
  session.store.commit(() => session.inbox.countAttempt(row));

  try {
    return await withTimeout(
      command.timeoutSeconds ?? bot.settings.commands.timeoutSeconds,
      undefined,
      (signal) => {
        const context = callContext(session, plugin, standing, { signal, isApproved: false });
        const commands = (): CommandSummary[] =>
          usable(session, standing).map(({ name, description }) => ({
            name,
            description: typeof description === "string" ? description : description[context.language],
          }));
        return command.run(args, { ...context, prefix, commands });
      },
    );
  } catch (thrown) {
    const error = driverError(thrown);
    const cause = escapeMarkdown(session.redact(explain(error)));
    if (error instanceof InputError || error instanceof PermissionDenied) return cause;
    session.log.error("command.failed", { command: command.name, error });
    if (error instanceof TimeoutError) return text.commandTimedOut(typed);
    const isOwnerAlone = caller.role === "owner" && chat.kind === "private";
    return isOwnerAlone ? `${text.commandFailed(typed)}\n\n${text.cause(cause)}` : text.commandFailed(typed);
  }
}

/** Runs a command, and exchanges it for its reply in one commit. */
export async function serveCommand(session: Session, row: InboxRow, item: CommandItem): Promise<void> {
  const standing = await session.standingOf(item.sender);
  const reply = isAdmitted(standing) ? await answer(session, standing, row, item.line) : undefined;
  session.commit(() => {
    if (reply) session.outbox.say(typeof reply === "string" ? { markdown: reply } : reply, item.messageId);
    session.inbox.remove(row);
  });
}

/** Serves the commands that do not wait behind a run. */
export function immediateCommands(session: Session): Duty {
  return {
    dueAt: () => (session.inbox.size("now") > 0 ? 0 : undefined),
    async work() {
      const row = session.inbox.head("now");
      if (row?.item.type === "command") await serveCommand(session, row, row.item);
    },
  };
}
