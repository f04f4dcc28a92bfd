import { and, eq, gt, lte, sql } from "drizzle-orm";
import type { Database } from "./database.ts";
import { address, nodeCodes, nodes } from "./tables/nodes.ts";

export type NodeCode = typeof nodeCodes.$inferSelect;

export async function listNodeNames(database: Database): Promise<string[]> {
  const rows = await database.select({ name: nodes.name }).from(nodes).orderBy(nodes.name);
  return rows.map(({ name }) => name);
}

/** Opens a code, which closes that name's earlier one. */
export async function openNodeCode(database: Database, code: NodeCode): Promise<void> {
  await database.batch([
    database.delete(nodeCodes).where(lte(nodeCodes.expiresAt, Date.now())),
    database.insert(nodeCodes).values(code).onConflictDoUpdate({ target: nodeCodes.name, set: code }),
  ]);
}

/** Uses up the code and lists its node, in one transaction. `undefined` if no such code is open. */
export async function redeemNodeCode(database: Database, hash: string): Promise<NodeCode | undefined> {
  const isOpen = and(eq(nodeCodes.hash, hash), gt(nodeCodes.expiresAt, Date.now()));
  const [, [used]] = await database.batch([
    database
      .insert(nodes)
      .select(sql`SELECT name, ${Date.now()} FROM ${nodeCodes} WHERE ${isOpen}`)
      .onConflictDoNothing(),
    database.delete(nodeCodes).where(isOpen).returning(),
  ]);
  return used;
}

/** Removes a node and any code for its name. False if there was neither. */
export async function deleteNode(database: Database, name: string): Promise<boolean> {
  const deleted = await database.batch([
    database.delete(nodes).where(eq(nodes.name, name)).returning(),
    database.delete(nodeCodes).where(eq(nodeCodes.name, name)).returning(),
  ]);
  return deleted.flat().length > 0;
}

export async function readAddress(database: Database): Promise<string | undefined> {
  return (await database.select().from(address).get())?.origin;
}

export async function saveAddress(database: Database, origin: string): Promise<void> {
  await database
    .insert(address)
    .values({ id: 1, origin })
    .onConflictDoUpdate({ target: address.id, set: { origin } });
}
