// The part of Cloudflare's API that `wrangler deploy` uses, for the real wrangler to talk to. The paths, the shapes
// and the codes are those in wrangler's source. It runs each upload on workerd, with the bindings that came with it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { type Runtime, startRuntime } from "../../src/cli/runtime.ts";
import { parseWranglerConfig } from "../../src/cli/wrangler-config.ts";

const ACCOUNT = "0123456789abcdef0123456789abcdef";
const TOKEN = "a-token-for-the-test-server";
const SUBDOMAIN = "example";
const MAX_VARIABLE_BYTES = 5 * 1024;

const binding = z.looseObject({ name: z.string(), type: z.string(), text: z.string().optional() });
const uploadMetadata = z.looseObject({
  main_module: z.literal("index.js"),
  compatibility_date: z.string(),
  bindings: z.array(binding),
  keep_bindings: z.array(z.string()).default([]),
  exports: z.record(z.string(), z.looseObject({ type: z.string(), storage: z.string().optional() })),
});
type Binding = z.infer<typeof binding>;

class Refusal extends Error {
  readonly status: number;
  readonly code: number;

  constructor(status: number, code: number, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** An account on the Free plan with no payment method, and room for one Worker. */
export class Cloudflare {
  r2Enabled = false;
  readonly zones = ["example.com"];
  readonly databases: { name: string; uuid: string }[] = [];
  readonly buckets: string[] = [];
  /** Requests that it has no route for. */
  readonly unknown: string[] = [];
  bindings: Binding[] = [];
  crons: string[] = [];
  domains: string[] = [];
  assets: string[] = [];
  onWorkersDev = false;
  uploads = 0;
  #name: string | undefined;
  #runtime: Runtime | undefined;
  readonly #dataDir: string;
  readonly #api = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    const request = new Request(`http://127.0.0.1${incoming.url}`, {
      method: incoming.method,
      headers: Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]),
      body: body.length > 0 ? body : undefined,
    });
    const [status, answer] = await this.#route(request).then(
      (result) => [200, { success: true, errors: [], result }] as const,
      ({ status = 400, code = 10021, message }) =>
        [status, { success: false, errors: [{ code, message }], result: null }] as const,
    );
    outgoing.writeHead(status, { "content-type": "application/json" });
    outgoing.end(JSON.stringify({ ...answer, messages: [] }));
  });
  /** One address for every version of the Worker. */
  readonly #edge = createServer(async (incoming, outgoing) => {
    const body = await buffer(incoming);
    const headers = Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]);
    const init = { method: incoming.method, headers, body: body.length > 0 ? body : undefined };
    const response = this.#runtime && (await fetch(this.#runtime.url + incoming.url, init));
    outgoing.writeHead(response?.status ?? 404).end(await response?.bytes());
  });

  private constructor(dataDir: string) {
    this.#dataDir = dataDir;
  }

  static async start(dataDir: string): Promise<Cloudflare> {
    const cloudflare = new Cloudflare(dataDir);
    for (const server of [cloudflare.#api, cloudflare.#edge])
      await once(server.listen(0, "127.0.0.1"), "listening");
    return cloudflare;
  }

  /** Where the Worker answers, in place of its public address. */
  get workerUrl(): string {
    return `http://127.0.0.1:${(this.#edge.address() as AddressInfo).port}`;
  }

  /** They point wrangler here alone, and away from this user's own login. */
  get variables(): Record<string, string> {
    return {
      CLOUDFLARE_API_BASE_URL: `http://127.0.0.1:${(this.#api.address() as AddressInfo).port}/client/v4`,
      CLOUDFLARE_API_TOKEN: TOKEN,
      CLOUDFLARE_ACCOUNT_ID: ACCOUNT,
      WRANGLER_SEND_METRICS: "false",
      WRANGLER_SEND_ERROR_REPORTS: "false",
      HOME: this.#dataDir,
      XDG_CONFIG_HOME: this.#dataDir,
    };
  }

  get secrets(): Record<string, string> {
    const secrets = this.bindings.filter(({ type }) => type === "secret_text");
    return Object.fromEntries(secrets.map(({ name, text }) => [name, text ?? ""]));
  }

  async #route(request: Request): Promise<unknown> {
    if (request.headers.get("authorization") !== `Bearer ${TOKEN}`)
      throw new Refusal(403, 10000, "Authentication error");
    const { pathname } = new URL(request.url);
    const route = `${request.method} ${pathname.replace(`/client/v4/accounts/${ACCOUNT}`, "")}`;
    if (route.includes(" /r2/") && !this.r2Enabled)
      throw new Refusal(403, 10042, "Please enable R2 through the Cloudflare Dashboard.");
    const [, method, kind, name, rest] =
      /^(\w+) \/workers\/(scripts|services|workers)\/([\w-]+)(.*)$/.exec(route) ?? [];
    const answer = name
      ? await this.#onWorker(`${method} ${kind}${rest}`, name, request)
      : await this.#onAccount(route, request);
    if (answer !== undefined) return answer;
    this.unknown.push(route);
    throw new Refusal(404, 7003, "No route for that URI");
  }

  async #onAccount(route: string, request: Request): Promise<unknown> {
    const named = async () => z.object({ name: z.string() }).parse(await request.json()).name;
    switch (route) {
      case "GET /workers/subdomain":
        return { subdomain: SUBDOMAIN };
      case "GET /d1/database":
        return this.databases;
      case "POST /d1/database":
        this.databases.push({ name: await named(), uuid: crypto.randomUUID() });
        return this.databases.at(-1);
      case "GET /r2/buckets":
        return { buckets: this.buckets.map((name) => ({ name })) };
      case "POST /r2/buckets":
        this.buckets.push(await named());
        return {};
      default: {
        const name = /^GET \/r2\/buckets\/(.+)/.exec(route)?.[1];
        if (name && !this.buckets.includes(name))
          throw new Refusal(404, 10006, "The specified bucket does not exist.");
        return name && { name };
      }
    }
  }

  async #onWorker(route: string, name: string, request: Request): Promise<unknown> {
    if (route === "PUT scripts") return this.#upload(name, await request.formData());
    if (route === "POST scripts/assets-upload-session") {
      this.assets = Object.keys(
        z.object({ manifest: z.looseObject({}) }).parse(await request.json()).manifest,
      );
      return { jwt: "assets", buckets: [] };
    }
    if (name !== this.#name) throw new Refusal(404, 10007, "This Worker does not exist on your account.");
    switch (route) {
      case "GET services":
        return { default_environment: { script: { tag: "tag", last_deployed_from: "wrangler" } } };
      case "GET workers":
        return { subdomain: { enabled: this.onWorkersDev, url: `https://${name}.${SUBDOMAIN}.workers.dev` } };
      case "GET scripts/secrets":
        return Object.keys(this.secrets).map((secret) => ({ name: secret, type: "secret_text" }));
      case "GET scripts/settings":
        return { bindings: this.bindings.map(({ text: _, ...shown }) => shown) };
      case "GET scripts/deployments":
        return { deployments: [{ id: "one", versions: [{ version_id: "one", percentage: 100 }] }] };
      case "POST scripts/subdomain": {
        const wanted = z.looseObject({ enabled: z.boolean() }).parse(await request.json());
        this.onWorkersDev = wanted.enabled;
        return wanted;
      }
      case "PUT scripts/schedules":
        this.crons = z
          .array(z.object({ cron: z.string() }))
          .parse(await request.json())
          .map(({ cron }) => cron);
        return {};
      case "POST scripts/domains/changeset":
        return { added: [], removed: [], updated: [], conflicting: [] };
      case "PUT scripts/domains/records": {
        const { origins } = z
          .object({ origins: z.array(z.object({ hostname: z.string() })) })
          .parse(await request.json());
        if (!origins.every(({ hostname }) => this.zones.some((zone) => `.${hostname}`.endsWith(`.${zone}`))))
          throw new Refusal(400, 10082, "Can't infer zone from route, please specify zone.");
        this.domains = origins.map(({ hostname }) => hostname);
        return {};
      }
      default:
        return undefined;
    }
  }

  #resolved(given: Binding): Binding {
    const found = given.type === "inherit" ? this.bindings.find(({ name }) => name === given.name) : given;
    const isMissing =
      (found?.type === "d1" && !this.databases.some(({ uuid }) => uuid === found.database_id)) ||
      (found?.type === "r2_bucket" && !this.buckets.includes(String(found.bucket_name)));
    if (!found || isMissing) throw new Error(`The binding ${given.name} names nothing that exists.`);
    if (found.type === "worker_loader") throw new Error("Dynamic Workers need a paid plan.");
    if (Buffer.byteLength(found.text ?? "") > MAX_VARIABLE_BYTES)
      throw new Error(`${given.name} is too large.`);
    return found;
  }

  async #upload(name: string, form: FormData): Promise<object> {
    const metadata = uploadMetadata.parse(JSON.parse(String(form.get("metadata"))));
    const kept = this.bindings.filter(
      (old) =>
        metadata.keep_bindings.includes(old.type) && !metadata.bindings.some((one) => one.name === old.name),
    );
    const bindings = [...kept, ...metadata.bindings.map((one) => this.#resolved(one))];
    const ofType = (wanted: string): Binding[] => bindings.filter(({ type }) => type === wanted);
    const objects = ofType("durable_object_namespace").map(({ name, class_name }) => {
      if (metadata.exports[String(class_name)]?.storage === "sqlite")
        return { name, class_name: String(class_name) };
      throw new Refusal(400, 10097, "Durable Objects on the Free plan must use SQLite.");
    });
    const bundle = { modules: {} as Record<string, string>, wasm: {} as Record<string, Uint8Array> };
    for (const [file, part] of form) {
      if (typeof part === "string") continue;
      if (part.type === "application/wasm") bundle.wasm[file] = await part.bytes();
      if (part.type === "application/javascript+module") bundle.modules[file] = await part.text();
    }
    const texts = [...ofType("plain_text"), ...ofType("secret_text")];
    await this.#runtime?.stop();
    this.#runtime = await startRuntime({
      bundle,
      dataDir: this.#dataDir,
      port: 0,
      loader: false,
      onLog: () => undefined,
      variables: Object.fromEntries(texts.map(({ name, text }) => [name, text ?? ""])),
      wrangler: {
        ...parseWranglerConfig("", `compatibility_date = "${metadata.compatibility_date}"`),
        d1_databases: ofType("d1").map(({ name }) => ({ binding: name })),
        r2_buckets: ofType("r2_bucket").map(({ name }) => ({ binding: name })),
        durable_objects: { bindings: objects },
      },
    });
    this.bindings = bindings;
    this.#name = name;
    this.uploads++;
    return { id: name, tag: "tag", deployment_id: crypto.randomUUID().replaceAll("-", "") };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const server of [this.#api, this.#edge]) server.close().closeAllConnections();
    await this.#runtime?.stop();
  }
}
