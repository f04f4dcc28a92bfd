import { createWriteStream, openAsBlob, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { allOf } from "../../api/client.ts";
import * as fileRoutes from "../../api/routes/files.ts";
import * as routes from "../../api/routes/workspaces.ts";
import { ApiError } from "../../node/exit-codes.ts";
import { NahidaError } from "../../sdk/errors.ts";
import type { Api } from "../api.ts";
import type { Project } from "../project.ts";
import { confirm } from "../questions.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { columns, moment, print, printable } from "../terminal.ts";

interface FileOptions extends RemoteOptions {
  workspace?: string;
  space: string;
}

const allWorkspaces = (api: Api) =>
  allOf((cursor) => api.call(routes.listWorkspaces, { cursor, limit: 200 }));

export async function defaultWorkspace(api: Api): Promise<string> {
  return (await allWorkspaces(api)).find(({ isDefault }) => isDefault)?.name ?? "";
}

export async function list(project: Project, options: RemoteOptions): Promise<void> {
  const workspaces = await allWorkspaces(findBot(project, options));
  const rows = workspaces.map(({ name, isDefault, erasedAt, description }) => [
    name,
    erasedAt ? `deleted; can be restored until ${moment(erasedAt)}` : isDefault ? "default" : "",
    description,
  ]);
  print(options, { workspaces }, columns(rows));
}

export async function create(
  project: Project,
  name: string,
  options: RemoteOptions & { template?: string; description?: string },
): Promise<void> {
  const { template, description } = options;
  const made = await findBot(project, options).call(routes.createWorkspace, { name, template, description });
  print(options, made, `Made ${made.name}.`);
}

export async function makeDefault(
  project: Project,
  workspace: string,
  options: RemoteOptions,
): Promise<void> {
  const answer = await findBot(project, options).call(routes.makeDefaultWorkspace, { workspace });
  print(options, answer, `New chats start in ${workspace}.`);
}

export async function remove(project: Project, workspace: string, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  await confirm(options, `Delete ${workspace} with everyone's files in it? It can be restored for 30 days.`);
  print(options, await api.call(routes.deleteWorkspace, { workspace }), `Deleted ${workspace}.`);
}

export async function restore(project: Project, workspace: string, options: RemoteOptions): Promise<void> {
  const answer = await findBot(project, options).call(routes.restoreWorkspace, { workspace });
  print(options, answer, `Restored ${workspace}.`);
}

export async function spaces(project: Project, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  const found = await allOf((cursor) => api.call(routes.listSpaces, { cursor, limit: 200 }));
  print(options, { spaces: found }, columns([["shared"], ...found.map(({ id, name }) => [id, name])]));
}

async function open(project: Project, options: FileOptions) {
  const api = findBot(project, options);
  const workspace = options.workspace ?? (await defaultWorkspace(api));
  return { api, at: { workspace, space: options.space } };
}

export async function files(
  project: Project,
  folder: string | undefined,
  options: FileOptions,
): Promise<void> {
  const { api, at } = await open(project, options);
  const found = await allOf((cursor) =>
    api.call(fileRoutes.listFiles, { ...at, folder, cursor, limit: 200 }),
  );
  const rows = found.map(({ path, bytes, writtenAt }) => [
    writtenAt ? moment(writtenAt) : "template",
    `${bytes} B`,
    path,
  ]);
  print(options, { files: found }, rows.length > 0 ? columns(rows) : "There are no files.");
}

export async function read(
  project: Project,
  path: string,
  options: FileOptions & { output?: string },
): Promise<void> {
  const { api, at } = await open(project, options);
  const { output, json } = options;
  if (!output && json) return print(options, await api.call(fileRoutes.readFile, { ...at, path }), "");
  const response = await api.call(fileRoutes.downloadFile, { ...at, path });
  if (!output && process.stdout.isTTY) return console.log(printable(await response.text()));
  await pipeline(response.body ?? [], output ? createWriteStream(output) : process.stdout);
  if (output) print(options, { path, output }, `Wrote ${output}.`);
}

export async function write(
  project: Project,
  path: string,
  file: string,
  options: FileOptions,
): Promise<void> {
  if (file !== "-" && !statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new NahidaError(`${file} is no file.`);
  const { api, at } = await open(project, options);
  const old = await api.call(fileRoutes.readFile, { ...at, path }).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.code === "not_found")) throw error;
  });
  const body = file === "-" ? process.stdin : await openAsBlob(file);
  const written = await api.call(fileRoutes.uploadFile, { ...at, path, version: old?.version }, { body });
  print(options, written, `Wrote ${written.path}.`);
}

export async function removeFile(project: Project, path: string, options: FileOptions): Promise<void> {
  const { api, at } = await open(project, options);
  const { version } = await api.call(fileRoutes.readFile, { ...at, path });
  const answer = await api.call(fileRoutes.deleteFile, { ...at, path, version });
  print(options, answer, `Removed ${path}. Its history stays.`);
}
