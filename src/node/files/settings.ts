import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import * as z from "zod";
import { withHome } from "../folders.ts";

/** All that the workspace and a chat take. */
const MOST_BYTES = 20_000_000;

/** Links in a root's own path are its owner's choice, and are followed once, as the node starts. */
const root = z
  .string({ error: 'A root is the path of a folder. Put a lone ~ in quotes: "~".' })
  .transform(withHome)
  .refine(isAbsolute, "A root is a full path, or one that starts with ~/.")
  .transform((path) => (existsSync(path) ? realpathSync(path) : resolve(path)));

export const filesSettings = z.strictObject({
  roots: z
    .record(z.string().regex(/^[\p{L}\p{N}_-]+$/u), root, {
      error: "Give each root a name of letters, digits, _ or -, as in roots: { notes: ~/notes }.",
    })
    .default({}),
  maxBytes: z.int().positive().max(MOST_BYTES).default(10_000_000),
  extensions: z
    .array(z.string().regex(/^\*?\.?[^.*/,\s][^*/,\s]*$/, "Write extensions as a list: [md, txt]."))
    .transform((all) => all.map((one) => one.replace(/^\*?\.?/, ".").toLowerCase()))
    .optional(),
});
export type FilesSettings = z.infer<typeof filesSettings>;
