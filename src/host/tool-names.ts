/** Every provider takes 64 characters of `[\w-]`. */
const MAX_NAME = 64;
const MAX_SERVER = 20;

/** FNV-1a, as 7 characters. */
function hashOf(text: string): string {
  const hash = new TextEncoder()
    .encode(text)
    .reduce((sum, byte) => Math.imul(sum ^ byte, 0x01000193), 0x811c9dc5);
  return (hash >>> 0).toString(36).padStart(7, "0");
}

/**
 * A name that has to change ends in a hash of the original. So it differs from those that change alike, and
 * does not depend on what else is listed. The result never holds the separator, `__`.
 */
function safe(name: string, length: number): string {
  const words = name.match(/[A-Za-z0-9-]+/g)?.join("_") ?? "";
  if (words === name && name.length > 0 && name.length <= length) return name;
  const hash = hashOf(name);
  const start = words.slice(0, length - hash.length - 1).replace(/_$/, "");
  return start ? `${start}_${hash}` : hash;
}

/** What the names of all a server's tools start with. */
export function prefixOf(source: string, server: string): string {
  return `${source}__${safe(server, MAX_SERVER)}__`;
}

export function toolNameOf(prefix: string, tool: string): string {
  return prefix + safe(tool, MAX_NAME - prefix.length);
}
