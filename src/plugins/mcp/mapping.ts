import type { CallToolResult, ContentBlock, Tool } from "@modelcontextprotocol/client";
import { explain, type ListedTool, NahidaError, type Services } from "nahida-sdk";

const MAX_FILES = 4;

/** A tool that runs only as an MCP task could never be called. */
export function listedTools(tools: Tool[]): ListedTool[] {
  return tools
    .filter(({ execution }) => execution?.taskSupport !== "required")
    .map(({ name, title, description, inputSchema: { $schema: _, ...parameters } }) => ({
      name,
      description: description ?? title ?? "",
      parameters,
    }));
}

interface EncodedFile {
  name: string;
  base64: string;
  isImage: boolean;
}

type Outlets = Pick<Services, "sending" | "archive">;

function fileName(stem: string, mimeType = ""): string {
  const subtype = /^\w+\/(?:x-)?([a-z0-9]+)/i.exec(mimeType)?.[1] ?? "bin";
  return `${stem}.${mimeType === "audio/mpeg" ? "mp3" : subtype}`;
}

function read(block: ContentBlock): string | EncodedFile {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return {
        name: fileName(block.type, block.mimeType),
        base64: block.data,
        isImage: block.type === "image",
      };
    case "resource_link":
      return `Link: ${block.name} <${block.uri}> ${block.description ?? ""}`.trim();
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return `Resource <${resource.uri}>:\n${resource.text}`;
      const name = /[^/]{1,100}\.\w{1,8}$/.exec(resource.uri)?.[0] ?? fileName("resource", resource.mimeType);
      return { name, base64: resource.blob, isImage: /^image\//.test(resource.mimeType ?? "") };
    }
  }
}

/** The tool has run by now, so a file that cannot be sent does not make the call a failure. */
async function deliver(
  { name, base64, isImage }: EncodedFile,
  { sending, archive }: Outlets,
): Promise<string> {
  try {
    const bytes = Uint8Array.fromBase64(base64);
    const { id } = await sending.sendFile({ name, bytes });
    const sent = `${name} went to the chat, and is kept as ${id}.`;
    if (!isImage) return sent;
    return `${sent} ${await archive.keepImage(bytes).then(({ note }) => note, explain)}`;
  } catch (error) {
    return `${name} could not be sent to the chat. ${explain(error)}`;
  }
}

function repeats(text: string, json: string): boolean {
  try {
    return JSON.stringify(JSON.parse(text)) === json;
  } catch {
    return false;
  }
}

/** What the model reads of a result. Its files go to the chat, and one that is marked as an error throws. */
export async function resultText(
  { content, structuredContent, isError }: CallToolResult,
  outlets: Outlets,
): Promise<string> {
  const lines: string[] = [];
  let filesLeft = isError ? 0 : MAX_FILES;
  for (const part of content.map(read)) {
    if (typeof part === "string") lines.push(part);
    else lines.push(filesLeft-- > 0 ? await deliver(part, outlets) : `${part.name} was left out.`);
  }
  // Servers are asked to repeat structured content as text, and not all do.
  const json = JSON.stringify(structuredContent);
  if (json !== undefined && !lines.some((line) => repeats(line, json))) lines.push(json);

  const text = lines.join("\n");
  if (isError) throw new NahidaError(text || "The tool failed, and gave no reason.");
  return text;
}
