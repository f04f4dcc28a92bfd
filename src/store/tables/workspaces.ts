import { sql } from "drizzle-orm";
import { integer, sqliteTable, text, uniqueIndex } from "drizzle-orm/sqlite-core";

/** Empty until an owner first manages workspaces. Until then there is only the first, which needs no row. */
export const workspaces = sqliteTable(
  "workspaces",
  {
    /** Never used again, so a chat that chose a workspace does not land in a later one of that name. */
    id: text().primaryKey(),
    name: text().notNull().unique(),
    description: text().notNull(),
    template: text().notNull(),
    madeBy: text("made_by").notNull(),
    madeAt: integer("made_at"),
    /** The last UTC day on which a chat used it. */
    activeOn: text("active_on"),
    isDefault: integer("is_default", { mode: "boolean" }).notNull(),
    deletedAt: integer("deleted_at"),
  },
  (table) => [uniqueIndex("workspaces_default").on(table.isDefault).where(sql`is_default`)],
);

/** Where a person or group last wrote a file without having chosen a workspace. A new default leaves them there. */
export const homes = sqliteTable("workspace_homes", {
  space: text().primaryKey(),
  workspace: text().notNull(),
});
