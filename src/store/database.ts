import { type DrizzleD1Database, drizzle } from "drizzle-orm/d1";

export type Database = DrizzleD1Database & { $client: D1Database };

const opened = new WeakMap<D1Database, Database>();

/** Each query function in this folder makes one round trip, which is what the Free plan counts. */
export function openDatabase(binding: D1Database): Database {
  const database = opened.get(binding) ?? drizzle(binding);
  opened.set(binding, database);
  return database;
}

/** Builds a statement once per isolate. Drizzle takes longer to build a query than SQLite takes to run it. */
export function prepared<Statement>(
  build: (database: Database) => Statement,
): (database: Database) => Statement {
  const built = new WeakMap<Database, Statement>();
  return (database) => {
    const statement = built.get(database) ?? build(database);
    built.set(database, statement);
    return statement;
  };
}

/** The driver's own error. Drizzle's wrapper quotes the query's parameters, which hold people's text. */
export function driverError(error: unknown): unknown {
  return error instanceof Error && "params" in error && error.cause ? error.cause : error;
}

export function throwDriverError(error: unknown): never {
  throw driverError(error);
}
