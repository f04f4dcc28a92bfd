import {
  InputError,
  PermissionDenied,
  type WorkspaceInfo,
  type WorkspaceManager,
  WorkspaceRefused,
} from "nahida-sdk";
import { randomCode } from "../core/codes.ts";
import { SHARED_SPACE, type StoredFile } from "../store/files.ts";
import {
  countFiles,
  insertWorkspace,
  listWorkspaces,
  MAX_WORKSPACES,
  makeDefault,
  markDeleted,
  RESTORABLE_FOR,
  type WorkspaceRow,
} from "../store/workspaces.ts";
import type { WorkspaceAccess } from "./workspace.ts";
import { textContents } from "./workspace-contents.ts";
import { locate } from "./workspace-paths.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_-]{0,31}$/u;
const MAX_DESCRIPTION = 200;
const COPY = "copy:";

/** One spelling, whatever case or full-width letters it was typed in. */
function spelt(name: string): string {
  return name.normalize("NFKC").toLowerCase();
}

function named(rows: WorkspaceRow[], name: string): WorkspaceRow {
  const row = rows.find((one) => one.name === spelt(name) && one.deletedAt === null);
  if (!row) throw new WorkspaceRefused("unknown", "There is no workspace of that name.");
  return row;
}

function infoOf({ id: _, madeAt, activeOn, deletedAt, ...row }: WorkspaceRow): WorkspaceInfo {
  return {
    ...row,
    madeAt: madeAt ?? undefined,
    activeOn: activeOn ?? undefined,
    erasedAt: deletedAt === null ? undefined : deletedAt + RESTORABLE_FOR,
  };
}

export interface ManagerAccess extends WorkspaceAccess {
  /** Puts the session in the workspace with this id. Throws while a run is under way. */
  choose(id: string): void;
  /** The id of the workspace that the chat is in by now. */
  resolve(): Promise<string>;
}

export function workspaceManager(access: ManagerAccess): WorkspaceManager {
  const { database, chat, caller, isSuspect } = access;

  /** Names, descriptions and counts can tell of other chats, so a group gets none but its own workspace's. */
  async function rowsFor(where: "anywhere" | "private", changes = false): Promise<WorkspaceRow[]> {
    if (caller.role !== "owner") throw new PermissionDenied("Only an owner manages workspaces.");
    if (where === "private" && chat.kind === "group")
      throw new WorkspaceRefused("in-group", "That can be done in a private chat only.");
    if (changes && isSuspect())
      throw new PermissionDenied("Changing workspaces needs an owner's approval here.");
    return listWorkspaces(await database());
  }

  async function templateFiles(template: string, workspace: string): Promise<StoredFile[]> {
    const { WORKSPACE_TEMPLATES } = await import("./workspace-templates.ts");
    const texts = Object.hasOwn(WORKSPACE_TEMPLATES, template) && WORKSPACE_TEMPLATES[template];
    if (!texts) throw new WorkspaceRefused("no-template", "There is no template of that name.");
    const origin = { writtenBy: caller.identity, writtenAt: Date.now(), tainted: false };
    return Promise.all(
      Object.entries(texts).map(async ([path, text]) => {
        const contents = await textContents(locate(path, workspace, SHARED_SPACE), text);
        return { space: SHARED_SPACE, workspace, path, ...contents, ...origin };
      }),
    );
  }

  return {
    async current() {
      const rows = await rowsFor("anywhere");
      const id = await access.resolve();
      const row = rows.find((one) => one.id === id);
      if (!row) throw new InputError("The workspaces have just changed. Try again.");
      return row.name;
    },
    list: async () => (await rowsFor("private")).map(infoOf),
    async count(name) {
      const { id } = named(await rowsFor("private"), name);
      return countFiles(await database(), id);
    },
    async create({ name: typed, template: source = "blank", description = "" }) {
      const rows = await rowsFor("private", true);
      const [id, name, template] = [randomCode(12), spelt(typed), spelt(source)];
      if (!NAME.test(name))
        throw new WorkspaceRefused("bad-name", "A name has up to 32 letters, digits, - and _.");
      if (description.length > MAX_DESCRIPTION)
        throw new WorkspaceRefused("too-long", `A description has up to ${MAX_DESCRIPTION} characters.`);
      if (rows.length >= MAX_WORKSPACES)
        throw new WorkspaceRefused("too-many", `A bot has up to ${MAX_WORKSPACES} workspaces.`);
      const files = template.startsWith(COPY)
        ? named(rows, template.slice(COPY.length)).id
        : await templateFiles(template, id);
      const made = { madeBy: caller.identity, madeAt: Date.now(), isDefault: false };
      const row = { id, name, template, description: description.replace(/\s+/g, " "), ...made };
      if (!(await insertWorkspace(await database(), row, files)))
        throw new WorkspaceRefused("taken", "A workspace has that name, perhaps a deleted one.");
      return name;
    },
    async use(name) {
      access.choose(named(await rowsFor("anywhere", true), name).id);
    },
    async setDefault(name) {
      const { id } = named(await rowsFor("private", true), name);
      if (!(await makeDefault(await database(), id)))
        throw new WorkspaceRefused("unknown", "The workspace has just been deleted.");
    },
    async delete(name) {
      const { id } = named(await rowsFor("private", true), name);
      if (!(await markDeleted(await database(), id, Date.now())))
        throw new WorkspaceRefused("is-default", "The default workspace cannot be deleted.");
    },
    async restore(name) {
      const row = (await rowsFor("private", true)).find((one) => one.name === spelt(name));
      const isThere = row && (row.deletedAt === null || (await markDeleted(await database(), row.id, null)));
      if (!isThere) throw new WorkspaceRefused("unknown", "There is no workspace of that name.");
    },
  };
}
