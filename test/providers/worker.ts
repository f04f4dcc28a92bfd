import { PROVIDERS } from "../../src/plugins/providers/index.ts";

/** Makes the model call that a request describes, and stops it at the first text if asked to. */
export default {
  async fetch(incoming) {
    const { id, baseUrl, request, stop, speech } = await incoming.json();
    const controller = new AbortController();
    const context = {
      connection: { baseUrl, apiKey: "key", headers: {} },
      fetch: (url, init) => fetch(url, init),
      signal: controller.signal,
      onText: () => stop && controller.abort(new Error("Stopped.")),
    };
    const provider = PROVIDERS.find((candidate) => candidate.id === id);
    if (speech) {
      return Response.json(
        await provider.transcribe({ ...speech, bytes: Uint8Array.from(speech.bytes) }, context),
      );
    }
    return Response.json(
      await provider.complete(request, context).catch(({ kind, message }) => ({ kind, message })),
    );
  },
};
