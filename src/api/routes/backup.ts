import * as z from "zod";
import { defineRoute } from "../route.ts";
import { done, page, paging, tree, whole } from "../shapes.ts";

/** A slice ends with the row that takes it past 1 MB. A row has up to 2 MB, and six times that when escaped. */
export const MAX_SLICE_BYTES = 20_000_000;
/** On the answer of `readObject`, where a proxy may have removed the content's own length. */
export const BYTES_HEADER = "x-nahida-bytes";

export const source = z.object({
  version: z.string(),
  databaseSchema: z.int().min(1),
  sessionSchema: z.int().min(1),
  keyCheck: z.string().describe("Tells whether two bots have the same secret key, and not what it is."),
});

const id = z.string().min(1).max(1024);
const cell = z.union([z.string(), z.number(), z.null(), z.object({ base64: z.base64() })]);
const dump = {
  schema: z.array(z.string().startsWith("CREATE ")),
  sequences: z.record(z.string(), z.number()),
  tables: z.array(
    z.object({
      name: z.string(),
      columns: z.array(z.string()).min(1).max(100),
      rows: z.array(z.array(cell)),
    }),
  ),
};

/** A part of a bot that can be loaded by itself, in any order and more than once. */
export const slice = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("database"), ...dump }),
  z.object({ kind: z.literal("session"), id, ...dump }),
  z.object({ kind: z.literal("node"), id, pairing: tree }),
]);

export type Source = z.output<typeof source>;
export type Slice = z.output<typeof slice>;

export const describeSource = defineRoute({
  method: "get",
  path: "/backup",
  summary: "What a backup records about the bot that it is of",
  output: source,
});

export const listParts = defineRoute({
  method: "get",
  path: "/backup/parts",
  summary: "The ids of all sessions, nodes or objects in the bucket",
  input: z.strictObject({ ...paging, kind: z.enum(["session", "node", "object"]) }),
  output: page(z.string()),
});

export const readSlice = defineRoute({
  method: "get",
  path: "/backup/slice",
  summary: "About 1 MB of the database, a session or a node",
  input: z.strictObject({
    kind: z.enum(["database", "session", "node"]),
    id,
    cursor: z.string().max(8000).optional().describe("The `next` of the slice before."),
  }),
  output: z.object({ slice: slice.nullable().describe("Null if it is gone."), next: z.string().nullable() }),
});

export const readObject = defineRoute({
  method: "get",
  path: "/backup/object",
  summary: "An object of the bucket",
  input: z.strictObject({ key: id }),
  output: "application/octet-stream",
});

export const beginRestore = defineRoute({
  method: "post",
  path: "/restore/:archive",
  summary:
    "Close an empty bot for the restore of an archive, named by its digest, or go on with that restore",
  input: z.strictObject({
    source,
    objects: z.int().min(0).describe("How many the archive has for the bucket."),
    ignoreKey: z.boolean().default(false).describe("Go ahead although the secret keys differ."),
    replace: z.boolean().default(false).describe("Delete what a bot holds that has no session and no node."),
  }),
  output: z.object({
    next: z.enum(["load", "finish", "nothing"]),
    isSameKey: z.boolean(),
  }),
});

export const loadSlice = defineRoute({
  method: "put",
  path: "/restore/:archive/slice",
  summary: "Load a slice",
  upload: "application/json",
  output: done,
});

export const loadObject = defineRoute({
  method: "put",
  path: "/restore/:archive/object",
  summary: "Load an object of the bucket",
  input: z.strictObject({ key: id, bytes: whole() }),
  upload: "application/octet-stream",
  output: done,
});

export const finishRestore = defineRoute({
  method: "post",
  path: "/restore/:archive/finish",
  summary: "Open the bot, and set the timers of some of its sessions. Call it until it has finished",
  output: z.object({ woken: z.int(), isFinished: z.boolean() }),
});
