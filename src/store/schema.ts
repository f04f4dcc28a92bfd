import { sql } from "drizzle-orm";
import { index, integer, primaryKey, real, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";
import type { Fact, Person, Role, Trigger } from "nahida-sdk";

// Times are milliseconds since the epoch. Every index costs one more billed row for each write.

/** Each row is the whole layer of saved settings, encrypted. The highest version is in force. */
export const settings = sqliteTable("settings", {
  version: integer().primaryKey(),
  sealed: text().notNull(),
  savedAt: integer("saved_at").notNull(),
});

export const people = sqliteTable(
  "people",
  {
    identity: text().primaryKey(),
    name: text().notNull(),
    role: text().$type<Person["role"]>().notNull(),
    addedAt: integer("added_at").notNull(),
  },
  (table) => [index("people_role").on(table.role)],
);

/** What waits for an owner. A call's own record stays in its session; this row says which session. */
export const requests = sqliteTable("requests", {
  code: text().primaryKey(),
  kind: text({ enum: ["pairing", "call"] }).notNull(),
  subject: text().notNull(),
  label: text().notNull(),
  /** The stranger's language tag. */
  language: text(),
  /** A denied stranger's row stays until it expires, so that they cannot ask again at once. */
  denied: integer({ mode: "boolean" }).notNull().default(false),
  toldAt: integer("told_at"),
  expiresAt: integer("expires_at").notNull(),
});

/** The claim and link codes that are open, as keyed hashes. Each issuer has one at most. */
export const codes = sqliteTable("codes", {
  /** The person who asked for a link code. Empty for the claim code. */
  issuer: text().primaryKey(),
  role: text().$type<Role>().notNull(),
  hash: text().notNull(),
  expiresAt: integer("expires_at").notNull(),
});

/** Identities that belong to the person of another. That other is never linked itself. */
export const links = sqliteTable("links", {
  identity: text().primaryKey(),
  person: text().notNull(),
});

/** What has been chosen for a group. A null follows the settings. */
export const groups = sqliteTable("groups", {
  id: text().primaryKey(),
  enabled: integer({ mode: "boolean" }),
  trigger: text().$type<Trigger>(),
  /** The chat id that the group had before it moved, under which its sessions and files stay. */
  formerId: text("former_id"),
});

export const files = sqliteTable(
  "files",
  {
    space: text().notNull(),
    path: text().notNull(),
    bytes: integer().notNull(),
    writtenBy: text("written_by").notNull(),
    writtenAt: integer("written_at").notNull(),
    /** Whether outside text may be behind its content. Reading it then marks a conversation. */
    tainted: integer({ mode: "boolean" }).notNull(),
    /** A digest of its place and content. */
    version: text().notNull(),
    /** A skill's line in the system prompt. */
    skill: text(),
    // Last, so that reading the columns above does not read through it.
    content: text().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.space, table.path] }),
    index("files_skills").on(table.space, table.path, table.skill).where(sql`skill IS NOT NULL`),
  ],
);

/** What files held before they were changed or deleted. A higher id is newer. */
export const fileVersions = sqliteTable(
  "file_versions",
  {
    id: integer().primaryKey(),
    space: text().notNull(),
    path: text().notNull(),
    bytes: integer().notNull(),
    tainted: integer({ mode: "boolean" }).notNull(),
    content: text().notNull(),
  },
  (table) => [index("file_versions_file").on(table.space, table.path)],
);

/** The ledger. Days are UTC, and `counted` is what the caps count. */
export const usage = sqliteTable(
  "usage",
  {
    day: text().notNull(),
    person: text().notNull(),
    session: text().notNull(),
    model: text().notNull(),
    job: text().notNull(),
    calls: integer().notNull(),
    input: integer().notNull(),
    output: integer().notNull(),
    cached: integer().notNull(),
    cacheWrite: integer("cache_write").notNull(),
    reasoning: integer().notNull(),
    counted: integer().notNull(),
    cost: real().notNull(),
    /** The session's number for the latest call in this row, so that a call sent twice counts once. */
    lastCall: integer("last_call").notNull(),
  },
  (table) => [primaryKey({ columns: [table.day, table.person, table.session, table.model, table.job] })],
);

/** Each day's counted tokens, so that checking the bot's cap reads one row. */
export const totals = sqliteTable("totals", {
  day: text().primaryKey(),
  bot: integer().notNull(),
  others: integer().notNull(),
});

/** A short number for each space that has facts. */
export const factSpaces = sqliteTable("fact_spaces", {
  id: integer().primaryKey(),
  name: text().notNull().unique(),
  /** When something was last forgotten here. Nothing said before then is consolidated, or it could come back. */
  forgotAt: integer("forgot_at").notNull().default(0),
});

/** Triggers keep `terms` in the full-text table `fact_terms`, which can be dropped and rebuilt from here. */
export const facts = sqliteTable(
  "facts",
  {
    // Never used twice, since chats go on naming a fact by it.
    id: integer().primaryKey({ autoIncrement: true }),
    space: integer().notNull(),
    text: text().notNull(),
    source: text().$type<Fact["source"]>().notNull(),
    by: text().notNull(),
    at: integer().notNull(),
    /** Whether outside text may be behind it. Recalling it then marks a conversation. */
    tainted: integer({ mode: "boolean" }).notNull(),
    terms: text().notNull(),
  },
  (table) => [uniqueIndex("facts_text").on(table.space, table.text)],
);
