import { type WorkspaceManager, WorkspaceRefused } from "nahida-sdk";
import * as routes from "../../api/routes/workspaces.ts";
import { DONE } from "../../api/shapes.ts";
import { PERSON_SPACE } from "../../core/access.ts";
import type { Env } from "../../durable/env.ts";
import type { WorkspaceAccess } from "../../host/workspace.ts";
import { workspaceManager } from "../../host/workspace-manager.ts";
import { SHARED_SPACE } from "../../store/files.ts";
import { pageOfSpaces } from "../../store/rosters.ts";
import { FIRST_WORKSPACE } from "../../store/workspaces.ts";
import { ADMIN, databaseOf, handle, notFound } from "./handler.ts";
import { pageOf, slice } from "./pages.ts";

/** The admin as an owner in a chat of this space, so that a chat's own rules and quotas hold. It has read `known`. */
export function adminAccess(
  env: Env,
  workspace: string,
  space: string,
  known: string[] = [],
): WorkspaceAccess {
  const [kind, channel = "", ...id] = space.split(":");
  const state = { workspace, knownVersions: known };
  return {
    database: () => databaseOf(env),
    bucket: env.BLOBS,
    workspace,
    chat: { channel, id: id.join(":"), kind: kind === "group" ? "group" : "private" },
    caller: {
      identity: ADMIN.actor,
      person: space.slice(PERSON_SPACE.length),
      name: ADMIN.actor,
      role: "owner",
    },
    isApproved: true,
    isSuspect: () => false,
    taint: () => undefined,
    state: () => state,
    prompt: undefined,
  };
}

/** The admin has no chat to put in a workspace. */
function managerOf(env: Env): Omit<WorkspaceManager, "current" | "use"> {
  const access = adminAccess(env, FIRST_WORKSPACE, SHARED_SPACE);
  return workspaceManager({ ...access, choose: () => undefined, resolve: async () => FIRST_WORKSPACE });
}

function finished(change: Promise<void>): Promise<typeof DONE> {
  return change.then(
    () => DONE,
    (error: unknown) =>
      error instanceof WorkspaceRefused && error.reason === "unknown"
        ? notFound("workspace")
        : Promise.reject(error),
  );
}

export const WORKSPACES = [
  handle(routes.listWorkspaces, async (paging, { env }) => slice(await managerOf(env).list(), paging)),
  handle(routes.createWorkspace, async (given, { env }) => ({ name: await managerOf(env).create(given) })),
  handle(routes.makeDefaultWorkspace, (_, { env, params }) =>
    finished(managerOf(env).setDefault(params.workspace)),
  ),
  handle(routes.deleteWorkspace, (_, { env, params }) => finished(managerOf(env).delete(params.workspace))),
  handle(routes.restoreWorkspace, (_, { env, params }) => finished(managerOf(env).restore(params.workspace))),
  handle(routes.listSpaces, async ({ cursor, search, limit }, { env }) => {
    const rows = await pageOfSpaces(await databaseOf(env), { after: cursor, search, limit: limit + 1 });
    return pageOf(rows, limit, ({ id }) => id);
  }),
];
