import {
  type CallContext,
  explain,
  InputError,
  type NodeRequest,
  readBody,
  type Tool,
  type ToolContext,
} from "nahida-sdk";
import * as z from "zod";

/** The most that a node can be set to send. */
const MAX_BYTES = 20_000_000;
const SECONDS = 300;
const ADD_A_ROOT =
  "To give a node files, put `files: { roots: { notes: ~/notes } }` in node.yaml in its folder, and restart it.";

const input = z
  .strictObject({
    action: z
      .enum(["list", "read", "get", "put"])
      .describe("read gives a text or PDF file's text. get copies a file from the machine, and put to it."),
    path: z
      .string()
      .default("")
      .describe("On the machine: ROOT/folder/file. List with none to see the roots."),
    node: z.string().optional().describe("Which machine. Not needed if there is one."),
    workspacePath: z
      .string()
      .optional()
      .describe("What to put, or where get saves. Else get sends it to this chat."),
    fileId: z.string().optional().describe("To put an image or file from this chat."),
    overwrite: z.boolean().optional().describe("Let put replace a file."),
    offset: z.int().min(0).optional().describe("For the next page of a list."),
  })
  .refine(
    ({ action, workspacePath, fileId }) =>
      action !== "put" || (workspacePath === undefined) !== (fileId === undefined),
    "put takes either a workspacePath or a fileId.",
  );
type Input = z.infer<typeof input>;

function requestOf({ action, path, node, overwrite, offset }: Input): NodeRequest {
  const inputs = {
    list: { action: "list", path, offset },
    read: { action: "read", path },
    get: { action: "read", path },
    put: { action: "write", path, overwrite },
  };
  return { node, capability: "files", input: inputs[action] };
}

async function sourceOf({ workspacePath = "", fileId }: Input, context: CallContext): Promise<Uint8Array> {
  if (fileId !== undefined) return (await context.archive.file(fileId)).bytes;
  const bytes = await context.workspace.readBytes(workspacePath, { peek: true });
  if (!bytes) throw new InputError(`The workspace has no file ${workspacePath}.`);
  return bytes;
}

async function deliver(
  { action, path, workspacePath }: Input,
  bytes: Uint8Array,
  context: CallContext,
): Promise<string> {
  if (action === "get" && workspacePath !== undefined) {
    await context.workspace.writeBytes(workspacePath, bytes, { untrusted: true });
    return `Saved ${bytes.length} bytes as ${workspacePath} in the workspace.`;
  }
  if (bytes.length === 0) return `${path} is empty.`;
  if (action === "read") return context.archive.documentText(bytes);
  const name = path.split("/").findLast(Boolean) ?? path;
  const { id, form } = await context.sending.sendFile({ name, bytes });
  return `${name} ${form ? "was sent" : "is waiting to be sent"} to this chat. Its id is ${id}.`;
}

async function run(given: Input, context: ToolContext): Promise<string> {
  const body = given.action === "put" ? new Blob([await sourceOf(given, context)]).stream() : undefined;
  const result = await context.nodes.call({
    ...requestOf(given),
    id: context.callId,
    timeoutSeconds: SECONDS,
    body,
  });
  if (!result.body) return result.text;
  const bytes = await readBody({ body: result.body }, MAX_BYTES);
  if (!bytes) throw new InputError(`${given.path} is larger than the limit of ${MAX_BYTES} bytes.`);
  return deliver(given, bytes, context);
}

export const filesTool: Tool<unknown, Input> = {
  name: "node_files",
  description: "List, read or copy files on one of the owner's machines.",
  input,
  rare: true,
  untrusted: true,
  queue: "node_files",
  timeoutSeconds: SECONDS + 60,
  async needsApproval(given, { nodes, workspace }) {
    const { action, workspacePath } = given;
    const isGuarded =
      action === "get" &&
      workspacePath !== undefined &&
      (await workspace.writeNeedsApproval(workspacePath, { untrusted: true }));
    const asks = await nodes.needsApproval(requestOf(given)).catch((error: unknown) => {
      throw /offers? files/.test(explain(error))
        ? new InputError(explain(error), { fix: ADD_A_ROOT })
        : error;
    });
    return asks || isGuarded;
  },
  run,
};
