import { type CallContext, definePlugin, InputError, NotText } from "nahida-sdk";
import * as z from "zod";
import { workspaceCommand } from "./command.ts";
import { readDocument } from "./documents.ts";
import { edited } from "./edit.ts";
import { registerPlan } from "./plan.ts";

const MAX_LISTED = 100;
const MAX_FOUND = 20;
const MAX_PATCH = 1_000_000;

const path = z.string().describe("Such as notes/trip.md.");
const range = {
  folder: z.string().optional().describe("Only the files under this folder."),
  after: z.string().max(1000).optional().describe("The last path of the page before."),
};

const common = { role: "guest", queue: "workspace" } as const;

function needsApproval<Input extends { path: string }>(
  input: Input,
  { workspace }: CallContext,
): Promise<boolean> {
  return workspace.writeNeedsApproval(input.path);
}

/** `rows` has one more than `size` if there is another page. */
function page<Row extends { path: string }>(rows: Row[], size: number, line: (row: Row) => string): string {
  const more = rows.length > size ? [`There are more. Set after to ${rows[size - 1]?.path}`] : [];
  return [...rows.slice(0, size).map(line), ...more].join("\n");
}

export default definePlugin({
  id: "workspace",
  name: "Workspace",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["workspace", "archive"] },
  setup(bot) {
    bot.registerCommand(workspaceCommand);
    registerPlan(bot);
    bot.registerTool({
      ...common,
      name: "workspace_read",
      description: "Read a file from this chat's workspace. Every chat can read the folder shared/.",
      input: z.object({ path }),
      retrySafe: true,
      async run({ path }, context) {
        const content = await context.workspace.read(path).catch((error: unknown) => {
          if (error instanceof NotText) return readDocument(path, context);
          throw error;
        });
        if (content === undefined) throw new InputError(`There is no file ${path}.`);
        return content || "The file is empty.";
      },
    });
    bot.registerTool({
      ...common,
      name: "workspace_write",
      description: "Create a text file in this chat's workspace, or replace all of one that you have read.",
      input: z.object({ path, content: z.string() }),
      retrySafe: true,
      needsApproval,
      async run({ path, content }, { workspace }) {
        await workspace.write(path, content);
        return `Wrote ${path}.`;
      },
    });
    bot.registerTool({
      ...common,
      name: "workspace_save",
      description: "Keep an image or file from this chat in the workspace. Its note gives its id.",
      input: z.object({ id: z.string(), path }),
      rare: true,
      retrySafe: true,
      needsApproval: ({ path }, { workspace }) => workspace.writeNeedsApproval(path, { untrusted: true }),
      async run({ id, path }, { workspace, archive }) {
        const { bytes } = await archive.file(id);
        await workspace.writeBytes(path, bytes, { untrusted: true });
        return `Saved ${path} (${bytes.length} bytes).`;
      },
    });
    bot.registerTool({
      ...common,
      name: "edit",
      description: "Replace exact text in a workspace file. It must occur once, unless replace_all is set.",
      input: z.object({
        path,
        old_text: z.string().min(1),
        new_text: z.string(),
        replace_all: z.boolean().optional(),
      }),
      needsApproval,
      async run(edit, { workspace }) {
        const [file] = await workspace.checkOut([edit.path]);
        if (file?.content === undefined) throw new InputError(`There is no file ${edit.path}.`);
        const { content, count } = edited(file.content, edit);
        await workspace.checkIn([{ ...file, content }]);
        return `Edited ${file.path} in ${count === 1 ? "one place" : `${count} places`}.`;
      },
    });
    bot.registerTool({
      ...common,
      name: "apply_patch",
      description:
        "Apply a unified diff to workspace files. All of it is applied, or none. " +
        "/dev/null as the old name creates a file, and as the new name deletes it.",
      input: z.object({ patch: z.string().max(MAX_PATCH) }),
      rare: true,
      async needsApproval({ patch }, { workspace }) {
        const { readPatch } = await import("./patch.ts");
        const paths = new Set(readPatch(patch).map(({ path }) => path));
        const answers = await Promise.all([...paths].map((path) => workspace.writeNeedsApproval(path)));
        return answers.includes(true);
      },
      async run({ patch }, { workspace }) {
        const { patched, readPatch } = await import("./patch.ts");
        const patches = readPatch(patch);
        const files = await workspace.checkOut(patches.map(({ path }) => path));
        await workspace.checkIn(
          patches.map((one, at) => ({
            path: one.path,
            version: files[at]?.version,
            content: patched(one, files[at]?.content),
          })),
        );
        return patches.map(({ action, path }) => `${action} ${path}.`).join("\n");
      },
    });
    bot.registerTool({
      ...common,
      name: "workspace_list",
      description: "List workspace files.",
      input: z.object(range),
      rare: true,
      retrySafe: true,
      async run(query, { workspace }) {
        const files = await workspace.list({ ...query, limit: MAX_LISTED + 1 });
        const lines = page(
          files,
          MAX_LISTED,
          ({ path, bytes, isText }) => `${path} (${bytes} bytes${isText ? "" : ", large or binary"})`,
        );
        return lines || "There are no files.";
      },
    });
    bot.registerTool({
      ...common,
      name: "workspace_search",
      description:
        "Find text in workspace files. It is matched as it stands, in paths and in text files of up to 1 MB.",
      input: z.object({ query: z.string().min(1).max(150), ...range }),
      rare: true,
      retrySafe: true,
      async run({ query, ...where }, { workspace }) {
        const found = await workspace.search(query, { ...where, limit: MAX_FOUND + 1 });
        const lines = page(found, MAX_FOUND, ({ path, excerpt }) =>
          excerpt ? `${path}: ${excerpt.replace(/\s+/g, " ")}` : path,
        );
        return lines || "No file holds that text.";
      },
    });
    bot.registerTool({
      ...common,
      name: "workspace_delete",
      description: "Delete a workspace file that you have read.",
      input: z.object({ path }),
      rare: true,
      needsApproval,
      async run({ path }, { workspace }) {
        await workspace.delete(path);
        return `Deleted ${path}. workspace_undo brings it back.`;
      },
    });
    bot.registerTool({
      ...common,
      name: "workspace_undo",
      description:
        "Bring back an earlier version of a changed or deleted file. " +
        "That is a change too: a second undo takes back the first, so use steps to go further.",
      input: z.object({ path, steps: z.int().min(1).default(1).describe("How many versions back.") }),
      rare: true,
      needsApproval,
      async run({ path, steps }, { workspace }) {
        await workspace.undo(path, steps);
        return `Restored ${path}.`;
      },
    });
  },
});
