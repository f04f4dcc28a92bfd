import type { Fetch } from "./context.ts";
import { NahidaError, PermissionDenied } from "./errors.ts";
import type { Facilities, Storage } from "./facilities.ts";
import type { Manifest } from "./manifest.ts";
import { holdsScope, mayReadVariable, maySendTo, namesHost, ZONES, type Zone } from "./permissions.ts";
import { isPublicAddress } from "./public-addresses.ts";
import type { Services } from "./services.ts";

/** Hears of each denial. `needed` is a line such as `listPermissions` gives, or what the caller may not do. */
export type OnDenied = (needed: string) => void;

/** @example throw denial(plugin, "network example.com", onDenied) */
export function denial({ id }: Manifest, needed: string, onDenied: OnDenied): PermissionDenied {
  onDenied(needed);
  return new PermissionDenied(`The plugin ${id} has not declared the permission "${needed}".`);
}

/**
 * The folders and the name in a path of the workspace, as the host reads them.
 *
 * @example segmentsOf("./notes \\ plan.md") // ["notes", "plan.md"]
 */
export function segmentsOf(path: string): string[] {
  return path
    .normalize("NFC")
    .split(/[\\/]/)
    .map((segment) => segment.trim())
    .filter((segment) => segment !== "" && segment !== ".");
}

/**
 * The zone that a path of the workspace is in, however it is spelt.
 *
 * @example zoneOf("./shared/plan.md") // "shared"
 */
export function zoneOf(path: string): Zone {
  const plain = segmentsOf(path).join("/");
  if (/^((agents|soul|user|heartbeat)\.md$|(shared\/)?skills\/)/.test(plain.toLowerCase()))
    return "instructions";
  return plain.startsWith("shared/") ? "shared" : "chat";
}

const field = (value: unknown, key: string): string => String(Reflect.get(Object(value), key));

/** What a call needs. `method` is a path such as `manage.list`, and `first` the call's first argument. */
function scopesFor(service: string, method: string, first: unknown): string[] {
  if (service === "memory")
    return [/^(search|list|get|searchHistory)$/.test(method) ? "memory:read" : "memory:write"];
  if (service === "nodes") {
    const isCall = /^(call|callOrDefer|needsApproval)$/.test(method);
    return [isCall ? `nodes:call:${field(first, "capability")}` : "nodes:manage"];
  }
  if (service !== "workspace") return [service];
  if (method.startsWith("manage.")) return ["workspace:manage"];
  // A listing has files of every zone.
  if (method === "list" || method === "search") return ZONES.map((zone) => `workspace:read:${zone}`);
  const access = /^(read|readBytes|checkOut)$/.test(method) ? "read" : "write";
  const paths = [first].flat().map((item) => (method === "checkIn" ? field(item, "path") : String(item)));
  return paths.map((path) => `workspace:${access}:${zoneOf(path)}`);
}

/**
 * The services as a plugin gets them: each call is checked against its permissions first.
 *
 * @example const { workspace } = guardServices(plugin, services, (needed) => denied.push(needed));
 */
export function guardServices(plugin: Manifest, services: Services, onDenied: OnDenied): Services {
  function guard<Target extends object>(service: string, target: Target, prefix: string): Target {
    return new Proxy(target, {
      get(_, key) {
        const value: unknown = Reflect.get(target, key);
        if (typeof key !== "string" || !Object.hasOwn(target, key)) return value;
        if (typeof value !== "function")
          return value instanceof Object ? guard(service, value, `${prefix}${key}.`) : value;
        return async (...args: unknown[]) => {
          const missing = scopesFor(service, prefix + key, args[0]).find(
            (scope) => !holdsScope(plugin, scope),
          );
          if (missing) throw denial(plugin, `services ${missing}`, onDenied);
          try {
            return await Reflect.apply(value, target, args);
          } catch (error) {
            // A built-in tool passes on what a model asks for, so its refusals say nothing of the plugin.
            if (error instanceof PermissionDenied && !plugin.builtIn)
              onDenied(`${service}.${prefix}${key}, for this caller`);
            throw error;
          }
        };
      },
    });
  }
  const guarded = Object.entries(services).map(([name, service]) =>
    plugin.builtIn && holdsScope(plugin, name) ? {} : { [name]: guard(name, service, "") },
  );
  return Object.assign({ ...services }, ...guarded);
}

/**
 * The same for the facilities. `open` is called only once a call has passed.
 *
 * @example const { store } = guardFacilities(plugin, config, () => facilities, onDenied);
 */
export function guardFacilities(
  plugin: Manifest,
  config: unknown,
  open: () => Facilities,
  onDenied: OnDenied,
): Facilities {
  const { permissions } = plugin;
  function given(isHeld: boolean | undefined, needed: string): Facilities {
    if (isHeld) return open();
    throw denial(plugin, needed, onDenied);
  }
  const storage = <Value>(of: (facilities: Facilities) => Storage<Value>): Storage<Value> => ({
    get: async (key) => of(given(permissions?.storage, "storage")).get(key),
    put: async (key, value) => of(given(permissions?.storage, "storage")).put(key, value),
    delete: async (key) => of(given(permissions?.storage, "storage")).delete(key),
    list: async (prefix) => of(given(permissions?.storage, "storage")).list(prefix),
  });
  return {
    store: storage(({ store }) => store),
    blobs: storage(({ blobs }) => blobs),
    send: async (to, markdown, options) =>
      given(maySendTo(plugin, config, to), `send ${to}`).send(to, markdown, options),
    askModel: async (question) => given(permissions?.model, "model").askModel(question),
    secret: async (name) => given(mayReadVariable(plugin, name), `secrets ${name}`).secret(name),
  };
}

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may hold a key, and stays with the origin that it was meant for. */
const HARMLESS_HEADERS = ["accept", "accept-language", "content-type", "range", "user-agent"];

/**
 * A `fetch` that asks `route` about every address, those of redirects too. `route` throws to refuse one.
 *
 * @example const fetch = guardFetch((url) => (namesHost(plugin, config, url) ? globalThis.fetch : refuse(url)));
 */
export function guardFetch(route: (url: URL) => Fetch): Fetch {
  return async (input, init) => {
    let url = new URL(input instanceof Request ? input.url : input);
    if (init?.redirect !== "follow")
      return route(url)(input instanceof Request ? input : url.href, { ...init, redirect: "manual" });

    const request = new Request(input instanceof Request ? input : url.href, init);
    let { method } = request;
    let headers = [...request.headers];
    let body = request.body && (await request.arrayBuffer());
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const { signal } = request;
      const response = await route(url)(url.href, { method, headers, body, signal, redirect: "manual" });
      const { status } = response;
      const location = REDIRECTS.includes(status) && response.headers.get("location");
      if (!location) return response;
      await response.body?.cancel();
      const next = new URL(location, url);
      if (next.origin !== url.origin) headers = headers.filter(([name]) => HARMLESS_HEADERS.includes(name));
      if (status === 303 ? method !== "HEAD" : status < 303 && method === "POST") {
        [method, body] = ["GET", null];
        headers = headers.filter(([name]) => !name.startsWith("content-"));
      }
      url = next;
    }
    throw new NahidaError(`The address redirects more than ${MAX_REDIRECTS} times.`);
  };
}

/**
 * A plugin's `fetch`. A host that its permissions name goes to `fetch`, and any other that `"public"` covers to
 * `fetchPublic`.
 *
 * @example const fetch = guardNetwork(plugin, config, { fetch, fetchPublic }, onDenied);
 */
export function guardNetwork(
  plugin: Manifest,
  config: unknown,
  network: { fetch: Fetch; fetchPublic: Fetch },
  onDenied: OnDenied,
): Fetch {
  return guardFetch((url) => {
    if (namesHost(plugin, config, url)) return network.fetch;
    const isOpen = plugin.permissions?.network?.includes("public");
    if (isOpen && isPublicAddress(url)) return network.fetchPublic;
    onDenied(`network ${url.host}`);
    throw new PermissionDenied(
      isOpen
        ? `${url.protocol}//${url.host} is not a public web address.`
        : `The plugin ${plugin.id} may not reach ${url.host}.`,
    );
  });
}
