import { and, desc, eq, getTableColumns, ne, notInArray, type SQL, sql } from "drizzle-orm";
import { type Database, driverError } from "./database.ts";
import { giveUp, IS_UNUSED, type Statement } from "./file-bodies.ts";
import { GUEST_TEXT, QUOTA } from "./file-quotas.ts";
import { type FileAddress, isAt, SHARED_SPACE, type StoredFile } from "./files.ts";
import { bodies, files, fileVersions, guestSpaces } from "./tables/files.ts";
import { homes } from "./tables/workspaces.ts";

export interface StoredChange extends FileAddress {
  /** Absent if there must be no such file yet. */
  from: Pick<StoredFile, "version" | "bytes" | "body"> | undefined;
  /** Absent to delete the file. */
  to: Omit<StoredFile, keyof FileAddress> | undefined;
}

export interface Writer {
  workspace: string;
  /** Whether the session chose that workspace. If not, it becomes the home of the person or group. */
  hasChosen: boolean;
  isGuest: boolean;
  /** How many bytes of bodies a space may hold once this writer has added one. */
  bodyBytes: number;
}

/**
 * D1 rolls a batch back only on an error, and SQLite can raise one only in a trigger. So a check inserts a
 * row with a null in it, and the column that the error names tells which check it was.
 */
const REFUSALS = ["stale", "full", "crowded"] as const;
export type Refusal = (typeof REFUSALS)[number];
const COLUMNS: Record<Refusal, string> = { stale: "space", full: "path", crowded: "bytes" };

function refuseIf(database: Database, refusal: Refusal, condition: SQL): Statement {
  const row = Object.keys(getTableColumns(files)).map((name) => (name === COLUMNS[refusal] ? "NULL" : "0"));
  return database.insert(files).select(sql`SELECT ${sql.raw(row.join())} WHERE ${condition}`);
}

function takeBody(database: Database, key: string): Statement[] {
  const isKept = sql`key = ${key} AND due_at IS NOT 0`;
  return [
    refuseIf(database, "stale", sql`NOT EXISTS (SELECT 1 FROM ${bodies} WHERE ${isKept})`),
    database.update(bodies).set({ dueAt: null }).where(isKept),
  ];
}

function change(database: Database, { from, to, space, workspace, path }: StoredChange): Statement[] {
  const address = { space, workspace, path };
  const isFile = isAt(files, address);
  const isVersion = isAt(fileVersions, address);
  const version = sql`(SELECT version FROM ${files} WHERE ${isFile})`;
  const checks = [
    refuseIf(database, "stale", sql`${version} IS NOT ${from?.version ?? null}`),
    ...(to?.body ? takeBody(database, to.body) : []),
  ];
  if (!from) return to ? [...checks, database.insert(files).values({ ...to, ...address })] : checks;

  const newest = database
    .select({ id: fileVersions.id })
    .from(fileVersions)
    .where(isVersion)
    .orderBy(desc(fileVersions.id))
    .limit(QUOTA.versionsOfFile);
  return [
    ...checks,
    database.insert(fileVersions).select(
      sql`SELECT NULL, space, workspace, path, bytes, ${Date.now()}, tainted, version, body, content
        FROM ${files} WHERE ${isFile}`,
    ),
    database.delete(fileVersions).where(and(isVersion, notInArray(fileVersions.id, newest))),
    to ? database.update(files).set(to).where(isFile) : database.delete(files).where(isFile),
  ];
}

/** Text and bodies each have their own room. What has just been replaced must fit too, so that it can be undone. */
function keepToQuota(database: Database, here: SQL, changes: StoredChange[], writer: Writer): Statement[] {
  function room(isBody: boolean, most: number): { isOver: SQL; isSurplus: SQL } {
    const ofKind = sql`FILTER (WHERE (body IS NOT NULL) = ${Number(isBody)})`;
    const replaced = changes.reduce(
      (sum, { from }) => sum + (from && (from.body !== null) === isBody ? from.bytes : 0),
      0,
    );
    return {
      isOver: sql`total(bytes) ${ofKind} + ${replaced} > ${most}`,
      isSurplus: sql`((body IS NOT NULL) = ${Number(isBody)} AND total(bytes) ${ofKind} OVER newer
        > ${most} - (SELECT total(bytes) ${ofKind} FROM ${files} WHERE ${here}))`,
    };
  }
  const rooms = [
    room(false, QUOTA.textBytes),
    ...(changes.some(({ to }) => to?.body) ? [room(true, writer.bodyBytes)] : []),
  ];
  const any = (test: "isOver" | "isSurplus"): SQL =>
    sql.join(
      rooms.map((one) => one[test]),
      sql` OR `,
    );
  const isOver = sql`(
    SELECT count(*) > ${QUOTA.files} OR count(skill) > ${QUOTA.skills} OR ${any("isOver")}
    FROM ${files} WHERE ${here}
  )`;
  const isSurplus = sql`id IN (
    SELECT id FROM (
      SELECT id, count(*) OVER newer > ${QUOTA.versions} OR ${any("isSurplus")} AS surplus
      FROM ${fileVersions} WHERE ${here} WINDOW newer AS (ORDER BY id DESC)
    ) WHERE surplus
  )`;
  return [refuseIf(database, "full", isOver), database.delete(fileVersions).where(isSurplus)];
}

/** Anyone can be a guest many times over, so a quota for each space is not enough. */
function keepToGuestQuota(database: Database, here: SQL, space: string, workspace: string): Statement[] {
  const textIn = (table: typeof files | typeof fileVersions): SQL =>
    sql`(SELECT total(iif(body IS NULL, bytes, 0) + ${GUEST_TEXT.rowBytes}) FROM ${table} WHERE ${here})`;
  const held = sql`${textIn(files)} + ${textIn(fileVersions)}`;
  const isSmall = sql`(SELECT held FROM ${guestSpaces} WHERE ${here}) <= ${GUEST_TEXT.smallSpace}`;
  const most = sql`iif(${isSmall}, ${GUEST_TEXT.bytes}, ${GUEST_TEXT.bytes / 2})`;
  return [
    database
      .insert(guestSpaces)
      .values({ space, workspace, held })
      .onConflictDoUpdate({
        target: [guestSpaces.space, guestSpaces.workspace],
        set: { held: sql`excluded.held` },
      }),
    refuseIf(database, "crowded", sql`(SELECT total(held) FROM ${guestSpaces}) > ${most}`),
  ];
}

function afterChanges(
  database: Database,
  space: string,
  changes: StoredChange[],
  writer: Writer,
): Statement[] {
  const { workspace, hasChosen, isGuest } = writer;
  const here = sql`space = ${space} AND workspace = ${workspace}`;
  const settle = database
    .insert(homes)
    .values({ space, workspace })
    .onConflictDoUpdate({
      target: homes.space,
      set: { workspace },
      setWhere: ne(homes.workspace, workspace),
    });
  return [
    ...keepToQuota(database, here, changes, writer),
    ...(isGuest && changes.some(({ to }) => to) ? keepToGuestQuota(database, here, space, workspace) : []),
    ...giveUp(database, sql`${eq(bodies.space, space)} AND ${IS_UNUSED}`),
    ...(hasChosen || space === SHARED_SPACE ? [] : [settle]),
  ];
}

/** Makes all the changes, or none and says why. */
export async function changeFiles(
  database: Database,
  changes: StoredChange[],
  writer: Writer,
): Promise<Refusal | undefined> {
  const [first, ...rest] = [
    ...changes.flatMap((one) => change(database, one)),
    ...[...Map.groupBy(changes, ({ space }) => space)].flatMap(([space, own]) =>
      afterChanges(database, space, own, writer),
    ),
  ];
  try {
    if (first) await database.batch([first, ...rest]);
    return undefined;
  } catch (error) {
    const column = /NOT NULL constraint failed: files\.(\w+)/.exec(String(driverError(error)))?.[1];
    const refusal = REFUSALS.find((name) => COLUMNS[name] === column);
    if (refusal) return refusal;
    throw error;
  }
}
