import type * as z from "zod";
import { childOf, isTree, type Tree } from "./shape.ts";

/** The ids under `plugins` in a layer for which the schema has no config. */
export function orphansIn(schema: z.ZodType, { plugins }: Tree): string[] {
  const known = childOf(schema, "plugins");
  return Object.keys(isTree(plugins) ? plugins : {}).filter((id) => !known || !childOf(known, id));
}

export function withoutConfigs(layer: Tree, ids: string[]): Tree {
  const { plugins } = layer;
  if (!isTree(plugins) || ids.length === 0) return layer;
  return {
    ...layer,
    plugins: Object.fromEntries(Object.entries(plugins).filter(([id]) => !ids.includes(id))),
  };
}
