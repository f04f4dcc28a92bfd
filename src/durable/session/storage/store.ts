import { getTableName, sql, type Table } from "drizzle-orm";
import type { Chat } from "nahida-sdk";
import sessionMigrations from "../../../../migrations/session/migrations.js";
import { statementsOf } from "../../../store/migrations.ts";
import { state } from "../schema.ts";
import { initialState, type State } from "./state.ts";
import { param, statement } from "./statements.ts";

const MIGRATIONS = statementsOf(sessionMigrations);
export const SESSION_VERSION = MIGRATIONS.length;

/** Most sessions never use these, and making a table is billed and slow. Each is made on first use. */
const OPTIONAL_TABLE = /`(?:__new_)?(asides|feed|operations|jobs|tasks|blobs|pieces)`/;

function optionalTableOf(change: string): string | undefined {
  return OPTIONAL_TABLE.exec(change)?.[1];
}

const selectState = statement((database) => database.select({ json: state.json }).from(state).prepare());
const upsertState = statement((database) =>
  database
    .insert(state)
    .values({ id: 1, json: param("json") })
    .onConflictDoUpdate({ target: state.id, set: { json: sql`excluded.json` } })
    .prepare(),
);

export interface Copy<Value> {
  get(): Value;
  forget(): void;
}

/** A session's tables, and its state row in memory. */
export class Store {
  readonly sql: SqlStorage;
  /** Change it inside `commit`. */
  state: State;
  /** Hears of each commit, a nested one too. */
  afterCommit: (() => void) | undefined;
  readonly #storage: DurableObjectStorage;
  readonly #copies: { forget(): void }[] = [];
  #saved: string;

  /** `undefined` if the session has no tables. Opening one that is up to date writes nothing. */
  static open(storage: DurableObjectStorage): Store | undefined {
    const exists = storage.sql.exec("SELECT 1 FROM sqlite_master WHERE name = 'state'").toArray().length > 0;
    const json = exists ? selectState(storage).get()?.json : undefined;
    return json === undefined ? undefined : new Store(storage, json);
  }

  static create(storage: DurableObjectStorage, chat: Chat, given: Partial<State> = {}): Store {
    return new Store(storage, JSON.stringify({ ...initialState(chat, 0), ...given }));
  }

  private constructor(storage: DurableObjectStorage, json: string) {
    this.#storage = storage;
    this.sql = storage.sql;
    this.#saved = json;
    this.state = JSON.parse(json);
    if (this.state.version >= MIGRATIONS.length) return;
    this.commit(() => {
      for (const change of MIGRATIONS.slice(this.state.version).flat()) {
        const table = optionalTableOf(change);
        if (!table || this.state.optionalTables.includes(table)) this.sql.exec(change);
      }
      this.state.version = MIGRATIONS.length;
    });
  }

  /** Makes the changes of `work`, to the tables and to the state, all or none. */
  commit<Result>(work: () => Result): Result {
    const before = this.#saved;
    try {
      return this.#storage.transactionSync(() => {
        const result = work();
        const json = JSON.stringify(this.state);
        if (json !== this.#saved) upsertState(this).run({ json });
        this.#saved = json;
        return result;
      });
    } catch (error) {
      this.#saved = before;
      this.state = JSON.parse(before);
      for (const copy of this.#copies) copy.forget();
      throw error;
    } finally {
      this.afterCommit?.();
    }
  }

  /** Keeps what `read` returns in memory, until it is forgotten or a transaction is rolled back. */
  copy<Value>(read: () => Value): Copy<Value> {
    let kept: { value: Value } | undefined;
    const copy = {
      get(): Value {
        kept ??= { value: read() };
        return kept.value;
      },
      forget(): void {
        kept = undefined;
      },
    };
    this.#copies.push(copy);
    return copy;
  }

  has(optional: Table): boolean {
    return this.state.optionalTables.includes(getTableName(optional));
  }

  /** Makes an optional table if it is missing, by its part of every migration. Inside a commit. */
  need(optional: Table): void {
    if (this.has(optional)) return;
    const name = getTableName(optional);
    for (const change of MIGRATIONS.flat()) if (optionalTableOf(change) === name) this.sql.exec(change);
    this.state.optionalTables.push(name);
  }

  /** Deleting rows is billed by the row, and could use up a day's quota. Dropping their table is not. */
  empty(table: Table): void {
    const name = getTableName(table);
    const definitions = this.sql
      .exec<{ sql: string }>("SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL", name)
      .toArray();
    this.sql.exec(`DROP TABLE IF EXISTS \`${name}\``);
    for (const definition of definitions) this.sql.exec(definition.sql);
  }
}
