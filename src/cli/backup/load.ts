import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { beginRestore, finishRestore, loadObject, loadSlice } from "../../api/routes/backup.ts";
import { ApiError } from "../../node/exit-codes.ts";
import { explain } from "../../sdk/errors.ts";
import type { Api } from "../api.ts";
import { DamagedArchive, type Manifest, type Part, readArchive } from "./archive.ts";
import { describeTotals, type OnProgress, retrying, sideBySide, type Totals } from "./transfer.ts";

/** A larger object is streamed, one at a time and with no second try. */
const MAX_HELD_BYTES = 4_000_000;

export interface Contents extends Manifest {
  digest: string;
  parts: number;
  totals: Totals;
}

async function eachPart(
  path: string,
  visit: (part: Part) => unknown,
): Promise<Manifest & { digest: string }> {
  const file = createReadStream(path);
  try {
    const parts = readArchive(file);
    for (;;) {
      const { done, value } = await parts.next();
      if (done) return value;
      await visit(value);
    }
  } finally {
    file.destroy();
  }
}

/** Reads the whole file. Throws a `DamagedArchive` unless all of it is as it was written. */
export async function checkBackup(path: string, onProgress: OnProgress): Promise<Contents> {
  const totals = { sessions: 0, nodes: 0, rows: 0, objects: 0 };
  const sessions = new Set<string>();
  let parts = 0;
  const about = await eachPart(path, (part) => {
    parts++;
    if (part.kind === "object") totals.objects++;
    else if (part.slice.kind === "node") totals.nodes++;
    else for (const { rows } of part.slice.tables) totals.rows += rows.length;
    if (part.kind === "slice" && part.slice.kind === "session")
      totals.sessions = sessions.add(part.slice.id).size;
    onProgress(describeTotals(totals));
  });
  return { ...about, parts, totals };
}

function loadParts(
  api: Api,
  path: string,
  { digest: archive, parts }: Contents,
  onProgress: OnProgress,
): Promise<void> {
  let loaded = 0;
  const count = (): void => onProgress(`${++loaded} of ${parts} parts`);
  return sideBySide(async (add) => {
    const { digest } = await eachPart(path, async (part) => {
      if (part.kind === "slice")
        return add(() => retrying(() => api.call(loadSlice, { archive }, { body: part.json })).then(count));
      const { key, bytes } = part;
      const put = (body: RequestInit["body"]): Promise<object> =>
        api.call(loadObject, { archive, key, bytes }, { body });
      if (bytes > MAX_HELD_BYTES) return put(part.body).then(count);
      const body = await buffer(part.body);
      return add(() => retrying(() => put(body)).then(count));
    });
    if (digest !== archive) throw new DamagedArchive(`${path} was replaced while it was being read.`);
  });
}

/** Every step can be repeated, so the same call goes on after an interruption. */
export async function loadBackup(
  api: Api,
  path: string,
  contents: Contents,
  { ignoreKey, replace, onProgress }: { ignoreKey?: boolean; replace?: boolean; onProgress: OnProgress },
): Promise<{ isSameKey: boolean; wasRestored: boolean }> {
  const { digest: archive, source, totals } = contents;
  const { next, isSameKey } = await api.call(beginRestore, {
    archive,
    source,
    objects: totals.objects,
    ignoreKey,
    replace,
  });
  try {
    if (next === "load") await loadParts(api, path, contents, onProgress);
    for (let sessions = 0, isFinished = next === "nothing"; !isFinished; ) {
      const step = await retrying(() => api.call(finishRestore, { archive }));
      sessions += step.woken;
      isFinished = step.isFinished;
      onProgress(`the timers of ${sessions} sessions`);
    }
  } catch (error) {
    const code = error instanceof ApiError ? error.code : "failed";
    throw new ApiError(
      code,
      explain(error),
      "The restore is unfinished. Run the same command again to go on.",
    );
  }
  return { isSameKey, wasRestored: next === "nothing" };
}
