import { definePlugin, InputError, type WorkspaceService } from "nahida-sdk";
import * as z from "zod";

async function workspaceFile(
  workspace: WorkspaceService,
  path: string | undefined,
): Promise<{ name: string; bytes: Uint8Array }> {
  if (path === undefined) throw new InputError("Give a path or an id.");
  // The model is not shown the file, so this must not count as having read it.
  const bytes = await workspace.readBytes(path, { peek: true });
  if (!bytes?.length) throw new InputError(bytes ? `${path} is empty.` : `There is no file ${path}.`);
  return { name: path, bytes };
}

export default definePlugin({
  id: "archive",
  name: "Clipped texts, images and files",
  builtIn: true,
  version: "1.0.0",
  permissions: { services: ["archive", "workspace", "sending"] },
  setup(bot) {
    bot.registerTool({
      name: "result_read",
      description: "Read on in a text that was clipped. The note in the text gives its id.",
      input: z.object({ id: z.string(), offset: z.int().min(0).default(0).describe("In characters.") }),
      role: "guest",
      retrySafe: true,
      rare: true,
      async run({ id, offset }, { archive }) {
        const { text, length, next } = await archive.readText(id, offset);
        return `${text}\n(${next === undefined ? "The end" : `Next offset: ${next}`} of ${length} characters.)`;
      },
    });
    bot.registerTool({
      name: "image_understand",
      description: "Ask about an image in this chat that is not attached. Its note gives its id.",
      input: z.object({ id: z.string(), question: z.string().min(1).max(2000).optional() }),
      role: "guest",
      retrySafe: true,
      rare: true,
      untrusted: true,
      timeoutSeconds: 180,
      run: ({ id, question }, { archive }) => archive.describeImage(id, question),
    });
    bot.registerTool({
      name: "download_media",
      description:
        "Fetch and read an image or file that was posted here but not to you. Its note gives its id.",
      input: z.object({ id: z.string() }),
      role: "guest",
      retrySafe: true,
      rare: true,
      untrusted: true,
      timeoutSeconds: 180,
      run: ({ id }, { archive }) => archive.download(id),
    });
    bot.registerTool({
      name: "send_file",
      description:
        "Send this chat a workspace file by its path, or an image or file from this chat by its id.",
      input: z.object({
        path: z.string().optional(),
        id: z.string().optional(),
        name: z.string().min(1).max(200).optional().describe("The name to send it under."),
        caption: z.string().max(1000).optional(),
      }),
      role: "guest",
      rare: true,
      queue: "workspace",
      async run({ path, id, name, caption }, { archive, workspace, sending }) {
        const file = id === undefined ? await workspaceFile(workspace, path) : await archive.file(id);
        const { form } = await sending.sendFile({ bytes: file.bytes, name: name ?? file.name, caption });
        return form ? `Sent as a ${form}.` : "The chat has not taken it yet. It will be sent when it does.";
      },
    });
  },
});
