import { type Runtime, WORKER_NAME } from "../../src/cli/runtime.ts";

type Rows = Record<string, unknown>[];

/** Not the bot's, or an index's own, or what a restore rightly changes. */
const LEFT_OUT = /^(_|sqlite_stat|fact_terms|address$|audit$)/;

async function tablesIn(query: (text: string) => Promise<Rows>): Promise<Record<string, unknown>> {
  const contents: Record<string, unknown> = {};
  for (const { name, tbl_name, type, sql } of await query("SELECT * FROM sqlite_master")) {
    if (LEFT_OUT.test(String(tbl_name))) continue;
    contents[String(name)] = { sql, rows: type === "table" ? await rowsOf(query, String(name)) : undefined };
  }
  return contents;
}

/** As SQL literals, which tell a blob from a text and 1 from 1.0. */
async function rowsOf(query: (text: string) => Promise<Rows>, table: string): Promise<string[]> {
  const columns = await query(`PRAGMA table_info("${table}")`);
  const values = columns.map(({ name }) => `quote("${name}") AS "${name}"`);
  return (await query(`SELECT ${values.join()} FROM "${table}"`)).map((row) => JSON.stringify(row)).sort();
}

/** What D1 holds, read past the bot's own code. */
export async function databaseContents({ miniflare }: Runtime): Promise<Record<string, unknown>> {
  const database = await miniflare.getD1Database("DB");
  return tablesIn(async (text) => (await database.prepare(text).all()).results);
}

export async function sessionContents(
  { miniflare }: Runtime,
  name: string,
): Promise<Record<string, unknown>> {
  const storage = await miniflare.unsafeGetDurableObjectStorage(WORKER_NAME, "SessionDurableObject", {
    name,
  });
  return tablesIn((text) => storage.exec(text));
}
