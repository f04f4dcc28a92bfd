import { type SQL, sql } from "drizzle-orm";
import type { Person, Trigger } from "nahida-sdk";
import { PERSON_SPACE } from "../core/access.ts";
import { type Database, prepared } from "./database.ts";
import { bestFacts, type FactRow } from "./facts.ts";
import { SHARED_SPACE } from "./files.ts";
import { groups, links, people } from "./tables/access.ts";
import { factSpaces } from "./tables/facts.ts";
import { files } from "./tables/files.ts";
import { totals, usage } from "./tables/usage.ts";
import { workspaces } from "./tables/workspaces.ts";
import { type Known, only, type Versions, versions } from "./versions.ts";
import { FIRST_WORKSPACE, workspaceFor } from "./workspaces.ts";

const param = sql.placeholder;

function json<Value>(query: SQL): SQL<Value> {
  return query.mapWith((text: string): Value => JSON.parse(text));
}

const MAX_RECALLED = 5;
const ownSpace = sql`coalesce(${param("groupSpace")}, ${PERSON_SPACE} || me)`;
const here = sql`coalesce(used.id, ${FIRST_WORKSPACE})`;

const snapshotStatement = (recalls: boolean) =>
  prepared((database) =>
    database
      .select({
        ...versions,
        person: sql<string>`me`,
        roles: json<Snapshot["roles"]>(
          sql`(SELECT json_group_array(role) FROM ${people} WHERE identity IN (sender, me))`,
        ),
        groupEnabled: sql<0 | 1 | null>`enabled`,
        trigger: sql<Trigger | null>`"trigger"`,
        formerId: sql<string | null>`former_id`,
        workspace: sql<string>`${here}`,
        isWorkspaceIdle: sql<0 | 1>`used.id IS NOT NULL AND active_on IS NOT today`,
        instructions: json<Snapshot["instructions"]>(sql`(
        SELECT json_group_object(path, content) FROM (
          SELECT path, content FROM ${files}
          WHERE space IN (${SHARED_SPACE}, ${ownSpace}) AND workspace = ${here}
            AND path IN ('AGENTS.md', 'SOUL.md', 'USER.md')
          UNION ALL
          SELECT path, skill FROM ${files} WHERE skill IS NOT NULL
            AND space IN (${SHARED_SPACE}, ${ownSpace}) AND workspace = ${here}
        )
      )`),
        hasFacts: sql<
          0 | 1
        >`EXISTS (SELECT 1 FROM ${factSpaces} WHERE name IN (${ownSpace}, ${SHARED_SPACE}))`,
        ...(recalls && { recalled: json<FactRow[]>(bestFacts(ownSpace, param("match"), MAX_RECALLED)) }),
        botSpent: sql<number>`coalesce(bot, 0)`,
        othersSpent: sql<number>`coalesce(others, 0)`,
        personSpent: sql<number>`(SELECT total(counted) FROM ${usage} WHERE day = today AND person = me)`,
      })
      .from(
        // With no FROM of its own, SQLite works out `me` once instead of at each use.
        sql`(
        SELECT ${param("identity")} AS sender, ${param("day")} AS today,
          coalesce((SELECT person FROM ${links} WHERE identity = ${param("identity")}), ${param("identity")}) AS me
      )
      LEFT JOIN ${groups} ON ${groups}.id = ${param("group")}
      LEFT JOIN ${workspaces} AS used ON used.id = ${workspaceFor(param("chosen"), ownSpace)}
      LEFT JOIN ${totals} ON day = today`,
      )
      .prepare(),
  );

const selectSnapshot = snapshotStatement(false);
const selectWithRecall = snapshotStatement(true);

export interface Snapshot extends Versions {
  person: string;
  roles: Person["role"][];
  groupEnabled: 0 | 1 | null;
  trigger: Trigger | null;
  formerId: string | null;
  workspace: string;
  /** Whether the workspace is yet to be marked as used today. */
  isWorkspaceIdle: 0 | 1;
  instructions: Record<string, string>;
  hasFacts: 0 | 1;
  recalled?: FactRow[];
  botSpent: number;
  othersSpent: number;
  personSpent: number;
}

/** All that a turn needs from D1, in its one round trip. */
export async function readSnapshot(
  database: Database,
  query: Known & {
    identity: string;
    day: string;
    group: string | null;
    groupSpace: string | null;
    /** The id of the workspace that the session has chosen. */
    chosen: string | null;
    /** What to recall facts by. Empty for none. */
    match: string;
  },
): Promise<Snapshot> {
  return only(await (query.match ? selectWithRecall : selectSnapshot)(database).get(query));
}
