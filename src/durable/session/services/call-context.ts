import {
  type CallContext,
  guardServices,
  InputError,
  type Plugin,
  type Services,
  type UsageService,
} from "nahida-sdk";
import { imageNote } from "../../../agent/framing.ts";
import { canChat } from "../../../agent/routing.ts";
import { pluginContext } from "../../../host/plugin-context.ts";
import type { Owned } from "../../../host/registry.ts";
import { reportUsage } from "../../../store/usage.ts";
import { readText } from "../media/archive.ts";
import { downloadAside } from "../media/attachments.ts";
import { documentText } from "../media/documents.ts";
import { describeImage, keepImage } from "../media/images.ts";
import { memoryService } from "../memory/service.ts";
import { approvalService } from "../run/approvals.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";
import { agentService } from "./agents.ts";
import { callerSurroundings } from "./facilities.ts";
import { jobService } from "./jobs.ts";
import { nodeService } from "./nodes.ts";
import { groupService, peopleService } from "./people.ts";
import { pluginService } from "./plugins.ts";
import { sendingService } from "./sending.ts";
import { sessionService } from "./session.ts";
import { sessionsService } from "./sessions.ts";
import { settingsService } from "./settings.ts";
import { workspaceOf } from "./workspace.ts";

function usageService(session: Session, standing: Admitted): UsageService {
  const { caller } = standing;
  return {
    caps: async () => session.ledger.caps(standing),
    async report(by, days) {
      // A person's line is named after their first account, which may be one that the group does not know.
      if (by === "person" && session.chat.kind === "group")
        throw new InputError("Usage by person is shown in private only.");
      await session.reports.work();
      const own = caller.role === "owner" ? {} : { person: caller.person };
      const scope = session.chat.kind === "group" ? { session: session.id } : own;
      return reportUsage(await session.database(), { by, days, ...scope });
    },
  };
}

/** What a tool or command is called with. Every service acts with the caller's rights, for this audience. */
export function callContext(
  session: Session,
  plugin: Plugin,
  standing: Admitted,
  { signal, isApproved, beforeSending }: { signal: AbortSignal; isApproved: boolean; beforeSending?(): void },
): CallContext {
  const { bot, caller, sender } = standing;
  const { chat } = session;
  const isSuspect = (): boolean => !isApproved && (chat.kind === "group" || session.state.tainted);
  const services: Services = {
    workspace: workspaceOf(session, standing, { isApproved, isSuspect }),
    session: sessionService(session, standing, signal),
    models: { list: async () => bot.models.models.filter(canChat).map((model) => model.spec) },
    approvals: approvalService(session, standing, isSuspect),
    archive: {
      readText: (id, offset) => readText(session, id, offset),
      describeImage: (id, question) => describeImage(session, standing, { id, question }, signal),
      download: (id) => downloadAside(session, standing, id, signal),
      documentText,
      async keepImage(bytes) {
        const { fallback, maxBytes } = bot.settings.images;
        if (bytes.length > maxBytes) throw new InputError(`An image may have ${maxBytes} bytes at most.`);
        const image = await keepImage(session, standing, bytes, { describe: fallback === "auto", signal });
        return { id: image.id, note: imageNote(image, fallback !== "off") };
      },
      async file(id) {
        const file = await session.blobs.get(id);
        if (!file) throw new InputError("This chat has no file with that id.");
        return file;
      },
    },
    usage: usageService(session, standing),
    sending: sendingService(session, standing, { signal, isSuspect, beforeSending }),
    group: groupService(session, standing),
    people: peopleService(session, standing, isSuspect),
    memory: memoryService(session, standing, { plugin, isSuspect }),
    jobs: jobService(session, standing, { isSuspect, taint: () => session.taint() }),
    agents: agentService(session, standing, signal),
    sessions: sessionsService(session, standing, isSuspect),
    settings: settingsService(session, standing, isApproved),
    nodes: nodeService(session, standing, { plugin, signal, isApproved, isSuspect }),
    plugins: pluginService(session, standing, { plugin, isApproved }),
  };
  const around = callerSurroundings(session, standing, isSuspect);
  return {
    ...pluginContext(plugin, around, signal),
    ...guardServices(plugin, services, (needed) => around.onDenied(plugin, needed)),
    caller,
    chat,
    language: session.language(bot, sender),
    timeZone: session.timeZone(bot),
  };
}

/** A guest's calls do not count against a plugin, or any stranger could put it in error with bad input. */
export function watchCall<Result>(
  session: Session,
  { bot, caller }: Admitted,
  owned: Owned<{ name: string }>,
  work: () => Promise<Result>,
  stopped: AbortSignal | undefined,
): Promise<Result> {
  return caller.role === "guest" ? work() : session.surroundings(bot).watch(owned, work, stopped);
}
