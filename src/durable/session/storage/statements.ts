import { sql } from "drizzle-orm";
import { type DrizzleSqliteDODatabase, drizzle } from "drizzle-orm/durable-sqlite";

export const param = sql.placeholder;

let target: SqlStorage;

// Drizzle binds a statement to one object's storage, and building it costs more than running it. Queries are
// synchronous, so one set of statements can serve every session in the isolate: `sql` is all that they use.
const database = drizzle({
  get sql(): SqlStorage {
    return target;
  },
} as DurableObjectStorage);

/** A statement that is built on first use. Run what it returns at once, before any `await`. */
export function statement<Statement>(
  build: (database: DrizzleSqliteDODatabase) => Statement,
): (on: { sql: SqlStorage }) => Statement {
  let built: Statement | undefined;
  return (on) => {
    target = on.sql;
    built ??= build(database);
    return built;
  };
}
