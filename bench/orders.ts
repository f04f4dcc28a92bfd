// What the bench and its metered Workers say to each other.

export interface Counts {
  /** Rows written by Durable Objects. */
  objectCalls: number;
  objectRows: number;
  objectRowsRead: number;
  /** Rows written to D1. */
  d1Rows: number;
  d1RowsRead: number;
  d1Trips: number;
  fetches: number;
}

export type Row = Record<string, string | number | null>;

export type Order =
  | { do: "count" }
  /** Runs on D1 if no session is named. */
  | { do: "query"; sql: string; params: (string | number)[]; session?: string }
  | { do: "alarm" | "ring"; session: string }
  | { do: "evict"; session: string };
