import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { getCACertificates } from "node:tls";
import {
  convertV4MiniflareOptions,
  Log,
  LogLevel,
  Miniflare,
  MiniflareCoreError,
  type Request,
  type Response,
} from "miniflare";
import { NahidaError } from "../sdk/errors.ts";
import { type Bundle, MAIN_MODULE } from "./build.ts";
import { serveConsoleFile } from "./console-files.ts";
import { readWranglerConfig, type WranglerConfig } from "./wrangler-config.ts";

const HOST = "127.0.0.1";

/** Stored objects are filed under this name, so it does not follow the name in wrangler.toml. */
export const WORKER_NAME = "nahida";

/**
 * The public port is a socket straight into the Worker, which skips Miniflare's router and its /cdn-cgi/
 * paths. Such a socket also takes Cap'n Proto calls, with no secret, to every handler of its entrypoint.
 * So it gets an entrypoint that has `fetch` alone.
 */
const PUBLIC_ENTRYPOINT = "LocalHttp";
/**
 * The cron trigger comes as a request to Miniflare's own port, under a path that only this process knows. Miniflare's
 * way of calling `scheduled` blocks Node, and never returns if workerd is waiting for Node to read its log.
 */
const CRON_PATH = `/${randomUUID()}`;
const LOCAL_MODULE = `
import worker from "./${MAIN_MODULE}";
export * from "./${MAIN_MODULE}";
export default {
  async fetch(request, env, context) {
    if (!request.url.endsWith("${CRON_PATH}")) return worker.fetch(request, env, context);
    try {
      await worker.scheduled(await request.json(), env, context);
      return new Response();
    } catch (error) {
      return new Response(String(error), { status: 500 });
    }
  },
};
export const ${PUBLIC_ENTRYPOINT} = {
  fetch: (request, env, context) =>
    request.url.startsWith("/console/", request.url.indexOf("/", "https://".length))
      ? env.CONSOLE_FILES.fetch(request.url)
      : worker.fetch(request, env, context),
};
`;

export interface RuntimeOptions {
  bundle: Pick<Bundle, "modules"> & Partial<Pick<Bundle, "wasm">>;
  dataDir: string;
  /** 0 picks a free port. */
  port: number;
  variables: Record<string, string>;
  /** Gets each line that workerd or the Worker logs. By default they go to standard output. */
  onLog?: (line: string, level: string) => void;
  /** Defaults to the package's wrangler.toml. */
  wrangler?: WranglerConfig;
  /** For tests: enables `miniflare.unsafeGetDurableObjectStorage(WORKER_NAME, ...)`. */
  unsafeInspectDurableObjects?: boolean;
  /** For tests: answers in place of the internet, for plugins with the network permission `"public"`. */
  internet?: (request: Request) => Response | Promise<Response>;
  /** For tests: false leaves out the Worker Loader, as the Free plan does. */
  loader?: boolean;
  /** For profiling: opens the V8 inspector, which has no authentication, at `miniflare.getInspectorURL()`. */
  unsafeInspector?: boolean;
  /** Called if workerd dies and cannot be started again. */
  onFailure?: (error: Error) => void;
}

export interface Runtime {
  /** With no trailing slash. It stays the same when a crashed workerd is restarted. */
  url: string;
  miniflare: Miniflare;
  /** Runs the `scheduled` handler, by default for the first cron in wrangler.toml. Rejects if it throws. */
  triggerCron(cron?: string, time?: Date): Promise<void>;
  stop(): Promise<void>;
}

/** Passes on what Miniflare itself has to say, such as that workerd has crashed. */
class RuntimeLog extends Log {
  readonly #write: (line: string, level: string) => void;
  readonly #onError: () => void;

  constructor(write: (line: string, level: string) => void, onError: () => void) {
    super(LogLevel.WARN);
    this.#write = write;
    this.#onError = onError;
  }

  override logWithLevel(level: LogLevel, message: string): void {
    if (level <= LogLevel.WARN) this.#write(message, level === LogLevel.WARN ? "warn" : "error");
    if (level === LogLevel.ERROR) this.#onError();
  }
}

function startFailure(error: unknown, port: number): unknown {
  if (!(error instanceof MiniflareCoreError)) return error;
  const fix = "Choose another with --port.";
  if (error.code === "ERR_ADDRESS_IN_USE") return new NahidaError(`Port ${port} is in use.`, { fix });
  if (/bind\(.*Permission denied/.test(error.message)) {
    return new NahidaError(`This user may not listen on port ${port}.`, { fix });
  }
  return new NahidaError(error.message, { cause: error });
}

/** workerd's own network service, which checks each address after it has resolved the name. */
function publicNetwork() {
  // On Windows workerd finds no certificates by itself. "extra" is NODE_EXTRA_CA_CERTS.
  const trustedCertificates = getCACertificates(process.platform === "win32" ? "default" : "extra");
  return { network: { allow: ["public"], tlsOptions: { trustBrowserCas: true, trustedCertificates } } };
}

/** Runs a bundle on workerd, on 127.0.0.1, with all its state under `dataDir`. */
export async function startRuntime(options: RuntimeOptions): Promise<Runtime> {
  const { wrangler = readWranglerConfig(), onLog = (line) => process.stdout.write(`${line}\n`) } = options;
  const dataDir = resolve(options.dataDir);
  const modules = Object.entries({
    "local.js": LOCAL_MODULE,
    ...options.bundle.modules,
    ...options.bundle.wasm,
  });
  const databases = wrangler.d1_databases.map(({ binding }) => binding);
  const buckets = wrangler.r2_buckets.map(({ binding }) => binding);
  const objects = wrangler.durable_objects.bindings.map(
    ({ name, class_name }) => [name, { className: class_name, useSQLite: true }] as const,
  );

  const miniflare: Miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: HOST,
      port: 0,
      cf: false,
      logRequests: false,
      log: new RuntimeLog(onLog, () => miniflare.ready.catch((error) => options.onFailure?.(error))),
      handleStructuredLogs: ({ message, level }) => onLog(message, level),
      resourcePersistencePath: join(dataDir, "state"),
      unsafeInspectDurableObjects: options.unsafeInspectDurableObjects,
      inspectorPort: options.unsafeInspector ? 0 : undefined,
      name: WORKER_NAME,
      modulesRoot: dataDir,
      modules: modules.map(([name, contents]) => ({
        type: name.endsWith(".wasm") ? "CompiledWasm" : "ESModule",
        path: join(dataDir, name),
        contents,
      })),
      compatibilityDate: wrangler.compatibility_date,
      compatibilityFlags: wrangler.compatibility_flags,
      bindings: { ...wrangler.vars, ...options.variables },
      d1Databases: databases,
      r2Buckets: buckets,
      // Whatever wrangler.toml says, since it takes no paid plan here.
      workerLoaders: options.loader === false ? {} : { LOADER: {} },
      serviceBindings: {
        PUBLIC_NETWORK: options.internet ?? publicNetwork(),
        CONSOLE_FILES: serveConsoleFile,
      },
      durableObjects: Object.fromEntries(objects),
      // It would copy the headers of every outgoing request, and add one that names a made-up zone.
      stripCfConnectingIp: false,
      unsafeDirectSockets: [{ host: HOST, port: options.port, entrypoint: PUBLIC_ENTRYPOINT }],
    }),
  );

  try {
    const { origin } = await miniflare.unsafeGetDirectURL(WORKER_NAME, PUBLIC_ENTRYPOINT);
    return {
      url: origin,
      miniflare,
      async triggerCron(cron = wrangler.triggers.crons[0], scheduledTime = new Date()) {
        const body = JSON.stringify({ cron, scheduledTime: scheduledTime.getTime() });
        const response = await miniflare.dispatchFetch(`http://${HOST}${CRON_PATH}`, {
          method: "POST",
          body,
        });
        const fault = await response.text();
        if (!response.ok) throw new NahidaError(`The cron trigger "${cron}" failed: ${fault}`);
      },
      stop: () => miniflare.dispose(),
    };
  } catch (error) {
    // Disposing cleans up, then rejects with the same error.
    await miniflare.dispose().catch(() => undefined);
    throw startFailure(error, options.port);
  }
}
