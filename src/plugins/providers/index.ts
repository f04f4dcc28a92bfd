import { definePlugin, type Provider } from "nahida-sdk";
import { exchange, type Protocol } from "./exchange.ts";
import type { Preset } from "./preset.ts";
import { PRESETS } from "./presets.ts";

/** Each SDK is evaluated on first use, so that an isolate which calls no model does not pay for it. */
async function loadProtocol(preset: Preset): Promise<Protocol> {
  switch (preset.protocol) {
    case "chat":
      return (await import("./chat/protocol.ts")).chatProtocol(preset);
    case "responses":
      return (await import("./responses/protocol.ts")).responsesProtocol(preset);
    case "messages":
      return (await import("./messages/protocol.ts")).messagesProtocol(preset);
  }
}

function toProvider(preset: Preset): Provider {
  const { id, baseUrl, auth, models } = preset;
  let protocol: Protocol | undefined;
  return {
    id,
    baseUrl,
    auth,
    models,
    async complete(request, context) {
      protocol ??= await loadProtocol(preset);
      return exchange(protocol, request, context);
    },
    transcribe:
      preset.transcribes &&
      (async (speech, context) => (await import("./transcription.ts")).transcribe(preset, speech, context)),
    embed:
      preset.embeds &&
      (async (batch, context) => (await import("./embeddings.ts")).embed(preset, batch, context)),
  };
}

export const PROVIDERS: readonly Provider[] = PRESETS.map(toProvider);

export default definePlugin({
  id: "providers",
  name: "Model providers",
  builtIn: true,
  version: "1.0.0",
  permissions: { providers: PROVIDERS.map(({ id }) => id) },
  setup(bot) {
    for (const provider of PROVIDERS) bot.registerProvider(provider);
  },
});
