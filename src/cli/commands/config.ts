import { existsSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import { allOf } from "../../api/client.ts";
import type { Output } from "../../api/route.ts";
import * as routes from "../../api/routes/settings.ts";
import { nearest } from "../../core/nearest.ts";
import { isTree, type Tree } from "../../core/settings/shape.ts";
import { ApiError } from "../../node/exit-codes.ts";
import { NahidaError } from "../../sdk/errors.ts";
import type { Project } from "../project.ts";
import { askText, confirm } from "../questions.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { columns, moment, print } from "../terminal.ts";

type Shown = Output<typeof routes.readSettings>;

/** A part that holds a dot, as a model's id may, is in quotes or brackets: `models["gpt-6.1"].tags`. */
function pathOf(key: string): string[] {
  const path = key.trim().match(/(?<=\[)[^\]"]+(?=\])|"[^"]+"|[^."[\]]+/g);
  if (!path) throw new ApiError("usage", "Name a setting, such as agent.maxSteps.");
  return path.map((part) => part.replaceAll('"', ""));
}

const keyOf = (path: string[]): string =>
  path.map((part, index) => (part.includes(".") ? `[${part}]` : index === 0 ? part : `.${part}`)).join("");

function valueAt(tree: unknown, path: string[]): unknown {
  return path.reduce((at, part) => (isTree(at) && Object.hasOwn(at, part) ? at[part] : undefined), tree);
}

function leaves(value: unknown, path: string[]): { path: string[]; value: unknown }[] {
  if (!isTree(value) || Object.keys(value).length === 0) return [{ path, value }];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...path, key]));
}

const shown = (value: unknown): string => (value === undefined ? "unset" : JSON.stringify(value));
const patchOf = (path: string[], value: unknown): Tree =>
  Object(path.reduceRight((inner, part) => ({ [part]: inner }), value));

/** The keys that the schema has under a path, or `undefined` where any key goes. */
function missingFrom(
  schema: unknown,
  [part, ...rest]: string[],
): { part: string; known: string[] } | undefined {
  if (part === undefined) return undefined;
  const inner = valueAt(schema, ["properties", part]) ?? valueAt(schema, ["additionalProperties"]);
  if (isTree(inner)) return missingFrom(inner, rest);
  return { part, known: Object.keys(Object(valueAt(schema, ["properties"]))) };
}

export async function get(project: Project, key: string | undefined, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  const path = key === undefined ? [] : pathOf(key);
  const value = valueAt((await api.call(routes.readSettings)).settings, path);
  const missing = value === undefined && missingFrom(await api.call(routes.readSettingsSchema), path);
  if (missing) {
    const meant = nearest(missing.part, missing.known);
    throw new NahidaError(`${key}: there is no such setting.`, { fix: meant && `Did you mean ${meant}?` });
  }
  if (options.json || !isTree(value))
    return print(options, value ?? null, typeof value === "string" ? value : shown(value));

  const { sources } = await api.call(routes.readSettingsSources);
  const lines = leaves(value, path).map((leaf) => {
    const source = sources.find((one) => one.path.every((part, index) => leaf.path[index] === part));
    const names = { file: "nahida.yaml", environment: source?.variable, saved: "saved" };
    return `${keyOf(leaf.path)} = ${shown(leaf.value)}${source ? `  # ${names[source.from] ?? source.from}` : ""}`;
  });
  print(options, value, lines);
}

function printSaved(options: RemoteOptions, answer: Shown, path?: string[]): void {
  const now = path ? ` ${keyOf(path)} is ${shown(valueAt(answer.settings, path))}.` : "";
  print(options, answer, `Saved as version ${answer.version}.${now}`);
}

/** The bot gives text the type of its setting, so only a map has to be parsed here. */
function parsed(text: string): unknown {
  try {
    return text.trim().startsWith("{") ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

export async function set(
  project: Project,
  key: string,
  given: string | undefined,
  options: RemoteOptions,
): Promise<void> {
  const [api, path] = [findBot(project, options), pathOf(key)];
  const question = { message: `What is ${key}?`, otherwise: "Give the value after the key.", secret: true };
  const text =
    given ?? (process.stdin.isTTY ? await askText(options, question) : (await readAll(process.stdin)).trim());
  if (text.trim() === "")
    throw new ApiError("usage", "The value is empty.", `\`nahida config unset ${key}\` removes one.`);
  printSaved(options, await api.call(routes.changeSettings, patchOf(path, parsed(text))), path);
}

export async function unset(project: Project, key: string, options: RemoteOptions): Promise<void> {
  const [api, path] = [findBot(project, options), pathOf(key)];
  if (valueAt((await api.call(routes.readSettings)).saved, path) === undefined) {
    throw new NahidaError(`No value is saved for ${key}.`, {
      fix: "`nahida config get` shows where each comes from.",
    });
  }
  printSaved(options, await api.call(routes.changeSettings, patchOf(path, null)), path);
}

/** Leaves out what is in force already, which once saved would override the files and variables for good. */
function changesIn(patch: Tree, current: unknown): Tree {
  const changes = Object.entries(patch).flatMap(([key, value]): [string, unknown][] => {
    const old = valueAt(current, [key]);
    if (!isTree(value) || !isTree(old)) return shown(value) === shown(old) ? [] : [[key, value]];
    const inner = changesIn(value, old);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(changes);
}

export async function apply(project: Project, file: string, options: RemoteOptions): Promise<void> {
  if (!existsSync(file)) throw new NahidaError(`There is no ${file}.`);
  const { readSettingsFile } = await import("../settings-file.ts");
  const text = readSettingsFile(file);
  const [reference] = /\$\{\w+/.exec(text) ?? [];
  if (reference) throw new NahidaError(`${file} has ${reference}}, which is filled in for nahida.yaml only.`);
  const api = findBot(project, options);
  const current = await api.call(routes.readSettings);
  const patch = changesIn(JSON.parse(text), current.settings);
  if (Object.keys(patch).length === 0) return print(options, current, "Nothing has changed.");
  printSaved(options, await api.call(routes.changeSettings, patch));
}

export async function history(project: Project, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  const versions = await allOf((cursor) => api.call(routes.listSettingsHistory, { cursor }));
  const rows = versions.map(({ version, savedAt, changes }) => [
    String(version),
    moment(savedAt),
    changes?.map(({ path, from, to }) => `${keyOf(path)}: ${shown(from)} > ${shown(to)}`).join(", ") ??
      "(encrypted with another key)",
  ]);
  print(options, { versions }, rows.length > 0 ? columns(rows) : "Nothing has been saved.");
}

export async function rollback(project: Project, version: number, options: RemoteOptions): Promise<void> {
  const api = findBot(project, options);
  if (version === 0) await confirm(options, "Set aside every saved setting, keys and tokens too?");
  printSaved(options, await api.call(routes.rollBackSettings, { version }));
}
