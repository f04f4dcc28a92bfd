import { createReadStream, mkdirSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { Readable } from "node:stream";
import { type ChatFile, downloadChatFile, uploadChatFile } from "../../api/routes/chat.ts";
import { ApiError } from "../../node/exit-codes.ts";
import type { Api } from "../api.ts";

/** Returns the ids that a message names them by. */
export async function uploadAll(api: Api, chat: string, paths: string[]): Promise<string[]> {
  const missing = paths.find((path) => !statSync(path, { throwIfNoEntry: false })?.isFile());
  if (missing !== undefined) throw new ApiError("usage", `${missing} is not a file.`);
  const ids: string[] = [];
  for (const path of paths) {
    const body = Readable.toWeb(createReadStream(path));
    ids.push((await api.call(uploadChatFile, { chat, name: basename(path) }, { body })).id);
  }
  return ids;
}

/** A model chose the name, so the id goes in front: no file is replaced, and none gets a name that a program obeys. */
export async function save(api: Api, chat: string, { id, name }: ChatFile, folder: string): Promise<string> {
  const path = join(folder, `${id}-${name.slice(-60)}`.replace(/[^\p{L}\p{N}._-]/gu, "_"));
  const response = await api.call(downloadChatFile, { chat, id });
  mkdirSync(folder, { recursive: true });
  await writeFile(path, new Uint8Array(await response.arrayBuffer()));
  return path;
}
