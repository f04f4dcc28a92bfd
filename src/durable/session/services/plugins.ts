import { InputError, PermissionDenied, type Plugin, type PluginInfo, type PluginService } from "nahida-sdk";
import { ellipsize } from "../../../core/clip.ts";
import { infoOf, statusesOf } from "../../../host/plugin-states.ts";
import { freshBot } from "../../current-bot.ts";
import { supervisor } from "../../env.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

export function pluginService(
  session: Session,
  { bot, caller }: Admitted,
  { plugin: asker, isApproved }: { plugin: Plugin; isApproved: boolean },
): PluginService {
  function requireOwnerAlone(): void {
    if (caller.role !== "owner" || session.chat.kind === "group")
      throw new PermissionDenied("Plugins are managed by an owner, in private.");
  }

  function refuseLockout(id: string): void {
    const after = statusesOf(bot.pluginSet.loaded, { disabledPlugins: [id], failedPlugins: {} });
    const needed = [asker, session.channel.plugin];
    if (after.every(({ plugin, serves }) => serves || !needed.includes(plugin))) return;
    throw new InputError(
      `Without ${id}, it could not be enabled again from this chat. Use the console or the API.`,
    );
  }

  async function turn(id: string, isOn: boolean): Promise<PluginInfo> {
    requireOwnerAlone();
    if (!isApproved) throw new PermissionDenied("Switching a plugin needs an owner's approval.");
    if (!isOn) refuseLockout(id);
    const by = { actor: caller.identity, session: session.id };
    const answer = await supervisor(session.env).switchPlugin(id, isOn, by);
    if ("plugin" in answer) return answer.plugin;
    throw new InputError(`There is no plugin ${ellipsize(id, 64)}.${answer.unknown}`);
  }

  return {
    async list() {
      requireOwnerAlone();
      return (await freshBot(session.env)).plugins.map(infoOf);
    },
    enable: (id) => turn(id, true),
    disable: (id) => turn(id, false),
  };
}
