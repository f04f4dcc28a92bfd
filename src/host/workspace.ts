import {
  type Caller,
  type Chat,
  type FileQuery,
  InputError,
  PermissionDenied,
  type WorkspaceService,
} from "nahida-sdk";
import { TEMPLATES } from "../agent/prompt.ts";
import { spaceOf } from "../core/access.ts";
import { CHECKLIST } from "../store/checklists.ts";
import type { Database } from "../store/database.ts";
import { changeFiles, QUOTA, type StoredChange } from "../store/file-changes.ts";
import {
  type FileRange,
  listFiles,
  readEarlier,
  readFiles,
  SHARED_SPACE,
  type StoredFile,
  searchFiles,
} from "../store/files.ts";
import { locate, normalize, type Place } from "./workspace-paths.ts";
import { skillLine } from "./workspace-skills.ts";

const MAX_FILE_BYTES = 1_000_000;
/** These are sent with every request. */
const MAX_INSTRUCTION_BYTES = 32_000;
const MAX_CHECKLIST_BYTES = 8000;
const MAX_FILES_AT_ONCE = 20;
const MAX_FOUND = 200;
const VERSIONS_REMEMBERED = 100;

const REFUSALS = {
  stale: "Another chat has just changed the file, so nothing was written. Read it and try again.",
  full:
    `The workspace is full, so nothing was written. It holds ${QUOTA.files} files, ${QUOTA.skills} skills ` +
    `and ${QUOTA.bytes} bytes, the text being replaced included. Delete something first.`,
};

export interface WorkspaceAccess {
  database(): Promise<Database>;
  chat: Chat;
  caller: Caller;
  /** Whether outside text may be behind this call, and no owner has approved it. */
  isSuspect(): boolean;
  /** Marks the conversation as holding outside text. */
  taint(): void;
  /** The session's state, with the versions of files whose content it knows, oldest first. */
  state(): { knownVersions?: string[] };
  /** The instruction files behind this call, and when its prompt was made. */
  prompt: { files: Partial<Record<string, string>>; madeAt: number } | undefined;
}

interface Change {
  place: Place;
  stored: StoredFile | undefined;
  /** Absent to delete the file. */
  content: string | undefined;
  /** Whether the content is made from a file with outside text behind it. */
  tainted?: boolean;
}

function mostText({ path, instruction }: Place): number {
  if (path === CHECKLIST) return MAX_CHECKLIST_BYTES;
  return instruction ? MAX_INSTRUCTION_BYTES : MAX_FILE_BYTES;
}

/** The same for the same text at the same place, so a write that is repeated after a reset changes nothing. */
async function versionOf({ space, path }: Place, content: string): Promise<string> {
  const digest = await crypto.subtle.digest(
    "SHA-256",
    new TextEncoder().encode(`${space}\n${path}\n${content}`),
  );
  return new DataView(digest).getBigUint64(0).toString(36);
}

/** The audience decides which files there are, and the role which of them may be written. */
export function workspaceService(access: WorkspaceAccess): WorkspaceService {
  const { database, chat, caller, isSuspect, taint, state, prompt } = access;
  const space = spaceOf(chat, caller.person);

  function needsApproval(place: Place): boolean {
    const instructs = place.instruction !== undefined || place.isSkill;
    const isForOwners =
      place.space === SHARED_SPACE || place.path === CHECKLIST || (instructs && chat.kind === "group");
    if (isForOwners && caller.role !== "owner")
      throw new PermissionDenied(`Only an owner may change ${place.path}.`);
    return isSuspect() && (isForOwners || instructs);
  }

  function writable(path: string): Place {
    const place = locate(path, space);
    if (needsApproval(place))
      throw new PermissionDenied(`Changing ${place.path} needs an owner's approval here.`);
    return place;
  }

  function knows({ path, version, content, writtenAt }: StoredFile): boolean {
    const isInPrompt = prompt?.files[path] === content && writtenAt <= prompt.madeAt;
    return isInPrompt || (state().knownVersions?.includes(version) ?? false);
  }

  function remember(version: string): void {
    const others = state().knownVersions?.filter((known) => known !== version) ?? [];
    state().knownVersions = [...others, version].slice(-VERSIONS_REMEMBERED);
  }

  async function load(places: Place[]): Promise<(StoredFile | undefined)[]> {
    if (places.length > MAX_FILES_AT_ONCE)
      throw new InputError(`One call may change ${MAX_FILES_AT_ONCE} files at most.`);
    const twice = places.find(({ path }, at) => places.findIndex((other) => other.path === path) < at);
    if (twice) throw new InputError(`${twice.path} is named twice. Put its changes together.`);
    return places.length > 0 ? readFiles(await database(), places) : [];
  }

  function contentOf({ instruction }: Place, stored: StoredFile | undefined): string | undefined {
    if (stored?.tainted) taint();
    return stored?.content ?? (instruction && TEMPLATES[instruction]);
  }

  function rangeOf({ folder = "", after = "", limit }: FileQuery): FileRange {
    const path = normalize(folder);
    return { space, prefix: path && `${path}/`, after, limit: Math.max(0, Math.min(limit, MAX_FOUND)) };
  }

  /** A file's name can carry outside text as well as its content can. */
  function shown<Row extends { tainted: boolean }>(rows: Row[]): Omit<Row, "tainted">[] {
    if (rows.some((row) => row.tainted)) taint();
    return rows.map(({ tainted: _, ...row }) => row);
  }

  async function storedChange({ place, stored, content: given, tainted }: Change): Promise<StoredChange> {
    if (given === undefined) return { ...place, from: stored, to: undefined };
    const content = given.toWellFormed();
    const bytes = new TextEncoder().encode(content).length;
    const most = mostText(place);
    if (bytes > most) throw new InputError(`${place.path} may hold ${most} bytes, and this is ${bytes}.`);
    const to = {
      content,
      bytes,
      version: await versionOf(place, content),
      writtenBy: caller.identity,
      writtenAt: Date.now(),
      tainted: tainted || isSuspect(),
      skill: place.isSkill ? await skillLine(place.path, content) : null,
    };
    return { ...place, from: stored, to };
  }

  async function save(changes: Change[]): Promise<StoredChange[]> {
    const all = await Promise.all(changes.map(storedChange));
    const real = all.filter(({ from, to }) => from?.version !== to?.version);
    const refusal = real.length > 0 && (await changeFiles(await database(), real));
    if (refusal) throw new InputError(REFUSALS[refusal]);
    return all;
  }

  /** Discards all that a file holds, which a session may do only to what it has seen. */
  async function replace(change: Change): Promise<void> {
    const { stored, content } = change;
    if (stored && stored.content !== content && !knows(stored)) {
      throw new InputError(
        `${stored.path} holds text that you have not read, perhaps from another chat, so nothing was changed. ` +
          "Read it first with workspace_read.",
      );
    }
    const [saved] = await save([change]);
    if (saved?.to) remember(saved.to.version);
  }

  return {
    async read(path) {
      const place = locate(path, space);
      const [stored] = await load([place]);
      if (stored) remember(stored.version);
      return contentOf(place, stored);
    },
    async writeNeedsApproval(path) {
      const place = locate(path, space);
      const answer = needsApproval(place);
      // An approved call is made in a later run, whose prompt may hold a version that this one never saw.
      const [stored] = place.instruction ? await load([place]) : [];
      if (stored && knows(stored)) remember(stored.version);
      return answer;
    },
    async write(path, content) {
      const place = writable(path);
      const [stored] = await load([place]);
      await replace({ place, stored, content });
    },
    async delete(path) {
      const place = writable(path);
      const [stored] = await load([place]);
      if (!stored) throw new InputError(`There is no file ${place.path}.`);
      await replace({ place, stored, content: undefined });
    },
    async undo(path, steps = 1) {
      const place = writable(path);
      const [stored] = await load([place]);
      const earlier = steps >= 1 ? await readEarlier(await database(), place, steps) : undefined;
      if (!earlier) throw new InputError(`No version of ${place.path} is kept from that far back.`);
      await replace({ place, stored, ...earlier });
    },
    async checkOut(paths) {
      const places = paths.map((path) => locate(path, space));
      const rows = await load(places);
      return places.map((place, at) => ({
        path: place.path,
        content: contentOf(place, rows[at]),
        version: rows[at]?.version,
      }));
    },
    async checkIn(drafts) {
      const rows = await load(drafts.map(({ path }) => writable(path)));
      const changes = drafts.map(({ path, content, version }, at) => {
        const stored = rows[at];
        if (stored?.version !== version) throw new InputError(REFUSALS.stale);
        return { place: writable(path), stored, content, tainted: stored?.tainted };
      });
      // Changing a part of a file teaches a session nothing of the rest.
      const wasKnown = rows.map((stored) => !stored || knows(stored));
      for (const [at, { to }] of (await save(changes)).entries())
        if (to && wasKnown[at]) remember(to.version);
    },
    list: async (query) => shown(await listFiles(await database(), rangeOf(query))),
    search: async (text, query) => shown(await searchFiles(await database(), rangeOf(query), text)),
  };
}
