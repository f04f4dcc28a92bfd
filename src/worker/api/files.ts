import { InputError } from "nahida-sdk";
import { INSTRUCTION_FILES, TEMPLATES } from "../../agent/prompt.ts";
import type { Item } from "../../api/route.ts";
import * as routes from "../../api/routes/files.ts";
import { DONE } from "../../api/shapes.ts";
import { fileService } from "../../host/workspace.ts";
import { locate, normalize, type Place } from "../../host/workspace-paths.ts";
import type { Database } from "../../store/database.ts";
import { getBody } from "../../store/file-bodies.ts";
import { readEarlier, readFiles, SHARED_SPACE, type StoredFile } from "../../store/files.ts";
import { historyOf, pageOfFiles } from "../../store/space-contents.ts";
import { listWorkspaces } from "../../store/workspaces.ts";
import { HttpError } from "../errors.ts";
import { bodyOf, type Call, databaseOf, handle, notFound } from "./handler.ts";
import { pageOf, slice } from "./pages.ts";
import { adminAccess } from "./workspaces.ts";

const MAX_UPLOAD_BYTES = 20_000_000;
const NO_SPACE = "";

type InWorkspace = Call<{ workspace: string }>;
type Held = Pick<StoredFile, "content" | "bytes" | "version" | "body">;
interface At {
  space: string;
  path: string;
}

async function open({ env, params }: InWorkspace): Promise<{ database: Database; workspace: string }> {
  const database = await databaseOf(env);
  const name = params.workspace.normalize("NFKC").toLowerCase();
  const row = (await listWorkspaces(database)).find((one) => one.name === name && one.deletedAt === null);
  return { database, workspace: row?.id ?? notFound("workspace") };
}

function placeIn(workspace: string, { space, path }: At): Place {
  return locate(path, workspace, space === SHARED_SPACE ? NO_SPACE : space);
}

async function find(call: InWorkspace, at: At): Promise<{ database: Database; place: Place }> {
  const { database, workspace } = await open(call);
  const place = placeIn(workspace, at);
  if (place.space !== NO_SPACE) return { database, place };
  throw new InputError(`No chat would see a shared ${place.path}.`, {
    fix: "Put it under shared/, or name a person's or a group's space.",
  });
}

function templateAt({ instruction }: Place): Held | undefined {
  const content = instruction && TEMPLATES[instruction];
  if (content === undefined) return undefined;
  return { content, bytes: new TextEncoder().encode(content).length, version: "", body: null };
}

async function stepsBack(database: Database, place: Place, earlier: number): Promise<number> {
  return (
    (await historyOf(database, place)).findIndex(({ id }) => id === earlier) + 1 ||
    notFound("earlier version")
  );
}

async function read(
  call: InWorkspace,
  { earlier, ...at }: At & { earlier?: number },
): Promise<Held & { path: string }> {
  const { database, place } = await find(call, at);
  const held =
    earlier === undefined
      ? ((await readFiles(database, [place]))[0] ?? templateAt(place))
      : await readEarlier(database, place, await stepsBack(database, place, earlier));
  return { ...(held ?? notFound("file")), path: place.path };
}

type Change = (
  files: ReturnType<typeof fileService>,
  now: { database: Database; place: Place; stored?: StoredFile },
) => Promise<void>;

/** Makes a change if the file is at the version that the admin saw. */
async function change(
  call: InWorkspace,
  { version = "", ...at }: At & { version?: string },
  make: Change,
): Promise<{ path: string; version: string }> {
  const { database, place } = await find(call, at);
  const current = async (): Promise<StoredFile | undefined> => (await readFiles(database, [place]))[0];
  async function asSeen(): Promise<StoredFile | undefined> {
    const stored = await current();
    if ((stored?.version ?? "") === version) return stored;
    const [why, fix] = version
      ? ["has been changed or deleted since you read it", "Read it again."]
      : ["exists already", "Read it first, or choose another name."];
    throw new HttpError(409, "conflict", `${place.path} ${why}, so nothing was changed.`, fix);
  }
  const access = adminAccess(call.env, place.workspace, at.space, [version]);
  const stored = await asSeen();
  await make(fileService(access), { database, place, stored }).catch(async (error: unknown) => {
    // A chat may have changed it since the check.
    await asSeen();
    throw error;
  });
  // Reading it back could give the version of a chat's later write, which the admin would then overwrite unseen.
  return { path: place.path, version: access.state().knownVersions?.at(-1) ?? "" };
}

/** Editing one line does not make the rest of a marked file the admin's own words. */
function writing(bytes: Uint8Array): Change {
  return (files, { place, stored }) => files.writeBytes(place.path, bytes, { untrusted: stored?.tainted });
}

/** The instruction files that chats get from their templates while nobody has written them. */
function templatesIn(workspace: string, space: string): Item<typeof routes.listFiles>[] {
  return INSTRUCTION_FILES.map((path) => placeIn(workspace, { space, path }))
    .filter((place) => place.space !== NO_SPACE)
    .map((place) => ({
      path: place.path,
      isShared: place.space === SHARED_SPACE,
      bytes: templateAt(place)?.bytes ?? 0,
      version: "",
      isText: true,
      writtenAt: 0,
      writtenBy: "",
    }));
}

/** SQLite's order, which is that of the UTF-8 bytes. A template's name is ASCII, where JavaScript's agrees. */
function withTemplates<File extends { path: string }>(stored: File[], templates: File[]): File[] {
  const all = [...stored];
  for (const template of templates.filter(({ path }) => !stored.some((file) => file.path === path)))
    all.splice(all.findLastIndex(({ path }) => path < template.path) + 1, 0, template);
  return all;
}

export const FILES = [
  handle(routes.listFiles, async ({ space, folder = "", cursor: after = "", limit }, call) => {
    const { database, workspace } = await open(call);
    const prefix = normalize(folder) && `${normalize(folder)}/`;
    const stored = await pageOfFiles(database, { workspace, space, prefix, after, limit: limit + 1 });
    const templates = prefix ? [] : templatesIn(workspace, space).filter(({ path }) => path > after);
    return pageOf(withTemplates(stored, templates), limit, ({ path }) => path);
  }),
  handle(routes.readFile, async (at, call) => {
    const { path, bytes, version, body, content } = await read(call, at);
    return { path, bytes, version, isText: !body, content: body ? null : content };
  }),
  handle(routes.downloadFile, async (at, call) => {
    const { path, bytes, body, content } = await read(call, at);
    const store = { database: () => databaseOf(call.env), bucket: call.env.BLOBS };
    const name = encodeURIComponent(path.slice(path.lastIndexOf("/") + 1)).replace(/['()*]/g, "_");
    const gone = "It has just been removed, or is in a bucket that the bot no longer has.";
    return new Response(body ? ((await getBody(store, body, bytes)) ?? notFound("file", gone)) : content, {
      // Never its own type, under which a browser would run HTML or SVG.
      headers: {
        "content-type": routes.downloadFile.output,
        "content-disposition": `attachment; filename*=UTF-8''${name}`,
      },
    });
  }),
  handle(routes.writeFile, ({ content, ...at }, call) =>
    change(call, at, writing(new TextEncoder().encode(content))),
  ),
  handle(routes.uploadFile, async (at, call) =>
    change(call, at, writing(await bodyOf(call.request, MAX_UPLOAD_BYTES))),
  ),
  handle(routes.deleteFile, async (at, call) => {
    await change(call, at, (files, { place }) => files.delete(place.path));
    return DONE;
  }),
  handle(routes.listFileHistory, async (given, call) => {
    const { database, place } = await find(call, given);
    return slice(await historyOf(database, place), given);
  }),
  handle(routes.restoreFile, ({ earlier, ...at }, call) =>
    change(call, at, async (files, { database, place }) =>
      files.undo(place.path, await stepsBack(database, place, earlier)),
    ),
  ),
];
