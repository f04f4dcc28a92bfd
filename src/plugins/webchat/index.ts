import {
  ChannelError,
  codeBlock,
  definePlugin,
  type Feed,
  type PluginContext,
  WEB_CHANNEL,
} from "nahida-sdk";

/** A reply of this length fits a row, together with its parts. */
const LONGEST_WHOLE = 250_000;

function feedOf({ feed }: PluginContext): Feed {
  if (feed) return feed;
  throw new ChannelError("This is no web chat.", { permanent: true });
}

export default definePlugin({
  id: "webchat",
  name: "Web chat",
  description: "Chat in the console, in the terminal, and through the OpenAI-compatible endpoint.",
  builtIn: true,
  version: "1.0.0",
  permissions: { channels: [WEB_CHANNEL] },
  setup(bot) {
    bot.registerChannel({
      id: WEB_CHANNEL,
      limits: { length: LONGEST_WHOLE, spans: 0 },
      promptHint: () => "This chat shows GitHub-flavoured Markdown, tables included.",
      isConfigured: () => true,
      pace: () => ({ burst: 1, intervalMs: 0 }),
      privateChat: (senderId) => ({ channel: WEB_CHANNEL, id: senderId, kind: "private" }),
      // The reader renders the Markdown, so a reply goes whole and as it was written.
      bundles: {
        wants: ({ markdown }) => markdown.length <= LONGEST_WHOLE,
        send: async (_, { markdown, buttons }, context) => void feedOf(context).post({ markdown, buttons }),
      },
      send: async (_, { text, buttons }, context) =>
        void feedOf(context).post({ markdown: codeBlock(text), buttons }),
      async sendFile(_, { id, caption }, context) {
        feedOf(context).postFile(id, caption);
        return { form: "file" };
      },
      async download(ref, context) {
        const bytes = await feedOf(context).read(ref);
        if (!bytes) throw new ChannelError("The upload is no longer kept.", { permanent: true });
        return new Response(bytes);
      },
    });
  },
});
