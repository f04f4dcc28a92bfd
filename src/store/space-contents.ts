import { and, desc, eq, gt, inArray, lt, sql } from "drizzle-orm";
import type { Fact } from "nahida-sdk";
import type { Database } from "./database.ts";
import { type FileAddress, type FileRange, isAt, SHARED_SPACE } from "./files.ts";
import { factSpaces, facts } from "./tables/facts.ts";
import { files, fileVersions } from "./tables/files.ts";

// What an admin sees of a space, which is more than a chat is told.

interface Stored {
  bytes: number;
  version: string;
  isText: boolean;
}

const isText = sql`body IS NULL`.mapWith(Boolean);

export function pageOfFiles(
  database: Database,
  { workspace, space, prefix, after, limit }: FileRange,
): Promise<(Stored & { path: string; isShared: boolean; writtenAt: number; writtenBy: string })[]> {
  const { path, bytes, version, writtenAt, writtenBy } = files;
  const isShared = sql`space = ${SHARED_SPACE}`.mapWith(Boolean);
  return database
    .select({ path, isShared, bytes, version, isText, writtenAt, writtenBy })
    .from(files)
    .where(
      and(
        inArray(files.space, [SHARED_SPACE, space]),
        eq(files.workspace, workspace),
        gt(path, after),
        eq(sql`instr(${path}, ${prefix})`, 1),
      ),
    )
    .orderBy(path)
    .limit(limit);
}

/** Newest first. */
export function historyOf(
  database: Database,
  address: FileAddress,
): Promise<(Stored & { id: number; replacedAt: number })[]> {
  const { id, bytes, version, replacedAt } = fileVersions;
  return database
    .select({ id, bytes, version, isText, replacedAt })
    .from(fileVersions)
    .where(isAt(fileVersions, address))
    .orderBy(desc(id));
}

/** The last to be added first. */
export function pageOfFacts(
  database: Database,
  space: string,
  before: number | undefined,
  limit: number,
): Promise<Omit<Fact, "scope">[]> {
  const { id, text, source, at } = facts;
  const ofSpace = sql`${facts.space} = (SELECT id FROM ${factSpaces} WHERE name = ${space})`;
  // The plus keeps SQLite from walking every space's facts in the order of their ids.
  const place = sql`+${id}`;
  return database
    .select({ id, text, source, at })
    .from(facts)
    .where(and(ofSpace, before === undefined ? undefined : lt(place, before)))
    .orderBy(desc(place))
    .limit(limit);
}
