// Writes a migration for each schema that has changed: `npm run migrations -- <name>`.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const SCHEMAS = {
  "migrations/d1": "src/store/tables/*.ts",
  "migrations/session": "src/durable/session/schema.ts",
};

/**
 * A rowid table with a text key keeps a second copy of it in an index, and each write to that is billed as
 * one more row. Drizzle cannot declare WITHOUT ROWID, so it is added here for the tables that a turn writes.
 */
const WITHOUT_ROWID = /(CREATE TABLE `(?:seen|usage|totals|sessions|tasks)` \(\s+`\w+` text[^;]*\n\));/g;

/** Nor can it declare a full-text table. `secure-delete` takes a forgotten fact's words out of the index at once. */
const FACT_TERMS = [
  "CREATE VIRTUAL TABLE `fact_terms` USING fts5(terms, content=facts, content_rowid=id, tokenize='porter unicode61 remove_diacritics 2');",
  "INSERT INTO `fact_terms` (fact_terms, rank) VALUES ('secure-delete', 1);",
  "CREATE TRIGGER `fact_added` AFTER INSERT ON `facts` BEGIN INSERT INTO fact_terms (rowid, terms) VALUES (new.id, new.terms); END;",
  "CREATE TRIGGER `fact_removed` AFTER DELETE ON `facts` BEGIN INSERT INTO fact_terms (fact_terms, rowid, terms) VALUES ('delete', old.id, old.terms); DELETE FROM fact_vectors WHERE fact = old.id; END;",
];

function completed(sql: string): string {
  const needsTerms = sql.includes("CREATE TABLE `facts`") && !sql.includes("fact_terms");
  return [sql.replace(WITHOUT_ROWID, "$1 WITHOUT ROWID;"), ...(needsTerms ? FACT_TERMS : [])].join(
    "\n--> statement-breakpoint\n",
  );
}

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
    writeFileSync(path, completed(readFileSync(path, "utf8")));
  }
}
