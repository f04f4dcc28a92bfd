import ipaddr from "ipaddr.js";

/** Endings that only a local resolver answers, or that no resolver may. */
const LOCAL_NAME =
  /\.(localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa|onion|test|invalid)$/;

/** All public IPv6 lies in this block. Outside it are forms that wrap an IPv4 address, such as `::7f00:1`. */
const GLOBAL_UNICAST = "2000::/3";

/**
 * Whether this is an http(s) address on the public internet, as far as its spelling shows. `URL` has already
 * turned decimal, octal, hexadecimal and full-width forms of an IP address into the usual one.
 */
export function isPublicAddress({ protocol, hostname }: URL): boolean {
  if (protocol !== "http:" && protocol !== "https:") return false;
  if (hostname.startsWith("[")) {
    const address = ipaddr.IPv6.parse(hostname.slice(1, -1));
    return address.range() === "unicast" && address.match(ipaddr.IPv6.parseCIDR(GLOBAL_UNICAST));
  }
  const name = hostname.replace(/\.$/, "");
  if (ipaddr.IPv4.isValid(name)) return ipaddr.IPv4.parse(name).range() === "unicast";
  // A resolver completes a name of one label with the local domain.
  const labels = name.split(".");
  return labels.length > 1 && !labels.includes("") && !LOCAL_NAME.test(name);
}
