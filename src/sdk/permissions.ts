import type { BotEvents } from "./events.ts";
import type { Manifest } from "./manifest.ts";
import type { Services } from "./services.ts";

/**
 * `instructions` are the files that steer the model: AGENTS.md, SOUL.md, USER.md, HEARTBEAT.md and skills.
 * `shared` is the rest of `shared/`, and `chat` the rest of the chat's own.
 */
export const ZONES = ["chat", "shared", "instructions"] as const;
export type Zone = (typeof ZONES)[number];

/** A whole service, or a part of one. Each covers the longer ones that start with it. */
export type Scope =
  | keyof Services
  | `workspace:${"read" | "write" | "manage"}`
  | `workspace:${"read" | "write"}:${Zone}`
  | `memory:${"read" | "write"}`
  | `nodes:${"call" | "manage"}`
  | `nodes:call:${string}`;

/** A value itself, or the config key that holds it. The key may be a path, with `*` for every entry. */
export type Rule = string | { config: string };

/** What a plugin may reach. Anything else throws `PermissionDenied`, and is audited. */
export interface Permissions {
  /**
   * Host names (`*.example.com` covers subdomains), or the config key of a URL whose origin is allowed.
   * `"public"` allows any other http(s) address that is not private, local or reserved.
   */
  network?: Rule[];
  /** They act with the caller's rights, in the caller's chat. */
  services?: Scope[];
  /** The paths of its webhooks and sockets. */
  routes?: string[];
  /** The ids of the channels that it adds. It speaks for everyone on them. */
  channels?: string[];
  /** The ids of the provider types that it adds. Each gets its own key, and the conversations sent to it. */
  providers?: string[];
  /** The variables that it may read or guard a route with, besides those in its manifest's `env`. */
  secrets?: string[];
  /** The events that it hears, from every chat. */
  events?: (keyof BotEvents)[];
  /** Where `send` may write: `"owners"`, an identity, a session's id, or `"anywhere"`. */
  send?: Rule[];
  /** `askModel`. */
  model?: boolean;
  /** `store` and `blobs`. */
  storage?: boolean;
}

/**
 * The values at a path, in which `*` stands for every key.
 *
 * @example valuesAt(config, ["servers", "*", "url"])
 */
export function valuesAt(value: unknown, [key, ...rest]: string[]): unknown[] {
  if (key === undefined) return [value ?? []].flat();
  if (!(value instanceof Object)) return [];
  const children: unknown[] = key === "*" ? Object.values(value) : [Reflect.get(value, key)];
  return children.flatMap((child) => valuesAt(child, rest));
}

type Holder = Pick<Manifest, "permissions" | "env">;

/**
 * Whether the permissions name this host, themselves or through the config. `"public"` names none.
 *
 * @example namesHost(plugin, config, new URL("https://api.example.com/v1"))
 */
export function namesHost({ permissions }: Holder, config: unknown, url: URL): boolean {
  return (permissions?.network ?? []).some((rule) => {
    if (rule === "public") return false;
    if (typeof rule === "string")
      return rule.startsWith("*.") ? url.hostname.endsWith(rule.slice(1)) : url.hostname === rule;
    // Every address of a scheme that the web does not know has the origin "null".
    return valuesAt(config, rule.config.split(".")).some((value) => {
      const named = URL.parse(String(value));
      return named?.protocol === url.protocol && named.host === url.host;
    });
  });
}

/**
 * Whether the permissions cover a service, or a part of one.
 *
 * @example holdsScope({ permissions: { services: ["workspace:read"] } }, "workspace:read:chat") // true
 */
export function holdsScope({ permissions }: Holder, needed: string): boolean {
  return (permissions?.services ?? []).some((held) => `${needed}:`.startsWith(`${held}:`));
}

/** @example maySendTo(plugin, config, "telegram:42") */
export function maySendTo({ permissions }: Holder, config: unknown, to: string): boolean {
  return (permissions?.send ?? []).some((rule) =>
    typeof rule === "string"
      ? rule === "anywhere" || rule === to
      : valuesAt(config, rule.config.split(".")).includes(to),
  );
}

/** @example mayReadVariable(plugin, "WEATHER_KEY") */
export function mayReadVariable({ permissions, env = {} }: Holder, name: string): boolean {
  return [...(permissions?.secrets ?? []), ...Object.values(env)].includes(name);
}

/**
 * All that a plugin asks for, one line each, to show to an owner or to compare between two versions.
 *
 * @example listPermissions(plugin) // ["network api.example.com", "services memory:read", "storage"]
 */
export function listPermissions({ permissions = {}, env = {} }: Holder): string[] {
  const secrets = [...new Set([...(permissions.secrets ?? []), ...Object.values(env)])];
  return Object.entries({ ...permissions, secrets }).flatMap(([kind, held]) => {
    if (!Array.isArray(held)) return held ? [kind] : [];
    return held.map((rule) => `${kind} ${typeof rule === "string" ? rule : `(setting ${rule.config})`}`);
  });
}
