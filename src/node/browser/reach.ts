import { lookup } from "node:dns/promises";
import { isIP, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";
import ipaddr from "ipaddr.js";
import * as z from "zod";
import { isPublicIp } from "../../sdk/public-ip.ts";

/** A host, or that of an address, as `URL` spells it. */
export function spelt(host: string): string | undefined {
  const address = host.includes("://") ? host : `http://${isIPv6(host) ? `[${host}]` : host}`;
  return URL.canParse(address) ? new URL(address).hostname.replace(/\.$/, "") : undefined;
}

const namedHost = z.string().transform((text, context) => {
  const [, name = "", port] = /^(\[[\da-f:.]+\]|[^\s:/@*?#\\]+)(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const host = spelt(name);
  if (host) return port ? `${host}:${Number(port)}` : host;
  context.addIssue('Write a host, or a host and port, such as nas.lan, 127.0.0.1:3000 or "[::1]:3000".');
  return z.NEVER;
});

export const reachSettings = z.strictObject({
  hosts: z.array(namedHost).default([]),
  internet: z.boolean().default(true),
});
export type Reach = z.infer<typeof reachSettings>;

export interface Network {
  resolve(name: string): Promise<string[]>;
  /** In CIDR form. A home's IPv6 addresses are spelt like public ones. */
  ownSubnets(): string[];
}

export const MACHINE_NETWORK: Network = {
  resolve: async (name) => (await lookup(name, { all: true })).map(({ address }) => address),
  ownSubnets: () =>
    Object.values(networkInterfaces()).flatMap((entries = []) => entries.flatMap(({ cidr }) => cidr ?? [])),
};

function isOutside(address: string, ownSubnets: string[]): boolean {
  const parsed = ipaddr.parse(address);
  const own = ownSubnets.map((subnet) => ipaddr.parseCIDR(subnet));
  return isPublicIp(parsed) && ipaddr.subnetMatch(parsed, { own }, "outside") === "outside";
}

/** The addresses at which a page may reach a host. Throws the reason if there are none. */
export async function addressesFor(
  target: { host: string; port: number },
  { hosts, internet }: Reach,
  network: Network,
): Promise<string[]> {
  const host = spelt(target.host);
  if (!host) throw new Error("A page asked for something that is not a host.");
  const place = `${host}:${target.port}`;
  const isNamed = hosts.includes(host) || hosts.includes(place);
  if (!isNamed && !internet) throw new Error(`${place} is not under browser.hosts in node.yaml.`);

  const bare = host.replace(/^\[|\]$/g, "");
  const addresses = isIP(bare) ? [bare] : await network.resolve(host).catch(() => []);
  if (addresses.length === 0) throw new Error(`The host ${host} was not found.`);
  if (isNamed) return addresses;
  const ownSubnets = network.ownSubnets();
  if (addresses.every((address) => isOutside(address, ownSubnets))) return addresses;
  throw new Error(`${place} is on a private network, and is not under browser.hosts in node.yaml.`);
}
