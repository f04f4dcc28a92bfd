import { and, eq, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { files } from "./schema.ts";

/** The space of the files that every chat can read. */
export const SHARED_SPACE = "shared";

export interface FileAddress {
  space: string;
  path: string;
}

export async function readFile(
  database: Database,
  { space, path }: FileAddress,
): Promise<{ content: string; tainted: boolean } | undefined> {
  return database
    .select({ content: files.content, tainted: files.tainted })
    .from(files)
    .where(and(eq(files.space, space), eq(files.path, path)))
    .get();
}

/** Creates or replaces a file. False, with nothing changed, if its space would go over the quota. */
export async function writeFile(
  database: Database,
  file: FileAddress & { content: string; bytes: number; writtenBy: string; tainted: boolean },
  quota: { files: number; bytes: number },
): Promise<boolean> {
  const { space, path, bytes, writtenBy, tainted, content } = file;
  const written = await database
    .insert(files)
    .select(
      sql`SELECT ${space}, ${path}, ${bytes}, ${writtenBy}, ${Date.now()}, ${Number(tainted)}, ${content}
        WHERE (
          SELECT count(*) < ${quota.files} AND total(bytes) + ${bytes} <= ${quota.bytes}
          FROM ${files} WHERE space = ${space} AND path != ${path}
        )`,
    )
    .onConflictDoUpdate({
      target: [files.space, files.path],
      set: { bytes, writtenBy, tainted, writtenAt: sql`excluded.written_at`, content: sql`excluded.content` },
    })
    .returning({ path: files.path });
  return written.length > 0;
}
