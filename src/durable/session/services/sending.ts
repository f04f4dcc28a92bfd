import { InputError, PermissionDenied, type SendingService } from "nahida-sdk";
import { sessionIdFor } from "../../../host/channels.ts";
import { sendFile } from "../media/attachments.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

export function sendingService(
  session: Session,
  { bot, caller }: Admitted,
  { signal, isSuspect, beforeSending }: { signal: AbortSignal; isSuspect(): boolean; beforeSending?(): void },
): SendingService {
  function needsApproval(): boolean {
    if (caller.role !== "owner") throw new PermissionDenied("Only an owner may send to another chat.");
    return isSuspect();
  }
  return {
    sendFile(file) {
      beforeSending?.();
      return sendFile(session, bot, file, signal);
    },
    elsewhereNeedsApproval: async () => needsApproval(),
    async sendElsewhere(to, markdown) {
      if (needsApproval())
        throw new PermissionDenied("Sending to another chat needs an owner's approval here.");
      const target = session.env.SESSIONS.getByName(sessionIdFor(bot, to));
      if (!(await target.relay(crypto.randomUUID(), markdown))) {
        throw new InputError(`The bot has no chat ${to}. It can write only where it has been spoken to.`);
      }
      session.log.info("message.relayed", { to, by: caller.identity });
    },
  };
}
