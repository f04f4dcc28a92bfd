// Writes a migration for each schema that has changed: `npm run migrations -- <name>`.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SCHEMAS = {
  "migrations/d1": "src/store/schema.ts",
  "migrations/session": "src/durable/session/schema.ts",
};

/**
 * A rowid table with a text key keeps a second copy of it in an index, and each write to that is billed as
 * one more row. Drizzle cannot declare WITHOUT ROWID, so it is added here for the tables that a turn writes.
 */
const WITHOUT_ROWID = /(CREATE TABLE `(?:seen|usage|totals)` \([^;]*\n\));/g;

const name = process.argv[2] ?? "change";
for (const [out, schema] of Object.entries(SCHEMAS)) {
  const options = ["--dialect=sqlite", "--driver=durable-sqlite", `--schema=${schema}`, `--out=${out}`];
  execFileSync(
    process.execPath,
    ["node_modules/drizzle-kit/bin.cjs", "generate", ...options, `--name=${name}`],
    {
      stdio: "inherit",
    },
  );
  for (const file of readdirSync(out).filter((entry) => entry.endsWith(".sql"))) {
    const path = join(out, file);
    writeFileSync(path, readFileSync(path, "utf8").replace(WITHOUT_ROWID, "$1 WITHOUT ROWID;"));
  }
}
