import { getTableColumns, type SQL, sql, type Table } from "drizzle-orm";

/** For `IN`. It takes one of a statement's 100 parameters, however long it is. */
export function listOf(values: (string | number)[]): SQL {
  return sql`(SELECT value FROM json_each(${JSON.stringify(values)}))`;
}

/** For an upsert of many rows in one statement. The parameter `rows` is their JSON, and a missing field is null. */
export function rowsFor(table: Table): SQL {
  const fields = Object.keys(getTableColumns(table)).map((name) => `value ->> '${name}'`);
  // Without a WHERE, SQLite would take the ON of ON CONFLICT for a join's.
  return sql`SELECT ${sql.raw(fields.join(", "))} FROM json_each(${sql.placeholder("rows")}) WHERE true`;
}
