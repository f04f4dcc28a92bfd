import { PermissionDenied } from "nahida-sdk";
import type * as z from "zod";
import { typed } from "./layers.ts";
import { dropPlaceholders, secretValues } from "./secrets.ts";
import { childOf, isSecret, type Tree } from "./shape.ts";

const ELSEWHERE = "Change it with a variable, in nahida.yaml or through the API.";
/** Besides a URL, these choose who is spoken to: a preset, a node, or a program that is handed keys. */
const DESTINATION = /^(type|node|relay|service|host|command|args)$|(Url|Host|Node|Relay)$/;

interface Leaf {
  path: string[];
  value: unknown;
  isSecret: boolean;
}

function leavesOf(schema: z.core.$ZodType | undefined, value: unknown, path: string[] = []): Leaf[] {
  if (value === undefined) return [];
  const secret = schema !== undefined && isSecret(schema);
  if (typeof value !== "object" || value === null) return [{ path, value, isSecret: secret }];
  return Object.entries(value).flatMap(([key, child]) =>
    leavesOf(secret ? schema : schema && childOf(schema, key), child, [...path, key]),
  );
}

/** `undefined` if there is nothing there. */
export function valueAt(tree: unknown, path: string[]): unknown {
  return path.reduce(
    (at, key) => (at instanceof Object && Object.hasOwn(at, key) ? Reflect.get(at, key) : undefined),
    tree,
  );
}

/** Where the setting's own name is: the items of a list count as the list. */
function keyOf({ path }: Leaf): number {
  return path.findLastIndex((key) => !/^\d+$/.test(key));
}

function isAddress(leaf: Leaf): boolean {
  const { path, value } = leaf;
  return typeof value === "string" && (!!URL.parse(value)?.host || DESTINATION.test(path[keyOf(leaf)] ?? ""));
}

export function refuseSecrets(schema: z.ZodType, patch: Tree): void {
  if (secretValues(schema, dropPlaceholders(schema, typed(schema, patch))).length === 0) return;
  throw new PermissionDenied("A secret is not taken through the chat, so nothing was saved.", {
    fix: `${ELSEWHERE} If this one is real, replace it: the chat and the model have seen it.`,
  });
}

/**
 * Compares what is in force, not the patch. Removing a saved address uncovers another, and naming a provider
 * `x` gives it the variable `X_API_KEY`, which may be the key of something else.
 */
export function refuseRedirection(schema: z.ZodType, before: unknown, after: unknown): void {
  const added = leavesOf(schema, after).filter(({ path, value }) => valueAt(before, path) !== value);
  // What is removed whole, such as a provider, is sent nothing.
  const removed = leavesOf(schema, before).filter(
    (leaf) =>
      valueAt(after, leaf.path) !== leaf.value &&
      valueAt(after, leaf.path.slice(0, keyOf(leaf))) !== undefined,
  );
  const moved = added.find((leaf) => leaf.isSecret) ?? [...added, ...removed].find(isAddress);
  if (!moved) return;
  throw new PermissionDenied(
    `This would change ${moved.path.join(".")}. Keys and addresses are not changed through the chat.`,
    { fix: ELSEWHERE },
  );
}
