// Stands in for Miniflare, and reads the Worker's counters before workerd is stopped. Its objects share its isolate.
import * as real from "miniflare";
import { readHits, saveHits } from "./files.ts";

export * from "miniflare";

const ENTRYPOINT = "Coverage";
const READ_TIMEOUT_MS = 5000;

/** What src/cli/runtime.ts passes. The first module is the main one. */
type Options = Parameters<typeof real.convertV4MiniflareOptions>[0] & {
  modules: { contents: string }[];
  unsafeDirectSockets: object[];
};

export function convertV4MiniflareOptions(options: Options): real.MiniflareOptions {
  const [main] = options.modules;
  if (main) main.contents += `export const ${ENTRYPOINT} = { fetch: () => new Response((${readHits})()) };`;
  options.unsafeDirectSockets.push({ host: "127.0.0.1", port: 0, entrypoint: ENTRYPOINT });
  return real.convertV4MiniflareOptions(options);
}

export class Miniflare extends real.Miniflare {
  override async dispose(): Promise<void> {
    try {
      const url = await this.unsafeGetDirectURL(undefined, ENTRYPOINT);
      const response = await real.fetch(url, { signal: AbortSignal.timeout(READ_TIMEOUT_MS) });
      if (response.ok) saveHits(await response.text());
    } catch {
      // Some tests keep workerd from starting, or crash it. What is lost can only lower the figure.
    }
    await super.dispose();
  }
}
