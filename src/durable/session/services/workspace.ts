import type { WorkspaceService } from "nahida-sdk";
import { workspaceService } from "../../../host/workspace.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

export function workspaceOf(
  session: Session,
  { caller, instructions }: Admitted,
  { isApproved, isSuspect }: { isApproved: boolean; isSuspect(): boolean },
): WorkspaceService {
  return workspaceService({
    database: () => session.database(),
    chat: session.chat,
    caller,
    isSuspect,
    taint: () => session.taint(),
    state: () => session.state,
    prompt: isApproved ? undefined : { files: instructions, madeAt: session.state.run?.startedAt ?? 0 },
  });
}
