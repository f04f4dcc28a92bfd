import { and, desc, eq, gt, inArray, or, type SQL, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { files, fileVersions } from "./tables/files.ts";

/** The space of the files that every chat can read. */
export const SHARED_SPACE = "shared";

const EXCERPT = { before: 80, length: 240 };

export interface FileAddress {
  space: string;
  workspace: string;
  path: string;
}

export type StoredFile = typeof files.$inferSelect;

export function isAt(
  table: typeof files | typeof fileVersions,
  { space, workspace, path }: FileAddress,
): SQL {
  return sql`(${table.space} = ${space} AND ${table.workspace} = ${workspace} AND ${table.path} = ${path})`;
}

/** In the order of `addresses`, which must not be empty, and must be in one workspace. */
export async function readFiles(
  database: Database,
  addresses: FileAddress[],
): Promise<(StoredFile | undefined)[]> {
  const rows = await database
    .select()
    .from(files)
    .where(or(...addresses.map((address) => isAt(files, address))));
  return addresses.map(({ space, path }) => rows.find((row) => row.space === space && row.path === path));
}

/** What the file held `steps` changes ago. */
export function readEarlier(
  database: Database,
  address: FileAddress,
  steps: number,
): Promise<Pick<StoredFile, "content" | "tainted" | "bytes" | "version" | "body"> | undefined> {
  const { content, tainted, bytes, version, body } = fileVersions;
  return database
    .select({ content, tainted, bytes, version, body })
    .from(fileVersions)
    .where(isAt(fileVersions, address))
    .orderBy(desc(fileVersions.id))
    .limit(1)
    .offset(steps - 1)
    .get();
}

/** The files that the chats of `space` can read, whose paths start with `prefix` and sort behind `after`. */
export interface FileRange {
  workspace: string;
  space: string;
  prefix: string;
  after: string;
  limit: number;
}

// Neither query uses LIKE, whose patterns D1 limits to 50 bytes.
function isIn({ workspace, space, prefix, after }: FileRange): SQL | undefined {
  return and(
    inArray(files.space, [SHARED_SPACE, space]),
    eq(files.workspace, workspace),
    gt(files.path, after),
    eq(sql`instr(${files.path}, ${prefix})`, 1),
  );
}

export function listFiles(
  database: Database,
  range: FileRange,
): Promise<{ path: string; bytes: number; writtenAt: number; isText: boolean; tainted: boolean }[]> {
  const { path, bytes, writtenAt, tainted } = files;
  return database
    .select({ path, bytes, writtenAt, isText: sql`body IS NULL`.mapWith(Boolean), tainted })
    .from(files)
    .where(isIn(range))
    .orderBy(path)
    .limit(range.limit);
}

/** The files with `text` in their content or path. SQLite folds the case of ASCII letters only. */
export function searchFiles(
  database: Database,
  range: FileRange,
  text: string,
): Promise<{ path: string; excerpt: string; tainted: boolean }[]> {
  const { path, content, tainted } = files;
  const at = sql`instr(lower(${content}), lower(${text}))`;
  const excerpt = sql<string>`substr(${content}, max(1, ${at} - ${EXCERPT.before}), ${EXCERPT.length})`;
  return database
    .select({ path, excerpt, tainted })
    .from(files)
    .where(and(isIn(range), sql`(instr(lower(${path}), lower(${text})) OR ${at})`))
    .orderBy(path)
    .limit(range.limit);
}
