import type { Finding } from "nahida-sdk";
import { HOUR } from "../../core/time.ts";
import type { Env } from "../../durable/env.ts";
import { openDatabase } from "../../store/database.ts";
import { readHealth, readSchema } from "../../store/health.ts";
import { D1_VERSION, d1Tables } from "../../store/migrations.ts";
import { error, failed, ok, warning } from "./findings.ts";

const BINDINGS = ["DB", "SESSIONS", "GATEWAYS"] as const;
const RESTORE = "Restore a backup into a new database.";

export function checkBindings(env: Env): Finding[] {
  return BINDINGS.filter((name) => !env[name]).map((name) =>
    error("binding_missing", `The binding ${name} is missing.`, "Put it back in wrangler.toml, and deploy."),
  );
}

async function checkBucket({ BLOBS }: Env, usesBucket: boolean): Promise<Finding[]> {
  if (!BLOBS) {
    const message = "Some files are in an R2 bucket that the bot no longer has.";
    return usesBucket ? [error("bucket_missing", message, "Bind it as BLOBS in wrangler.toml again.")] : [];
  }
  return BLOBS.head("doctor").then(
    () => [ok("bucket", "R2 answers.")],
    (thrown: unknown) => [failed("bucket_failing", thrown, "Check that R2 is enabled.", "R2 has failed: ")],
  );
}

export async function checkStorage(env: Env): Promise<Finding[]> {
  const database = openDatabase(env.DB);
  const { version, tables } = await readSchema(database);
  const missing = d1Tables().filter((name) => !tables.includes(name));
  const isNewer = version > D1_VERSION;
  const ahead = `D1 has had ${version} migrations, and this release knows ${D1_VERSION}.`;
  if (isNewer && missing.length > 0) return [error("schema_newer", ahead, "Go back to the newer release.")];
  if (missing.length > 0)
    return [error("tables_missing", `D1 lacks the tables ${missing.join(", ")}.`, RESTORE)];

  const { overdue, undelivered, usesBucket } = await readHealth(database, Date.now() - HOUR);
  const schema = isNewer
    ? warning(
        "schema_newer",
        ahead,
        "Go back to the newer release, unless its changelog allows this rollback.",
      )
    : ok("database", "D1 is up to date.");
  const findings = [schema, ...(await checkBucket(env, usesBucket))];
  if (overdue > 0) {
    const message = `Sessions whose work is over an hour late: ${overdue}. The cron trigger should wake them.`;
    findings.push(warning("cron_silent", message, "Check `crons` under [triggers] in wrangler.toml."));
  }
  if (undelivered > 0) {
    const fix = "Retry or discard them on the console's page of sessions.";
    findings.push(warning("undelivered", `Replies that were not delivered: ${undelivered}.`, fix));
  }
  return findings;
}
