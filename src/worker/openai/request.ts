import { InputError } from "nahida-sdk";
import * as z from "zod";
import { MAX_CHAT_TEXT } from "../../api/routes/chat.ts";
import type { NamedBytes } from "../../durable/session/storage/blobs.ts";

const MAX_MESSAGES = 5000;
const MAX_FILES = 20;

const part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("refusal"), refusal: z.string() }),
  z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string() }) }),
  z.object({
    type: z.literal("input_audio"),
    input_audio: z.object({ data: z.string(), format: z.string() }),
  }),
  z.object({
    type: z.literal("file"),
    file: z.object({ file_data: z.string(), filename: z.string().nullish() }),
  }),
]);
const message = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.preprocess(
    (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? [])),
    z.array(part),
  ),
});

/** Sampling options and a client's own tools are ignored. What would change the answer's form is refused. */
const body = z.object({
  messages: z.array(message).min(1).max(MAX_MESSAGES),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  user: z.string().nullish(),
  n: z.literal(1, "The agent gives one answer.").nullish(),
  tool_choice: z.enum(["auto", "none"], "The agent calls its own tools, and never the client's.").nullish(),
  response_format: z.object({ type: z.literal("text", "The agent answers in Markdown only.") }).nullish(),
});

type Part = z.output<typeof part>;

export interface Line {
  role: string;
  text: string;
}

export interface Completion {
  user: string;
  /** The system and developer messages. */
  instructions: string;
  earlier: Line[];
  /** The user's messages at the end. */
  latest: Line[];
  text: string;
  files: NamedBytes[];
  stream: boolean;
  includeUsage: boolean;
}

const isData = (url: string): boolean => url.startsWith("data:");

/** An address is left to the agent's own tools, which check where it leads. */
function textOf(one: Part): string | undefined {
  if (one.type === "text") return one.text;
  if (one.type === "refusal") return one.refusal;
  return one.type === "image_url" && !isData(one.image_url.url) ? `[image: ${one.image_url.url}]` : undefined;
}

function decoded(name: string, data: string): NamedBytes {
  try {
    return { name, bytes: Uint8Array.fromBase64(data.slice(data.indexOf(",") + 1)) };
  } catch {
    throw new InputError("The content of an image or a file is not base64.");
  }
}

/** An image's kind is read from its bytes later, so its name only says that it is one. */
function fileOf(one: Part): NamedBytes[] {
  if (one.type === "file") return [decoded(one.file.filename || "file", one.file.file_data)];
  if (one.type === "input_audio") return [decoded(`audio.${one.input_audio.format}`, one.input_audio.data)];
  return one.type === "image_url" && isData(one.image_url.url)
    ? [decoded("image.png", one.image_url.url)]
    : [];
}

export function parseCompletion(json: unknown): Completion {
  const { data, error } = body.safeParse(json);
  if (error) throw new InputError(z.prettifyError(new z.ZodError(error.issues.slice(0, 5))));
  const lineOf = ({ role, content }: z.output<typeof message>): Line => ({
    role,
    text: content.map((one) => textOf(one) ?? "[an attachment]").join("\n"),
  });
  const instructs = ({ role }: { role: string }): boolean => role === "system" || role === "developer";
  const spoken = data.messages.filter((one) => !instructs(one));
  const from = spoken.findLastIndex(({ role }) => role !== "user") + 1;
  if (from === spoken.length) throw new InputError("The last of the messages must be the user's.");

  const parts = spoken.slice(from).flatMap(({ content }) => content);
  const text = parts.flatMap((one) => textOf(one) ?? []).join("\n\n");
  const instructions = data.messages
    .filter(instructs)
    .map((one) => lineOf(one).text)
    .join("\n\n");
  if (Math.max(text.length, instructions.length) > MAX_CHAT_TEXT)
    throw new InputError(
      `The new message, and the system messages, may each have ${MAX_CHAT_TEXT} characters.`,
    );
  const files = parts.flatMap(fileOf);
  if (files.length > MAX_FILES) throw new InputError(`A message may have ${MAX_FILES} files at most.`);
  if (text.trim() === "" && files.length === 0) throw new InputError("The last message is empty.");
  return {
    user: data.user ?? "",
    instructions: instructions.trim(),
    earlier: spoken.slice(0, from).map(lineOf),
    latest: spoken.slice(from).map(lineOf),
    text,
    files,
    stream: data.stream ?? false,
    includeUsage: data.stream_options?.include_usage ?? false,
  };
}
