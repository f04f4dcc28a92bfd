import ipaddr from "ipaddr.js";

/** All public IPv6 lies in this block. Outside it are forms that wrap an IPv4 address, such as `::7f00:1`. */
const GLOBAL_UNICAST = "2000::/3";

export function isPublicIp(address: ipaddr.IPv4 | ipaddr.IPv6): boolean {
  if (address.range() !== "unicast") return false;
  return address instanceof ipaddr.IPv4 || address.match(ipaddr.IPv6.parseCIDR(GLOBAL_UNICAST));
}
