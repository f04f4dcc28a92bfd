import PQueue from "p-queue";
import { allOf } from "../../api/client.ts";
import { listFiles, readFile, writeFile } from "../../api/routes/files.ts";
import { addFact, listFacts } from "../../api/routes/memory.ts";
import { changeSettings, readSettings, readSettingsSources } from "../../api/routes/settings.ts";
import { merge } from "../../core/settings/layers.ts";
import { SECRET_PLACEHOLDER } from "../../core/settings/secrets.ts";
import { isTree, type Tree } from "../../core/settings/shape.ts";
import { ApiError } from "../../node/exit-codes.ts";
import { explain } from "../../sdk/errors.ts";
import type { Api } from "../api.ts";
import { isShared, nested, type Plan, type PlannedFile, type PlannedSetting, type Remark } from "./plan.ts";

const AT_ONCE = 6;
const KEPT = "The bot has its own, which stays. Add --replace to use this one.";
/** An address and the secrets that are sent to it come from one side. */
const BELONG_TOGETHER = ["baseUrl", "apiKey", "accessToken", "headers"];

export interface Target {
  api: Api;
  workspace: string;
  /** The owner's, or `shared` for a plan with nothing private. */
  space: string;
  replace: boolean;
  update(detail: string): void;
}

export interface Outcome {
  files: string[];
  facts: number;
  settings: string[];
  /** How many of all three the bot had already. */
  unchanged: number;
  left: Remark[];
}

/** Resolves with why the bot refused this one thing. Any other failure ends the import. */
function refusalOf(call: Promise<unknown>): Promise<string | undefined> {
  return call.then(
    () => undefined,
    (error: unknown) =>
      error instanceof ApiError && ["invalid", "conflict", "too_large"].includes(error.code)
        ? explain(error).replace(/\s+/g, " ")
        : Promise.reject(error),
  );
}

async function each<Item>(items: Item[], work: (item: Item, index: number) => Promise<void>): Promise<void> {
  const queue = new PQueue({ concurrency: AT_ONCE });
  await queue.addAll(items.map((item, index) => () => work(item, index))).finally(() => queue.clear());
}

async function applyFiles(files: PlannedFile[], target: Target, outcome: Outcome): Promise<void> {
  const { api, workspace, space } = target;
  const listed = await allOf((cursor) => api.call(listFiles, { workspace, space, cursor, limit: 200 }));
  // A file that nobody has written yet is listed with no version.
  const versions = new Map(listed.map(({ path, version }) => [path, version]));
  await each(files, async ({ path, content }, index) => {
    const at = { workspace, space: isShared(path) ? "shared" : space, path };
    const version = versions.get(path.normalize("NFC"));
    target.update(`file ${index + 1} of ${files.length}`);
    if (version && (await api.call(readFile, at)).content === content) return void outcome.unchanged++;
    const why =
      version && !target.replace ? KEPT : await refusalOf(api.call(writeFile, { ...at, content, version }));
    if (why) outcome.left.push({ what: path, why });
    else outcome.files.push(path);
  });
  outcome.files.sort();
}

async function applyFacts(facts: string[], { api, space, update }: Target, outcome: Outcome): Promise<void> {
  const { memory } = (await api.call(readSettings)).settings;
  const kept = await allOf((cursor) => api.call(listFacts, { space, cursor, limit: 200 }));
  const known = new Set(kept.map(({ text }) => text));
  const fresh = facts.filter((text) => !known.has(text));
  // One more would push out a fact that the bot has.
  const room = Math.max(0, Number(isTree(memory) && memory.maxFacts) - kept.length);
  outcome.unchanged += facts.length - fresh.length;
  if (fresh.length > room) {
    const why = "They stay in MEMORY.md. Raise memory.maxFacts, and import again.";
    outcome.left.push({ what: `${fresh.length - room} facts`, why });
  }
  await each(fresh.slice(0, room), async (text, index) => {
    update(`fact ${index + 1} of ${fresh.length}`);
    await api.call(addFact, { space, text });
    outcome.facts++;
  });
}

/** A secret cannot be read back, so one that is set counts as the same. */
function holds(current: unknown, wanted: unknown): boolean {
  if (isTree(wanted))
    return isTree(current) && Object.entries(wanted).every(([key, one]) => holds(current[key], one));
  return (
    wanted === undefined ||
    current === SECRET_PLACEHOLDER ||
    JSON.stringify(current) === JSON.stringify(wanted)
  );
}

async function applySettings(
  all: PlannedSetting[],
  { api, replace }: Target,
  outcome: Outcome,
): Promise<void> {
  const [{ settings }, { sources }] = await Promise.all([
    api.call(readSettings),
    api.call(readSettingsSources),
  ]);
  const isSet = (path: string[]): boolean =>
    sources.some((source) => path.every((key, at) => source.path[at] === key));
  const wanted = all.filter(({ from, path, value }) => {
    const given = BELONG_TOGETHER.filter((key) => isTree(value) && value[key] !== undefined);
    const staying = BELONG_TOGETHER.find((key) => !given.includes(key) && isSet([...path, key]));
    // A provider's type implies an address.
    const mixed = (given.length > 0 || path[0] === "providers") && staying && [...path, staying].join(".");
    if (!isSet(path) || (replace && !mixed)) return true;
    const why = mixed ? `It would be joined to the bot's own ${mixed}. Remove that first.` : KEPT;
    if (holds(settings, nested(path, value))) outcome.unchanged++;
    else outcome.left.push({ what: from, why });
    return false;
  });
  const save = (some: PlannedSetting[]): Promise<string | undefined> =>
    refusalOf(
      api.call(
        changeSettings,
        some.reduce<Tree>((patch, one) => merge(patch, nested(one.path, one.value)), {}),
      ),
    );
  // As one version if it can be, which one rollback undoes.
  const areSaved = wanted.length === 0 || (await save(wanted)) === undefined;
  for (const one of wanted) {
    const why = areSaved ? undefined : await save([one]);
    if (why) outcome.left.push({ what: one.from, why });
    else outcome.settings.push(one.path.join("."));
  }
}

/** Adds what the bot lacks. It can be run again, after a failure too. */
export async function apply({ files, facts, settings, left }: Plan, target: Target): Promise<Outcome> {
  const outcome: Outcome = { files: [], facts: 0, settings: [], unchanged: 0, left: [...left] };
  if (settings.length > 0) await applySettings(settings, target, outcome);
  if (files.length > 0) await applyFiles(files, target, outcome);
  if (facts.length > 0) await applyFacts(facts, target, outcome);
  return outcome;
}
