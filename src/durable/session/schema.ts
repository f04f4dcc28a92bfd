import { blob, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Entry } from "../../agent/entries.ts";
import type { Operation } from "./run/operations.ts";
import type { OutboxItem } from "./sending/outbox.ts";
import type { Aside } from "./storage/asides.ts";
import type { InboxItem } from "./storage/inbox.ts";
import type { NewItem } from "./web/items.ts";
import type { StoredJob } from "./work/jobs.ts";
import type { Task } from "./work/tasks.ts";

// Times are milliseconds since the epoch. No table that a turn writes has an index: each would be billed.

/** One row of JSON. Writing it costs the same however much of it has changed. */
export const state = sqliteTable("state", {
  id: integer().primaryKey(),
  json: text().notNull(),
});

/** The keys of recent deliveries. */
export const seen = sqliteTable("seen", {
  key: text().primaryKey(),
  at: integer().notNull(),
});

/** What has been accepted and not yet taken up. */
export const inbox = sqliteTable("inbox", {
  seq: integer().primaryKey(),
  lane: text({ enum: ["queue", "now"] }).notNull(),
  /** Items are served by place, then as they came. It is the message's number, where the channel gives one. */
  place: integer().notNull(),
  /** Later than its arrival while more of an album may come. */
  readyAt: integer("ready_at").notNull(),
  /** How often a command has been started. */
  attempts: integer().notNull().default(0),
  item: text({ mode: "json" }).$type<InboxItem>().notNull(),
});

/** A ring of messages that were not for the bot. A new one overwrites the oldest, which bills one row. */
export const asides = sqliteTable("asides", {
  slot: integer().primaryKey(),
  aside: text({ mode: "json" }).$type<Aside>().notNull(),
});

export const history = sqliteTable("history", {
  seq: integer().primaryKey(),
  conversation: integer().notNull(),
  run: text().notNull(),
  at: integer().notNull(),
  entry: text({ mode: "json" }).$type<Entry>().notNull(),
});

/** What is still to be sent and, with a `failure`, what never could be. */
export const outbox = sqliteTable("outbox", {
  seq: integer().primaryKey(),
  at: integer().notNull(),
  dueAt: integer("due_at").notNull(),
  attempts: integer().notNull().default(0),
  failure: text(),
  item: text({ mode: "json" }).$type<OutboxItem>().notNull(),
});

/** What a web chat shows. */
export const feed = sqliteTable("feed", {
  id: integer().primaryKey(),
  at: integer().notNull(),
  item: text({ mode: "json" }).$type<NewItem>().notNull(),
});

export const operations = sqliteTable("operations", {
  code: text().primaryKey(),
  expiresAt: integer("expires_at").notNull(),
  operation: text({ mode: "json" }).$type<Operation>().notNull(),
});

/** `due_at` is null while a job is paused, or has no further run. */
export const jobs = sqliteTable("jobs", {
  id: integer().primaryKey(),
  dueAt: integer("due_at"),
  job: text({ mode: "json" }).$type<StoredJob>().notNull(),
});

/** Its child sessions. `due_at` is when to call on one, and null once that one has reported. */
export const tasks = sqliteTable("tasks", {
  number: integer().primaryKey(),
  dueAt: integer("due_at"),
  task: text({ mode: "json" }).$type<Task>().notNull(),
});

/** The large bodies that the session keeps, oldest first. */
export const blobs = sqliteTable("blobs", {
  seq: integer().primaryKey(),
  key: text().notNull().unique(),
  name: text().notNull(),
  bytes: integer().notNull(),
  at: integer().notNull(),
});

/** Their content in pieces that fit a row, for a bot that has no R2 bucket. */
export const pieces = sqliteTable(
  "pieces",
  {
    key: text().notNull(),
    piece: integer().notNull(),
    body: blob({ mode: "buffer" }).$type<Uint8Array>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.key, table.piece] })],
);
