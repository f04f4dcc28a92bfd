import { d1Sqlite, listTables, quoted, type Statement } from "./dumps.ts";
import { MIGRATIONS } from "./migrations.ts";

// What a restore does to D1 before and after it loads the rows.

/** What deploying and setting up fill, with nobody served yet. */
const FILLED_BY_SETUP = ["address", "audit", "codes", "requests", "settings", "tool_lists"];

function plain(text: string): Statement {
  return { text, values: [] };
}

/** The tables that hold something which a restore must not destroy, and the newest version of the settings. */
export async function readHoldings(binding: D1Database): Promise<{ filled: string[]; settings: number }> {
  const sqlite = d1Sqlite(binding);
  const names = (await listTables(sqlite))
    .map(({ name }) => name)
    .filter((name) => !FILLED_BY_SETUP.includes(name));
  const checks = names.map((name) => `EXISTS (SELECT 1 FROM ${quoted(name)})`);
  const [[settings, ...answers] = []] = await sqlite.rows(
    `SELECT max(version), ${checks.join()} FROM settings`,
  );
  return { filled: names.filter((_, at) => answers[at]), settings: Number(settings) };
}

/** Leaves the empty tables of an earlier or the present schema, and no migration listed as applied. */
export async function clearDatabase(binding: D1Database, schema: number): Promise<void> {
  const sqlite = d1Sqlite(binding);
  const drops = (await listTables(sqlite)).map(({ name }) => `DROP TABLE ${quoted(name)}`);
  await sqlite.run(["DELETE FROM migrations", ...drops, ...MIGRATIONS.slice(0, schema).flat()].map(plain));
}

/** Isolates know the settings by their version, so the restored ones get a number that the bot has never had. */
export async function openDatabaseAt(
  binding: D1Database,
  schema: number,
  formerSettings: number,
): Promise<void> {
  await d1Sqlite(binding).run([
    {
      text: `INSERT INTO settings (version, sealed, saved_at) SELECT ?1 + 1, sealed, ?2 FROM settings
        WHERE version = (SELECT max(version) FROM settings) AND version <= ?1`,
      values: [formerSettings, Date.now()],
    },
    ...Array.from({ length: schema }, (_, at) =>
      plain(`INSERT OR IGNORE INTO migrations VALUES (${at + 1})`),
    ),
  ]);
}
