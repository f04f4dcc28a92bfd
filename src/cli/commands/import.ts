import { statSync } from "node:fs";
import { allOf } from "../../api/client.ts";
import { listPeople } from "../../api/routes/people.ts";
import { ADMIN_IDENTITY } from "../../core/web-chat.ts";
import { ApiError } from "../../node/exit-codes.ts";
import type { Api } from "../api.ts";
import { apply, type Outcome } from "../import/apply.ts";
import { isShared, type Plan, type Remark } from "../import/plan.ts";
import type { Project } from "../project.ts";
import { askChoice } from "../questions.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { print, withProgress } from "../terminal.ts";
import { defaultWorkspace } from "./workspace.ts";

const MAX_NAMED = 12;

interface ImportOptions extends RemoteOptions {
  person?: string;
  workspace?: string;
  replace?: boolean;
  dryRun?: boolean;
}

async function read(path: string): Promise<Plan> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return (await import("../import/openclaw.ts")).readOpenClaw(path);
  if (stats?.isFile()) return (await import("../import/python-bot.ts")).readPythonBot(path);
  throw new ApiError("usage", `There is no folder or file ${path}.`);
}

/** Only ever an owner, so that a slip of the finger gives nobody else one's memory. */
async function chooseOwner(api: Api, options: ImportOptions): Promise<string> {
  const people = await allOf((cursor) => api.call(listPeople, { cursor, limit: 200 }));
  const owners = people.filter(({ role }) => role === "owner");
  const choices = Object.fromEntries(owners.map(({ person, name }) => [person, `${person} ${name}`.trim()]));
  const [only, second] = Object.keys(choices);
  const otherwise = `Add --person with one of ${[...owners.map(({ identity }) => identity), ADMIN_IDENTITY].join(", ")}.`;
  const given = options.person?.trim();
  if (given !== undefined) {
    const person = owners.find(({ identity }) => identity === given)?.person;
    if (person || given === ADMIN_IDENTITY) return person ?? given;
    throw new ApiError("usage", `${given} is not an owner.`, otherwise);
  }
  if (only === undefined)
    throw new ApiError(
      "usage",
      "The bot has no owner to give the memory to.",
      `Claim it first. For the web chat alone, add --person ${ADMIN_IDENTITY}.`,
    );
  return second === undefined
    ? only
    : askChoice(options, { message: "Whose memory is this?", choices, otherwise });
}

function named(names: string[]): string {
  const more = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function section(title: string, remarks: Remark[]): string[] {
  const lines = Array.from(
    Map.groupBy(remarks, ({ why }) => why),
    ([why, own]) => `  ${own.map(({ what }) => what).join(", ")}: ${why}`,
  );
  return lines.length > 0 ? ["", title, ...lines] : [];
}

function linesOf(
  { files, facts, settings, unchanged, left }: Outcome,
  person: string,
  notes: Remark[],
): string[] {
  const [shared, own] = [true, false].map((is) => named(files.filter((path) => isShared(path) === is)));
  return [
    ...[
      shared && `  For every chat, groups and guests too: ${shared}`,
      own && `  For ${person} in private: ${own}`,
      facts > 0 && `  Facts of ${person}: ${facts}`,
      settings.length > 0 && `  Settings: ${settings.join(", ")}`,
      unchanged > 0 && `  There already: ${unchanged}`,
    ].filter((line) => typeof line === "string" && line !== ""),
    ...section("Not carried over:", left),
    ...section("To see to:", notes),
  ].map(String);
}

export async function importFrom(project: Project, path: string, options: ImportOptions): Promise<void> {
  const plan = await read(path);
  const { notes } = plan;
  if (options.dryRun) {
    const outcome = {
      files: plan.files.map((file) => file.path).sort(),
      facts: plan.facts.length,
      settings: plan.settings.map((setting) => setting.path.join(".")),
      unchanged: 0,
      left: plan.left,
    };
    return print(options, { ...outcome, notes }, ["Would import:", ...linesOf(outcome, "one owner", notes)]);
  }

  const api = findBot(project, options);
  const isPrivate = plan.files.some((file) => !isShared(file.path));
  const person = isPrivate ? await chooseOwner(api, options) : undefined;
  const target = {
    api,
    workspace: options.workspace ?? (await defaultWorkspace(api)),
    space: person ? `person:${person}` : "shared",
    replace: options.replace ?? false,
  };
  const outcome = await withProgress(options, "Importing", (update) => apply(plan, { ...target, update }));
  print(options, { person, ...outcome, notes }, [
    `Imported into ${api.url}:`,
    ...linesOf(outcome, person ?? "", notes),
  ]);
}
