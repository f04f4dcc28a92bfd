import { createWriteStream, rmSync } from "node:fs";
import { rename } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import {
  BYTES_HEADER,
  describeSource,
  listParts,
  readObject,
  readSlice,
  type Slice,
} from "../../api/routes/backup.ts";
import { ApiError } from "../../node/exit-codes.ts";
import type { Api } from "../api.ts";
import { ArchiveWriter } from "./archive.ts";
import { describeTotals, type OnProgress, retrying, sideBySide, type Totals } from "./transfer.ts";

const PAGE = 200;

async function* idsOf(api: Api, kind: "session" | "node" | "object"): AsyncGenerator<string> {
  let cursor: string | undefined;
  do {
    const { items, next } = await retrying(() => api.call(listParts, { kind, cursor, limit: PAGE }));
    yield* items;
    cursor = next ?? undefined;
  } while (cursor !== undefined);
}

/** What refers to other data is read before it, so that the copy of a busy bot has all that it refers to. */
async function copyAll(api: Api, archive: ArchiveWriter, onProgress: OnProgress): Promise<Totals> {
  const totals = { sessions: 0, nodes: 0, rows: 0, objects: 0 };

  async function copySlices(kind: Slice["kind"], id: string): Promise<void> {
    let cursor: string | undefined;
    do {
      const { slice, next } = await retrying(() => api.call(readSlice, { kind, id, cursor }));
      if (!slice) return;
      await archive.addSlice(slice);
      if (kind !== "database" && cursor === undefined) totals[`${kind}s`]++;
      for (const { rows } of slice.kind === "node" ? [] : slice.tables) totals.rows += rows.length;
      onProgress(describeTotals(totals));
      cursor = next ?? undefined;
    } while (cursor !== undefined);
  }

  async function copyObject(key: string): Promise<void> {
    const response = await retrying(() => api.call(readObject, { key })).catch((error: unknown) => {
      // The bot has deleted it since it was listed.
      if (!(error instanceof ApiError && error.code === "not_found")) throw error;
    });
    if (!response) return;
    await archive.addObject(key, Number(response.headers.get(BYTES_HEADER)), response.body ?? []);
    totals.objects++;
    onProgress(describeTotals(totals));
  }

  await sideBySide(async (add) => {
    for (const kind of ["session", "node"] as const) {
      for await (const id of idsOf(api, kind)) await add(() => copySlices(kind, id));
    }
  });
  await copySlices("database", "database");
  await sideBySide(async (add) => {
    for await (const key of idsOf(api, "object")) await add(() => copyObject(key));
  });
  await archive.finish();
  return totals;
}

/** The file gets its name only once it is whole. */
export async function saveBackup(api: Api, path: string, onProgress: OnProgress): Promise<Totals> {
  const archive = new ArchiveWriter({ madeAt: Date.now(), source: await api.call(describeSource) });
  const partial = `${path}.partial`;
  const discard = (): void => rmSync(partial, { force: true });
  discard();
  // Ctrl+C at the spinner ends the process.
  process.once("exit", discard);
  const file = createWriteStream(partial, { flags: "wx", mode: 0o600, flush: true });
  const written = pipeline(archive.readable, file);
  try {
    const [totals] = await Promise.all([copyAll(api, archive, onProgress), written]);
    await rename(partial, path);
    return totals;
  } catch (error) {
    file.destroy();
    await written.catch(() => undefined);
    throw error;
  } finally {
    process.off("exit", discard);
    discard();
  }
}
