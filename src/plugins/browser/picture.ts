import { NahidaError, type NodeResult } from "nahida-sdk";

const MAX_BYTES = 10_000_000;

export async function pictureOf({ body }: NodeResult): Promise<Uint8Array> {
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MAX_BYTES) throw new NahidaError(`The picture has more than ${MAX_BYTES} bytes.`);
      controller.enqueue(chunk);
    },
  });
  return new Response(body?.pipeThrough(counter)).bytes();
}
