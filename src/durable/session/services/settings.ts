import { InputError, PermissionDenied, SettingsError, type SettingsService } from "nahida-sdk";
import { suggestion } from "../../../core/nearest.ts";
import { refuseRedirection, refuseSecrets, valueAt } from "../../../core/settings/chat-limits.ts";
import { maskSecrets, SECRET_PLACEHOLDER } from "../../../core/settings/secrets.ts";
import { childOf, fieldsOf, mapKnown, type Tree } from "../../../core/settings/shape.ts";
import type { Bot } from "../../../host/bot.ts";
import { audit } from "../../audit.ts";
import { freshBot } from "../../current-bot.ts";
import { draftPatch, saveDraft } from "../../settings-changes.ts";
import { summaryOf, toolListProblems } from "../../status.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

/** An address is no secret, but a password or a query in it may be. */
function shown({ settings, pluginSet: { schema } }: Bot): unknown {
  return mapKnown(schema, maskSecrets(schema, settings), (_, value) =>
    typeof value === "string" && URL.parse(value)?.host
      ? value.replace(/(?<=\/\/)[^/]*(?=@)|(?<=\?).+/g, SECRET_PLACEHOLDER)
      : value,
  );
}

function requireSetting({ pluginSet }: Bot, keys: string[]): void {
  let part: Parameters<typeof childOf>[0] = pluginSet.schema;
  for (const key of keys) {
    const child = childOf(part, key);
    if (!child)
      throw new InputError(`There is no setting ${key}.${suggestion(key, Object.keys(fieldsOf(part)))}`);
    part = child;
  }
}

export function settingsService(
  session: Session,
  { bot: { pluginSet }, caller }: Admitted,
  isApproved: boolean,
): SettingsService {
  const { env, chat } = session;

  function requireOwner(): void {
    if (caller.role !== "owner")
      throw new PermissionDenied("Only an owner sees the bot's status and settings.");
  }

  function requirePrivate(): void {
    requireOwner();
    if (chat.kind === "group") throw new PermissionDenied("Settings are read and changed in private only.");
  }

  async function draft(patch: Tree): Promise<Bot> {
    requirePrivate();
    refuseSecrets(pluginSet.schema, patch);
    const { before, next } = await draftPatch(env, patch);
    if (before instanceof SettingsError) throw before;
    refuseRedirection(next.pluginSet.schema, before.settings, next.settings);
    return next;
  }

  return {
    async status() {
      requireOwner();
      const bot = await freshBot(env);
      if (chat.kind === "group") return summaryOf(bot);
      const fromServers = await toolListProblems(env, bot);
      if (fromServers.length > 0) session.taint();
      return { ...summaryOf(bot), problems: [...bot.problems, ...fromServers] };
    },
    async read(path = "") {
      requirePrivate();
      const keys = path.split(".").filter(Boolean);
      const bot = await freshBot(env);
      requireSetting(bot, keys);
      return { version: bot.saved.version, value: valueAt(shown(bot), keys) ?? null };
    },
    async check(patch) {
      await draft(patch);
    },
    async change(patch) {
      if (!isApproved) throw new PermissionDenied("Changing settings needs an owner's approval.");
      const next = await draft(patch);
      await saveDraft(env, next);
      const { version } = next.saved;
      await audit(env, {
        event: "settings.changed",
        subject: String(version),
        actor: caller.identity,
        session: session.id,
        detail: { patch: JSON.stringify(patch) },
      });
      return { version };
    },
  };
}
