import type { Dialect } from "./dialects.ts";
import { demand, Refused } from "./rules.ts";
import type { Failure } from "./types.ts";

export interface SeenSpeech {
  model: string;
  /** Absent on Workers AI, which is given the bytes alone. */
  name?: string;
  bytes: Uint8Array;
}

export type Transcript = string | { text: string; usage?: object } | { error: Failure };
export type Transcriber = (speech: SeenSpeech) => Transcript | Promise<Transcript>;

export const SPEECH_PATH = "/audio/transcriptions";

const EXTENSION = /\.(?:flac|mp3|mp4|mpeg|mpga|m4a|ogg|wav|webm)$/;
const FIELDS = ["file", "model", "language", "prompt", "response_format", "temperature"];
const MAX_BYTES = 25 * 1024 * 1024;

function readBindingInputs(body: Buffer): SeenSpeech {
  const { model, audio } = JSON.parse(body.toString());
  demand(model === "@cf/openai/whisper-large-v3-turbo", `${model} does not take audio in base64.`);
  demand(typeof audio === "string" && !/[^\w+/=]/.test(audio), "Type mismatch of '/audio'.");
  return { model, bytes: new Uint8Array(Buffer.from(audio, "base64")) };
}

async function readForm(body: Buffer, type = ""): Promise<SeenSpeech> {
  demand(type.startsWith("multipart/form-data"), "The body must be multipart/form-data.");
  const form = await new Response(body, { headers: { "content-type": type } }).formData().catch(() => {
    throw new Refused("Could not parse multipart form.");
  });
  for (const field of form.keys()) demand(FIELDS.includes(field), `Unknown field "${field}".`);
  const [model, file] = [form.get("model"), form.get("file")];
  demand(typeof model === "string" && model !== "", "You must provide a model parameter.");
  demand((form.get("response_format") ?? "json") === "json", "This server answers only in json.");
  demand(file instanceof File, "file: Expected an upload.");
  demand(EXTENSION.test(file.name), `Invalid file format. Supported formats: ${EXTENSION.source}`);
  return { model, name: file.name, bytes: await file.bytes() };
}

export async function readSpeech(
  body: Buffer,
  type: string | undefined,
  dialect: Dialect,
): Promise<SeenSpeech> {
  const speech = dialect.flavour === "workers-ai" ? readBindingInputs(body) : await readForm(body, type);
  demand(speech.bytes.length > 0, "The audio file is empty.");
  demand(speech.bytes.length <= MAX_BYTES, "Maximum content size limit exceeded.", { status: 413 });
  return speech;
}
