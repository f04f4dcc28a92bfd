import ipaddr from "ipaddr.js";
import { isPublicIp } from "./public-ip.ts";

/** Endings that only a local resolver answers, or that no resolver may. */
const LOCAL_NAME =
  /\.(localhost|localdomain|local|internal|intranet|private|corp|home|lan|arpa|onion|test|invalid)$/;

/**
 * Whether this is an http(s) address on the public internet, as far as its spelling shows. `URL` has already
 * turned decimal, octal, hexadecimal and full-width forms of an IP address into the usual one.
 */
export function isPublicAddress({ protocol, hostname }: URL): boolean {
  if (protocol !== "http:" && protocol !== "https:") return false;
  if (hostname.startsWith("[")) return isPublicIp(ipaddr.IPv6.parse(hostname.slice(1, -1)));
  const name = hostname.replace(/\.$/, "");
  if (ipaddr.IPv4.isValid(name)) return isPublicIp(ipaddr.IPv4.parse(name));
  // A resolver completes a name of one label with the local domain.
  const labels = name.split(".");
  return labels.length > 1 && !labels.includes("") && !LOCAL_NAME.test(name);
}
