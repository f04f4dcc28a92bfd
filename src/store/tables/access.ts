import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import type { Person, Role, Trigger } from "nahida-sdk";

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
