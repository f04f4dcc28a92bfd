import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";

/** A change of `current` is saved with a new version of the settings, which is how every isolate learns of it. */
export const installedPlugins = sqliteTable("installed_plugins", {
  id: text().primaryKey(),
  /** Digests of releases. */
  current: text(),
  previous: text(),
  uploaded: text(),
});

export const pluginReleases = sqliteTable("plugin_releases", {
  /** The SHA-256 of the code. */
  digest: text().primaryKey(),
  bytes: integer().notNull(),
  uploadedAt: integer("uploaded_at").notNull(),
  /** JSON: the manifest, and what it registers. */
  declaration: text().notNull(),
  /** A keyed hash of the config that `consultation` holds for. */
  consultedFor: text("consulted_for"),
  consultation: text(),
  /** Null if it is in the bucket. It is last, so that reading the other columns does not read it. */
  code: text(),
});
