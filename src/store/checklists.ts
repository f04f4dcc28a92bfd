import { sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { files } from "./tables/files.ts";
import { workspaces } from "./tables/workspaces.ts";

export const CHECKLIST = "HEARTBEAT.md";

export interface Checklist {
  /** The workspace's id, as `Standing.workspace` has it. */
  workspace: string;
  space: string;
  content: string;
  /** Empty once that person has been erased. */
  writtenBy: string;
  tainted: boolean;
}

/** Every `HEARTBEAT.md` outside deleted workspaces. It reads no other file's row. */
export function listChecklists(database: Database): Promise<Checklist[]> {
  const { workspace, space, content, writtenBy, tainted } = files;
  // The path is spelt out, as it is in the partial index.
  return database
    .select({ workspace, space, content, writtenBy, tainted })
    .from(files)
    .where(sql`path = 'HEARTBEAT.md'
      AND NOT EXISTS (SELECT 1 FROM ${workspaces} WHERE id = workspace AND deleted_at IS NOT NULL)`);
}
