import { once } from "node:events";
import { flushCompileCache } from "node:module";
import { resolve } from "node:path";
import { explain } from "../../sdk/errors.ts";
import { connect } from "../api.ts";
import { reportReady } from "../background.ts";
import { type Bundle, buildOnce } from "../build.ts";
import { buildConsole } from "../build-console.ts";
import { tickCrons } from "../cron.ts";
import { keepSecrets, secretsFile } from "../data-folder.ts";
import { lockDataFolder } from "../data-lock.ts";
import { describeSetup } from "../next-steps.ts";
import { pollChannels } from "../polling.ts";
import type { Project } from "../project.ts";
import { type Runtime, startRuntime } from "../runtime.ts";
import { givenVariables, readVariablesFile, type Variables } from "../variables.ts";
import { guardWorkerd } from "../workerd-guard.ts";
import { readWranglerConfig, type WranglerConfig } from "../wrangler-config.ts";

function localVariables(
  project: Project,
  bundle: Bundle,
  wrangler: WranglerConfig,
  dataDir: string,
): Variables {
  const given = givenVariables(project.variablesFile, [...bundle.variables, ...Object.keys(wrangler.vars)]);
  const { secrets, generated } = keepSecrets(dataDir, given);
  if (generated.length > 0) console.log(`Generated ${generated.join(" and ")} in ${secretsFile(dataDir)}`);
  // As a variable it would override the same setting in either file.
  const formatChosen = "NAHIDA_LOG_FORMAT" in wrangler.vars || JSON.parse(bundle.settings).log?.format;
  return { ...(formatChosen ? {} : { NAHIDA_LOG_FORMAT: "pretty" }), ...secrets, ...given };
}

/** Greets the operator, then does for the bot what Cloudflare and a public address would. */
async function attend(
  runtime: Runtime,
  crons: string[],
  adminToken: string,
  { signal, inBackground, tokenPlace }: { signal: AbortSignal; inBackground: boolean; tokenPlace: string },
): Promise<void> {
  const api = connect(runtime.url, adminToken, signal);
  // Bad settings end the start here, before anything waits on the network.
  const { version, channels } = await api.status();
  tickCrons(crons, runtime, signal);
  console.log(
    `Nahida ${version} is running at ${runtime.url} (${inBackground ? "`nahida stop`" : "Ctrl+C"} stops it)`,
  );
  console.log(`Open that address for the console, and log in with NAHIDA_ADMIN_TOKEN${tokenPlace}.`);
  const polling = pollChannels(api, channels, signal);
  await api.setup({ registerWebhooks: false }).then(
    (setup) => console.log(describeSetup(setup, runtime.url)),
    (error) => signal.aborted || console.error(`Set-up failed. ${explain(error)}`),
  );
  // Node would write it on exit only, and a bot is often killed.
  flushCompileCache();
  if (inBackground) reportReady();
  await polling;
}

export async function start(
  project: Project,
  options: { port: number; data: string; asBackground?: boolean },
): Promise<void> {
  const dataDir = resolve(options.data);
  const wrangler = readWranglerConfig(project.wranglerFile);
  // A fault in it should not wait for the build.
  readVariablesFile(project.variablesFile);
  await buildConsole();
  const bundle = await buildOnce(project);
  const lock = lockDataFolder(dataDir);
  const stopping = new AbortController();
  const failure = Promise.withResolvers<never>();
  let runtime: Runtime | undefined;
  try {
    const variables = localVariables(project, bundle, wrangler, dataDir);
    const isKept =
      readVariablesFile(secretsFile(dataDir)).NAHIDA_ADMIN_TOKEN === variables.NAHIDA_ADMIN_TOKEN;
    guardWorkerd();
    runtime = await startRuntime({
      bundle,
      wrangler,
      dataDir,
      port: options.port,
      variables,
      onFailure: failure.reject,
    });
    lock.announce(runtime.url);
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      // Miniflare's own handler would exit at once, with an error code and without waiting for workerd.
      process.removeAllListeners(signal).on(signal, () => stopping.abort());
    }
    await Promise.race([
      once(stopping.signal, "abort"),
      failure.promise,
      attend(runtime, wrangler.triggers.crons, variables.NAHIDA_ADMIN_TOKEN ?? "", {
        signal: stopping.signal,
        inBackground: options.asBackground === true,
        tokenPlace: isKept ? ` from ${secretsFile(options.data)}` : "",
      }),
    ]);
  } finally {
    stopping.abort();
    await runtime?.stop();
    lock.release();
  }
  console.log("Stopped.");
}
