import d1Migrations from "../../migrations/d1/migrations.js";

/** The `migrations.js` that drizzle-kit writes. */
interface MigrationBundle {
  migrations: Record<string, string>;
}

/** Each migration's statements, oldest first. A database's version is how many it has applied. */
export function statementsOf(bundle: MigrationBundle): string[][] {
  return Object.values(bundle.migrations).map((sql) => sql.split("--> statement-breakpoint"));
}

export const MIGRATIONS = statementsOf(d1Migrations);
export const D1_VERSION = MIGRATIONS.length;

/** The tables that the migrations leave. */
export function d1Tables(): string[] {
  const tables = new Set<string>();
  const changes = /(CREATE|DROP|ALTER) (?:VIRTUAL )?TABLE `(\w+)`(?: RENAME TO `(\w+)`)?/g;
  for (const [, verb, name = "", renamed] of MIGRATIONS.flat().join().matchAll(changes)) {
    if (verb === "DROP" || renamed) tables.delete(name);
    if (verb === "CREATE" || renamed) tables.add(renamed ?? name);
  }
  return [...tables];
}

/** Applies what is missing. Each migration is one batch, so it is applied whole or not at all. */
export async function migrateD1(binding: D1Database): Promise<void> {
  const [, applied] = await binding.batch<{ version: number }>([
    binding.prepare("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)"),
    binding.prepare("SELECT count(*) AS version FROM migrations"),
  ]);
  for (const [index, statements] of MIGRATIONS.entries()) {
    if (index < (applied?.results[0]?.version ?? 0)) continue;
    await binding.batch([
      binding.prepare("INSERT INTO migrations VALUES (?)").bind(index + 1),
      ...statements.map((statement) => binding.prepare(statement)),
    ]);
  }
}
