import { connect, type Status } from "./api.ts";
import type { Bundle } from "./build.ts";
import { newSecret } from "./data-folder.ts";
import { startRuntime } from "./runtime.ts";
import { inScratchFolder } from "./scratch.ts";
import type { Variables } from "./variables.ts";
import { guardWorkerd } from "./workerd-guard.ts";
import type { WranglerConfig } from "./wrangler-config.ts";

/**
 * Starts the bundle on empty storage and asks for its status, which rejects if the settings are bad. Only the
 * Worker can judge them, since a plugin brings its own schema and may not be able to run under Node.
 */
export function tryOut(bundle: Bundle, wrangler: WranglerConfig, given: Variables): Promise<Status> {
  const variables = { ...given, NAHIDA_ADMIN_TOKEN: newSecret(), NAHIDA_SECRET_KEY: newSecret() };
  guardWorkerd();
  return inScratchFolder(async (dataDir) => {
    const runtime = await startRuntime({
      bundle,
      wrangler,
      dataDir,
      port: 0,
      variables,
      onLog: () => undefined,
    });
    return connect(runtime.url, variables.NAHIDA_ADMIN_TOKEN).status().finally(runtime.stop);
  });
}
