import { and, desc, eq, gt, inArray, lt } from "drizzle-orm";
import { DAY } from "../core/time.ts";
import type { Database } from "./database.ts";
import { audit } from "./tables/audit.ts";

export const AUDIT_DAYS = 90;
const DELETED_AT_ONCE = 500;

export type AuditRow = typeof audit.$inferSelect;

export async function addAudit(
  database: Database,
  row: Omit<typeof audit.$inferInsert, "id">,
): Promise<void> {
  await database.insert(audit).values(row);
}

/** The newest first. */
export function readAudit(
  database: Database,
  { before, event, subject, limit }: { before?: number; event?: string; subject?: string; limit: number },
): Promise<AuditRow[]> {
  const filters = [
    before === undefined ? undefined : lt(audit.id, before),
    event === undefined ? undefined : eq(audit.event, event),
    subject === undefined ? undefined : eq(audit.subject, subject),
  ];
  return database
    .select()
    .from(audit)
    .where(and(...filters))
    .orderBy(desc(audit.id))
    .limit(limit);
}

/** The oldest first. */
export function auditAfter(database: Database, id: number, limit: number): Promise<AuditRow[]> {
  return database.select().from(audit).where(gt(audit.id, id)).orderBy(audit.id).limit(limit);
}

/** Deletes a slice of the entries that are past their time. It reads that slice alone, however long the log. */
export async function deleteOldAudit(database: Database): Promise<void> {
  const oldest = database.select({ id: audit.id }).from(audit).orderBy(audit.id).limit(DELETED_AT_ONCE);
  await database
    .delete(audit)
    .where(and(inArray(audit.id, oldest), lt(audit.at, Date.now() - AUDIT_DAYS * DAY)));
}
