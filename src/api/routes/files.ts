import * as z from "zod";
import { defineRoute } from "../route.ts";
import { done, page, paging, space, time, whole } from "../shapes.ts";

const at = {
  space: space.describe(
    "Whose files: `shared`, `person:<identity>` or `group:<chat>`. `AGENTS.md`, `SOUL.md` and what is " +
      "under `shared/` are the shared ones, in any space.",
  ),
  path: z.string(),
};
const earlier = whole()
  .optional()
  .describe("The id of an entry in the file's history, to read that instead.");
const seen = z
  .string()
  .describe("The version that you last read. If the file has another, the answer is 409.");
const seenIfAny = seen
  .optional()
  .describe("The version that you last read. Absent if there must be no file yet.");
const facts = {
  bytes: z.int(),
  version: z.string().describe("Empty for an instruction file that is still its template."),
  isText: z.boolean(),
};
const written = z.object({ path: z.string(), version: z.string() });

export const listFiles = defineRoute({
  method: "get",
  path: "/workspaces/:workspace/files",
  summary: "The files that the chats of a space see, the shared ones too, in the order of their paths",
  input: z.strictObject({ ...paging, space, folder: z.string().optional() }),
  output: page(
    z.object({ path: z.string(), isShared: z.boolean(), ...facts, writtenAt: time, writtenBy: z.string() }),
  ),
});

export const readFile = defineRoute({
  method: "get",
  path: "/workspaces/:workspace/file",
  summary: "Read a file",
  input: z.strictObject({ ...at, earlier }),
  output: z.object({
    path: z.string(),
    ...facts,
    content: z.string().nullable().describe("Null for a large or binary file, which can be downloaded."),
  }),
});

export const writeFile = defineRoute({
  method: "put",
  path: "/workspaces/:workspace/file",
  summary: "Write a text file",
  input: z.strictObject({ ...at, content: z.string(), version: seenIfAny }),
  output: written,
});

export const deleteFile = defineRoute({
  method: "delete",
  path: "/workspaces/:workspace/file",
  summary: "Delete a file. Its history stays",
  input: z.strictObject({ ...at, version: seen }),
  output: done,
});

export const downloadFile = defineRoute({
  method: "get",
  path: "/workspaces/:workspace/file/bytes",
  summary: "Download any file, as an attachment",
  input: z.strictObject({ ...at, earlier }),
  output: "application/octet-stream",
});

export const uploadFile = defineRoute({
  method: "put",
  path: "/workspaces/:workspace/file/bytes",
  summary: "Write any file, of up to 20 MB",
  input: z.strictObject({ ...at, version: seenIfAny }),
  upload: "application/octet-stream",
  output: written,
});

export const listFileHistory = defineRoute({
  method: "get",
  path: "/workspaces/:workspace/file/history",
  summary: "What a file held before it was changed or deleted, newest first",
  input: z.strictObject({ ...paging, ...at }),
  output: page(z.object({ id: z.int(), ...facts, replacedAt: time })),
});

export const restoreFile = defineRoute({
  method: "post",
  path: "/workspaces/:workspace/file/restore",
  summary: "Write what an entry of the file's history holds",
  input: z.strictObject({ ...at, earlier: z.int(), version: seenIfAny }),
  output: written,
});
