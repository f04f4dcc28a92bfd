import { InputError, type WorkspaceService } from "nahida-sdk";
import { fileService, type WorkspaceAccess } from "../../../host/workspace.ts";
import { workspaceManager } from "../../../host/workspace-manager.ts";
import type { Session } from "../session.ts";
import type { Admitted } from "../standing.ts";

export function workspaceOf(
  session: Session,
  { caller, sender, instructions, workspace }: Admitted,
  { isApproved, isSuspect }: { isApproved: boolean; isSuspect(): boolean },
): WorkspaceService {
  const access: WorkspaceAccess = {
    database: () => session.database(),
    bucket: session.env.BLOBS,
    workspace,
    chat: session.chat,
    caller,
    isApproved,
    isSuspect,
    taint: () => session.taint(),
    state: () => session.state,
    prompt: isApproved ? undefined : { files: instructions, madeAt: session.state.run?.startedAt ?? 0 },
  };
  const manage = workspaceManager({
    ...access,
    resolve: async () => (await session.standingOf(sender)).workspace,
    choose(id) {
      if (session.state.run)
        throw new InputError("The workspace cannot be changed while a run is under way.");
      session.commit(() => {
        session.state.workspace = id;
      });
    },
  });
  return { ...fileService(access), manage };
}
