import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { NahidaError } from "../../sdk/errors.ts";
import { checkBackup, loadBackup } from "../backup/load.ts";
import { saveBackup } from "../backup/save.ts";
import { describeTotals } from "../backup/transfer.ts";
import type { Project } from "../project.ts";
import { findBot, type RemoteOptions } from "../remote.ts";
import { print, withProgress } from "../terminal.ts";

function targetOf(given = "."): string {
  const name = `nahida-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.tar.gz`;
  const file = statSync(given, { throwIfNoEntry: false })?.isDirectory() ? join(given, name) : given;
  if (existsSync(file)) throw new NahidaError(`${file} exists already.`, { fix: "Choose another name." });
  if (!existsSync(dirname(file))) throw new NahidaError(`There is no folder ${dirname(file)}.`);
  return file;
}

export async function backup(
  project: Project,
  given: string | undefined,
  options: RemoteOptions,
): Promise<void> {
  const api = findBot(project, options);
  const file = targetOf(given);
  const totals = await withProgress(options, `Backing up ${api.url}`, (update) =>
    saveBackup(api, file, update),
  );
  const bytes = statSync(file).size;
  print(options, { file, bytes, ...totals }, [
    `Saved ${describeTotals(totals)} in ${file} (${Math.ceil(bytes / 1000).toLocaleString("en")} KB).`,
    "Keep the bot's NAHIDA_SECRET_KEY too, in another place. It is not in the file, and a restore needs it.",
  ]);
}

export async function restore(
  project: Project,
  file: string,
  options: RemoteOptions & { check?: boolean; ignoreKey?: boolean; replace?: boolean },
): Promise<void> {
  const api = options.check ? undefined : findBot(project, options);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new NahidaError(`There is no file ${file}.`);
  const contents = await withProgress(options, `Checking ${file}`, (update) => checkBackup(file, update));
  const { madeAt, source, totals } = contents;
  const answer = { file, madeAt, version: source.version, ...totals };
  const held = `${describeTotals(totals)}, as of ${new Date(madeAt).toISOString()}`;
  if (!api) return print(options, answer, `${file} is whole: ${held}.`);

  const outcome = await withProgress(options, `Restoring into ${api.url}`, (onProgress) =>
    loadBackup(api, file, contents, { ...options, onProgress }),
  );
  const otherKey =
    "The secret key is another. If the backup had saved settings, the bot serves nobody until you discard them " +
    "with `nahida config rollback 0`. Its nodes have to be paired again.";
  print(
    options,
    { ...answer, ...outcome },
    outcome.wasRestored
      ? "This backup was restored here before, so nothing was changed."
      : [
          `Restored ${held}.`,
          ...(outcome.isSameKey ? [] : [otherKey]),
          "Stop the old bot, or both will run its jobs. If this one is deployed, run `nahida setup --deployed` to move the webhooks.",
        ],
  );
}
