import {
  type Caller,
  type Chat,
  type FileQuery,
  InputError,
  NotText,
  PermissionDenied,
  type WorkspaceService,
} from "nahida-sdk";
import { TEMPLATES } from "../agent/prompt.ts";
import { spaceOf } from "../core/access.ts";
import { CHECKLIST } from "../store/checklists.ts";
import { abandonBody, type BodyStore, getBody, putBody } from "../store/file-bodies.ts";
import { changeFiles, type Refusal, type StoredChange } from "../store/file-changes.ts";
import { BODY_QUOTA, QUOTA } from "../store/file-quotas.ts";
import {
  type FileRange,
  listFiles,
  readEarlier,
  readFiles,
  SHARED_SPACE,
  type StoredFile,
  searchFiles,
} from "../store/files.ts";
import { byteContents, type Contents, textContents } from "./workspace-contents.ts";
import { locate, normalize, type Place } from "./workspace-paths.ts";

const MAX_FILES_AT_ONCE = 20;
const MAX_FOUND = 200;
const VERSIONS_REMEMBERED = 100;

const STALE = "Another chat has just changed the file, so nothing was written. Read it and try again.";

function refusalText(refusal: Refusal, bodyBytes: number): string {
  if (refusal === "stale") return STALE;
  if (refusal === "crowded")
    return "The bot has no room left for guests' files, so nothing was written. An owner can make you a member.";
  return (
    `The workspace is full, so nothing was written. It holds ${QUOTA.files} files, ${QUOTA.skills} skills, ` +
    `${QUOTA.textBytes} bytes of text and ${bodyBytes} of large or binary files, what is being replaced ` +
    "included. Delete something first."
  );
}

export interface WorkspaceAccess extends BodyStore {
  /** The id of the workspace that the chat is in. */
  workspace: string;
  chat: Chat;
  caller: Caller;
  /** Whether an owner has approved this call. */
  isApproved: boolean;
  /** Whether outside text may be behind this call, and no owner has approved it. */
  isSuspect(): boolean;
  /** Marks the conversation as holding outside text. */
  taint(): void;
  /** The session's state, with its choice and the versions of files whose content it knows, oldest first. */
  state(): { workspace?: string; knownVersions?: string[] };
  /** The instruction files behind this call, and when its prompt was made. */
  prompt: { files: Partial<Record<string, string>>; madeAt: number } | undefined;
}

interface Change {
  place: Place;
  stored: StoredFile | undefined;
  /** Absent to delete the file. */
  contents: Contents | undefined;
  /** Whether the content is made from something with outside text behind it. */
  tainted?: boolean;
}

/** The audience decides which files there are, and the role which of them may be written. */
export function fileService(access: WorkspaceAccess): Omit<WorkspaceService, "manage"> {
  const { database, bucket, workspace, chat, caller, isApproved, isSuspect, taint, state, prompt } = access;
  const space = spaceOf(chat, caller.person);
  const isGuest = caller.role === "guest";
  const placeOf = (path: string): Place => locate(path, workspace, space);

  function needsApproval(place: Place, untrusted = false): boolean {
    const instructs = place.instruction !== undefined || place.isSkill;
    const isForOwners =
      place.space === SHARED_SPACE || place.path === CHECKLIST || (instructs && chat.kind === "group");
    if (isForOwners && caller.role !== "owner")
      throw new PermissionDenied(`Only an owner may change ${place.path}.`);
    return (isSuspect() || (untrusted && !isApproved)) && (isForOwners || instructs);
  }

  function writable(path: string, untrusted = false): Place {
    const place = placeOf(path);
    if (needsApproval(place, untrusted))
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

  function textOf({ instruction }: Place, stored: StoredFile | undefined): string | undefined {
    if (stored?.body) {
      throw new NotText(
        `${stored.path} is a large or binary file of ${stored.bytes} bytes. It can only be replaced whole.`,
      );
    }
    if (stored?.tainted) taint();
    return stored?.content ?? (instruction && TEMPLATES[instruction]);
  }

  async function bytesOf(place: Place, stored: StoredFile | undefined): Promise<Uint8Array | undefined> {
    if (!stored?.body) {
      const text = textOf(place, stored);
      return text === undefined ? undefined : new TextEncoder().encode(text);
    }
    if (stored.tainted) taint();
    const bytes = await getBody(access, stored.body, stored.bytes);
    if (bytes) return bytes;
    throw new InputError(
      `${place.path} has just been removed, or is in a bucket that the bot no longer has.`,
    );
  }

  function rangeOf({ folder = "", after = "", limit }: FileQuery): FileRange {
    const path = normalize(folder);
    const prefix = path && `${path}/`;
    return { workspace, space, prefix, after, limit: Math.max(0, Math.min(limit, MAX_FOUND)) };
  }

  /** A file's name can carry outside text as well as its content can. */
  function shown<Row extends { tainted: boolean }>(rows: Row[]): Omit<Row, "tainted">[] {
    if (rows.some((row) => row.tainted)) taint();
    return rows.map(({ tainted: _, ...row }) => row);
  }

  function isReal({ stored, contents }: Change): boolean {
    return stored?.version !== contents?.version;
  }

  function storedChange({ place, stored, contents, tainted }: Change): StoredChange {
    const origin = { writtenBy: caller.identity, writtenAt: Date.now(), tainted: tainted || isSuspect() };
    return { ...place, from: stored, to: contents && { ...contents, ...origin } };
  }

  async function save(changes: Change[]): Promise<void> {
    const real = changes.filter(isReal).map(storedChange);
    const bodyBytes = BODY_QUOTA[bucket ? "bucket" : "database"][isGuest ? "guestSpace" : "space"];
    const writer = { workspace, hasChosen: state().workspace === workspace, isGuest, bodyBytes };
    const refusal = real.length > 0 && (await changeFiles(await database(), real, writer));
    if (refusal) throw new InputError(refusalText(refusal, bodyBytes));
  }

  /** The body comes before the row that names it, so the old file is whole until the new one is. */
  async function saveWithBody(change: Change, key: string, bytes: Uint8Array): Promise<void> {
    const body = {
      key,
      space: change.place.space,
      bytes: bytes.length,
      inBucket: !!bucket,
      byGuest: isGuest,
    };
    try {
      if (!(await putBody(access, body, bytes))) {
        throw new InputError(
          `The bot has no room left for ${isGuest ? "guests' " : ""}large or binary files, so nothing was ` +
            "written. A deleted file gives up its room after a day.",
        );
      }
      await save([change]);
    } catch (error) {
      await abandonBody(await database(), body);
      throw error;
    }
  }

  /** Discards all that a file holds, which a session may do only to what it has seen. */
  async function replace(change: Change, bytes?: Uint8Array): Promise<void> {
    const { stored, contents } = change;
    if (stored && isReal(change) && !knows(stored)) {
      throw new InputError(
        `${stored.path} holds something that you have not read, perhaps from another chat, so nothing was ` +
          "changed. Read it first with workspace_read.",
      );
    }
    if (bytes && contents?.body && isReal(change)) await saveWithBody(change, contents.body, bytes);
    else await save([change]);
    if (contents) remember(contents.version);
  }

  return {
    async read(path) {
      const place = placeOf(path);
      const [stored] = await load([place]);
      // Also if it is no text, or a file whose body is out of reach could never be deleted.
      if (stored) remember(stored.version);
      return textOf(place, stored);
    },
    async readBytes(path, { peek = false } = {}) {
      const place = placeOf(path);
      const [stored] = await load([place]);
      if (stored && !peek) remember(stored.version);
      return bytesOf(place, stored);
    },
    async writeNeedsApproval(path, { untrusted } = {}) {
      const place = placeOf(path);
      const answer = needsApproval(place, untrusted);
      // An approved call is made in a later run, whose prompt may hold a version that this one never saw.
      const [stored] = place.instruction ? await load([place]) : [];
      if (stored && knows(stored)) remember(stored.version);
      return answer;
    },
    async write(path, content) {
      const place = writable(path);
      const [stored] = await load([place]);
      await replace({ place, stored, contents: await textContents(place, content) });
    },
    async writeBytes(path, bytes, { untrusted } = {}) {
      const place = writable(path, untrusted);
      const [stored] = await load([place]);
      await replace({ place, stored, contents: await byteContents(place, bytes), tainted: untrusted }, bytes);
    },
    async delete(path) {
      const place = writable(path);
      const [stored] = await load([place]);
      if (!stored) throw new InputError(`There is no file ${place.path}.`);
      await replace({ place, stored, contents: undefined });
    },
    async undo(path, steps = 1) {
      const place = writable(path);
      const [stored] = await load([place]);
      const earlier = steps >= 1 ? await readEarlier(await database(), place, steps) : undefined;
      if (!earlier) throw new InputError(`No version of ${place.path} is kept from that far back.`);
      const { tainted, ...kept } = earlier;
      const contents = kept.body ? { ...kept, skill: null } : await textContents(place, kept.content);
      await replace({ place, stored, contents, tainted });
    },
    async checkOut(paths) {
      const places = paths.map(placeOf);
      const rows = await load(places);
      return places.map((place, at) => ({
        path: place.path,
        content: textOf(place, rows[at]),
        version: rows[at]?.version,
      }));
    },
    async checkIn(drafts) {
      const rows = await load(drafts.map(({ path }) => writable(path)));
      const changes = await Promise.all(
        drafts.map(async ({ path, content, version }, at) => {
          const [place, stored] = [writable(path), rows[at]];
          if (stored?.version !== version) throw new InputError(STALE);
          const contents = content === undefined ? undefined : await textContents(place, content);
          return { place, stored, contents, tainted: stored?.tainted };
        }),
      );
      // Changing a part of a file teaches a session nothing of the rest.
      const known = changes.filter(({ stored }) => !stored || knows(stored));
      await save(changes);
      for (const { contents } of known) if (contents) remember(contents.version);
    },
    list: async (query) => shown(await listFiles(await database(), rangeOf(query))),
    search: async (text, query) => shown(await searchFiles(await database(), rangeOf(query), text)),
  };
}
