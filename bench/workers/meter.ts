// Counts what Cloudflare bills, by wrapping the runtime's own methods. Local workerd runs the Worker and all
// its objects in one isolate, so one set of counters sees everything.
import type { Counts, Row } from "../orders.ts";

export const counts: Counts = {
  objectCalls: 0,
  objectRows: 0,
  objectRowsRead: 0,
  d1Rows: 0,
  d1RowsRead: 0,
  d1Trips: 0,
  fetches: 0,
};

// biome-ignore lint/suspicious/noExplicitAny: it stands for methods of every signature
type Around = (this: any, call: () => any, ...args: any[]) => unknown;

const wrapped = new Set<object>();

/** Wraps methods of `owner`, once. */
function wrap(owner: object, arounds: Record<string, Around>): void {
  if (wrapped.has(owner)) return;
  wrapped.add(owner);
  for (const [name, around] of Object.entries(arounds)) {
    const original = Reflect.get(owner, name);
    Reflect.set(owner, name, function (this: unknown, ...args: unknown[]) {
      return around.call(this, () => original.apply(this, args), ...args);
    });
  }
}

function uncountable(): never {
  throw new Error("The meter cannot see the rows that this call writes. Teach it in bench/workers/meter.ts.");
}

function oneRow(call: () => unknown): unknown {
  counts.objectRows++;
  return call();
}

function rowPerKey(call: () => unknown, keys: string | object): unknown {
  counts.objectRows += typeof keys === "string" ? 1 : Object.keys(keys).length;
  return call();
}

export function meterStorage(storage: DurableObjectStorage): void {
  wrap(Object.getPrototypeOf(storage.sql), {
    exec(call: () => SqlStorageCursor<Row>) {
      const cursor = call();
      // By then the caller has drained it.
      queueMicrotask(() => {
        counts.objectRows += cursor.rowsWritten;
        counts.objectRowsRead += cursor.rowsRead;
      });
      return cursor;
    },
  });
  wrap(Object.getPrototypeOf(storage.kv), { put: rowPerKey, delete: rowPerKey });
  wrap(Object.getPrototypeOf(storage), {
    put: rowPerKey,
    delete: rowPerKey,
    setAlarm: oneRow,
    deleteAlarm: oneRow,
    transaction: uncountable,
  });
}

async function trip(call: () => Promise<D1Result | D1Result[]>): Promise<unknown> {
  counts.d1Trips++;
  const result = await call();
  for (const { meta } of [result].flat()) {
    counts.d1Rows += meta.rows_written;
    counts.d1RowsRead += meta.rows_read;
  }
  return result;
}

/** `raw` and `first` return no count of rows, so they go through `all`. */
function withoutMeta(pick: (rows: Row[], argument?: string) => unknown): Around {
  return async function (this: D1PreparedStatement, _call, argument) {
    return pick((await this.all<Row>()).results, argument);
  };
}

/** Each of these is billed as a request to an object. */
export function meterCalls(prototype: object, methods: string[]): void {
  const counted: Around = (call) => {
    counts.objectCalls++;
    return call();
  };
  wrap(prototype, Object.fromEntries(methods.map((name) => [name, counted])));
}

export function meterD1(database: D1Database): void {
  wrap(Object.getPrototypeOf(database), { batch: trip, exec: uncountable, withSession: uncountable });
  wrap(Object.getPrototypeOf(database.prepare("")), {
    run: trip,
    all: trip,
    raw: withoutMeta((rows) => rows.map(Object.values)),
    first: withoutMeta(([row], column) => (column ? row?.[column] : row) ?? null),
  });
}

wrap(globalThis, {
  fetch(call) {
    counts.fetches++;
    return call();
  },
});
