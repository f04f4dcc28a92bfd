import { InputError } from "nahida-sdk";

// Copies any SQLite database out and in, a slice at a time. It asks the database what tables there are.

const SLICE_BYTES = 1_000_000;
/** What a row counts for besides its values, which bounds the rows of a slice. */
const ROW_BYTES = 200;
/** Each takes two queries, of the 50 that an invocation has. */
const TABLES_AT_ONCE = 20;
const MAX_PARAMETERS = 100;
/** SQLite's, the platform's, and the list of applied migrations. */
const NOT_DATA = /^(sqlite_|_cf_|__|migrations$)/;

export interface Statement {
  text: string;
  values: unknown[];
}

/** D1 or an object's SQLite. */
export interface Sqlite {
  rows(text: string, ...values: unknown[]): Promise<unknown[][]>;
  /** All or none. */
  run(statements: Statement[]): Promise<void>;
}

type Cell = string | number | null | { base64: string };

export interface Dump {
  schema: string[];
  /** The counters of AUTOINCREMENT, which keep the id of a deleted row from being given out again. */
  sequences: Record<string, number>;
  tables: { name: string; columns: string[]; rows: Cell[][] }[];
}

interface Table {
  name: string;
  columns: string[];
  /** The columns that order its rows. */
  key: string[];
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function d1Sqlite(binding: D1Database): Sqlite {
  return {
    rows: (text, ...values) =>
      binding
        .prepare(text)
        .bind(...values)
        .raw(),
    async run(statements) {
      await binding.batch(statements.map(({ text, values }) => binding.prepare(text).bind(...values)));
    },
  };
}

/** It waits for no I/O, so nothing else runs in the object while a slice is read. */
export function objectSqlite(storage: DurableObjectStorage): Sqlite {
  return {
    rows: async (text, ...values) => [...storage.sql.exec(text, ...values).raw()],
    async run(statements) {
      storage.transactionSync(() => {
        for (const { text, values } of statements) storage.sql.exec(text, ...values);
      });
    },
  };
}

/** By name, without the tables in which a virtual one keeps its index. */
export async function listTables(sqlite: Sqlite): Promise<{ name: string; hasRowid: boolean }[]> {
  return (await sqlite.rows("PRAGMA main.table_list"))
    .filter(([, name, type]) => (type === "table" || type === "virtual") && !NOT_DATA.test(String(name)))
    .map(([, name, , , isWithoutRowid]) => ({ name: String(name), hasRowid: !isWithoutRowid }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function describe(sqlite: Sqlite): Promise<Omit<Dump, "tables"> & { tables: Table[] }> {
  const listed = await listTables(sqlite);
  const names = JSON.stringify(listed.map(({ name }) => name));
  const definitions = await sqlite.rows(
    `SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL AND tbl_name IN (SELECT value FROM json_each(?))
     ORDER BY type != 'table', name`,
    names,
  );
  const columns = await sqlite.rows(
    `SELECT value, name, info.type, pk FROM json_each(?), pragma_table_info(value) AS info ORDER BY pk, cid`,
    names,
  );
  // A full-text index of another table's content is filled by that table's triggers.
  const derived = definitions.filter(([, sql]) => /^CREATE VIRTUAL .*\bcontent *=/s.test(String(sql)));
  const tables = listed
    .filter(({ name }) => !derived.some(([index]) => index === name))
    .map(({ name, hasRowid }) => {
      const own = columns.filter(([table]) => table === name);
      const primary = own.filter(([, , , pk]) => pk);
      const isKeyed = !hasRowid || (primary.length === 1 && /^integer$/i.test(String(primary[0]?.[2])));
      const key = isKeyed ? primary.map(([, column]) => String(column)) : ["rowid"];
      return { name, key, columns: [...new Set([...key, ...own.map(([, column]) => String(column))])] };
    });
  const schema = definitions.map(([, sql]) => String(sql));
  const counters = schema.some((sql) => /\bAUTOINCREMENT\b/i.test(sql))
    ? await sqlite.rows("SELECT name, seq FROM sqlite_sequence ORDER BY name")
    : [];
  return { schema, sequences: Object.fromEntries(counters), tables };
}

function toCell(value: unknown): Cell {
  if (typeof value === "string" || typeof value === "number") return value;
  // D1 gives a blob as a list of numbers.
  if (value instanceof ArrayBuffer) return { base64: new Uint8Array(value).toBase64() };
  return Array.isArray(value) ? { base64: Uint8Array.from(value).toBase64() } : null;
}

function fromCell(cell: Cell): unknown {
  return cell !== null && typeof cell === "object" ? Uint8Array.fromBase64(cell.base64).buffer : cell;
}

/** The rows after a key, up to the first that is past `room` bytes. They are measured before any is fetched. */
async function readRows(
  sqlite: Sqlite,
  { name, columns, key }: Table,
  after: Cell[],
  room: number,
): Promise<{ rows: Cell[][]; bytes: number }> {
  const order = key.map(quoted).join();
  const where = after.length > 0 ? `WHERE (${order}) > (${key.map(() => "?").join()})` : "";
  const size = [ROW_BYTES, ...columns.map((one) => `coalesce(octet_length(${quoted(one)}), 0)`)].join("+");
  const values = after.map(fromCell);
  const [[count = -1] = []] = await sqlite.rows(
    `SELECT place FROM (
       SELECT row_number() OVER so_far AS place, sum(${size}) OVER so_far AS bytes FROM ${quoted(name)} ${where}
       WINDOW so_far AS (ORDER BY ${order} ROWS UNBOUNDED PRECEDING)
     ) WHERE bytes >= ? LIMIT 1`,
    ...values,
    room,
  );
  const found = await sqlite.rows(
    `SELECT ${size}, ${columns.map(quoted).join()} FROM ${quoted(name)} ${where} ORDER BY ${order} LIMIT ?`,
    ...values,
    count,
  );
  const bytes = found.reduce((sum, [rowBytes]) => sum + Number(rowBytes), 0);
  // A row that has shrunk since it was measured must not make the table seem to have ended.
  return { rows: found.map((row) => row.slice(1).map(toCell)), bytes: count === -1 ? bytes : room };
}

function positionOf(cursor: string): [table: string, ...after: Cell[]] {
  try {
    const [table, ...after] = JSON.parse(cursor);
    return [String(table), ...after];
  } catch {
    throw new InputError("The cursor is not one that a slice gave.");
  }
}

/** `bulky` tables come last, so that the small ones, which depend on each other, are read at one moment. */
export async function readDump(
  sqlite: Sqlite,
  cursor: string | undefined,
  bulky: string[] = [],
): Promise<{ dump: Dump; next: string | null }> {
  const { tables, ...definition } = await describe(sqlite);
  tables.sort((a, b) => bulky.indexOf(a.name) - bulky.indexOf(b.name));
  const [from, ...after] = cursor === undefined ? [] : positionOf(cursor);
  const start = Math.max(
    0,
    tables.findIndex(({ name }) => name === from),
  );
  const dump: Dump = { ...definition, tables: [] };
  let room = SLICE_BYTES;
  for (const [index, table] of tables.slice(start).entries()) {
    const { name, columns, key } = table;
    if (index === TABLES_AT_ONCE) return { dump, next: JSON.stringify([name]) };
    const { rows, bytes } = await readRows(sqlite, table, name === from ? after : [], room);
    const last = rows.at(-1);
    if (!last) continue;
    dump.tables.push({ name, columns, rows });
    room -= bytes;
    if (room <= 0) return { dump, next: JSON.stringify([name, ...last.slice(0, key.length)]) };
  }
  return { dump, next: null };
}

function insertsOf({ name, columns, rows }: Dump["tables"][number]): Statement[] {
  const perStatement = Math.floor(MAX_PARAMETERS / columns.length);
  const row = `(${columns.map(() => "?").join()})`;
  return Array.from({ length: Math.ceil(rows.length / perStatement) }, (_, at) => {
    const some = rows.slice(at * perStatement, (at + 1) * perStatement);
    return {
      text: `INSERT INTO ${quoted(name)} (${columns.map(quoted).join()}) VALUES ${some.map(() => row).join()}
        ON CONFLICT DO NOTHING`,
      values: some.flat().map(fromCell),
    };
  });
}

/** Makes the tables that are missing. A row that is there already is not written, or billed, again. */
export function loadDump(sqlite: Sqlite, { schema, sequences, tables }: Dump): Promise<void> {
  return sqlite.run([
    ...schema.map((text) => ({
      text: text.replace(/\b(TABLE|INDEX|TRIGGER) /, "$&IF NOT EXISTS "),
      values: [],
    })),
    ...Object.entries(sequences).flatMap((values) =>
      [
        "INSERT INTO sqlite_sequence SELECT ?1, CAST(?2 AS INTEGER) WHERE ?1 NOT IN (SELECT name FROM sqlite_sequence)",
        "UPDATE sqlite_sequence SET seq = CAST(?2 AS INTEGER) WHERE name = ?1 AND seq < ?2",
      ].map((text) => ({ text, values })),
    ),
    ...tables.flatMap(insertsOf),
  ]);
}
