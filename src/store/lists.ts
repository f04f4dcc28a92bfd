import { type SQL, sql } from "drizzle-orm";

/** For `IN`. It takes one of a statement's 100 parameters, however long it is. */
export function listOf(values: (string | number)[]): SQL {
  return sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`;
}
