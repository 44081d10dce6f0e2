import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { Fault } from "../api/fault.ts";
import { contains, overlap } from "../mesh/ranges.ts";

/** Addresses that a Claim may not dial: they would reach the provider's own pod, or a cloud's metadata service. */
const REFUSED_RANGES: Readonly<Record<string, string>> = {
  "0.0.0.0/8": "an unspecified",
  "::/128": "an unspecified",
  "127.0.0.0/8": "a loopback",
  "::1/128": "a loopback",
  "169.254.0.0/16": "a link-local or metadata",
  "fe80::/10": "a link-local",
  "fd00:ec2::/32": "a metadata",
  "fd20:ce::254/128": "a metadata",
  "100.100.100.200/32": "a metadata",
  "168.63.129.16/32": "a metadata",
  "192.0.0.192/32": "a metadata",
  "224.0.0.0/3": "a multicast or reserved",
  "ff00::/8": "a multicast",
};

/** A NAT64 gateway passes a connection on to the IPv4 address in the last four bytes. */
const behindNat64 = (address: string): string =>
  contains("64:ff9b::/96", address) ? ipaddr.parse(address).toByteArray().slice(-4).join(".") : address;

/** A refused address is allowed only by a range that lies inside its refused range, so 0.0.0.0/0 opens none. */
export function refusal(host: string, address: string, allowedRanges: readonly string[]): Fault | undefined {
  const invalid = allowedRanges.find((range) => !ipaddr.isValidCIDR(range));
  const subject = host === address ? host : `${host} (${address})`;
  const refuse = (problem: string, remedy: string): Fault => new Fault({ reason: "HostNotAllowed", problem, remedy });
  if (invalid !== undefined) {
    return refuse(`allowedHostRanges holds ${invalid}, which is no range`, "write ranges like 192.168.0.0/16");
  }
  const holds = (range: string): boolean => contains(range, address) || contains(range, behindNat64(address));
  const allowing = allowedRanges.filter(holds);
  const bits = (range: string): number => ipaddr.parseCIDR(range)[1];
  const [refused, kind] = Object.entries(REFUSED_RANGES).find(([range]) => holds(range)) ?? [];
  if (refused && !allowing.some((range) => overlap(range, refused) && bits(range) >= bits(refused))) {
    return refuse(`${subject} is ${kind} address`, "name the host by an address that other machines use for it");
  }
  if (allowedRanges.length > 0 && allowing.length === 0) {
    return refuse(
      `${subject} is outside the allowed ranges`,
      "add its range to the ProviderConfig's allowedHostRanges",
    );
  }
  return undefined;
}

export const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");

/** The addresses to dial, IPv4 first. Dialling the name would look it up again, and allow DNS rebinding. */
export async function resolveHost(host: string, allowedRanges: readonly string[]): Promise<string[]> {
  const found = isIP(host)
    ? [{ address: host, family: isIP(host) }]
    : await lookup(host, { all: true }).catch((cause: unknown) => {
        throw new Fault({
          reason: "HostNotFound",
          problem: `The name ${host} does not resolve from inside the cluster`,
          remedy:
            "correct the name, or use the host's address (aliases in ~/.ssh/config and .local names stay on your laptop)",
          cause,
        });
      });
  const addresses = found.sort((a, b) => a.family - b.family || (a.address < b.address ? -1 : 1));
  const refusals = addresses.map(({ address }) => refusal(host, address, allowedRanges));
  const allowed = addresses.filter((_, index) => !refusals[index]).map(({ address }) => address);
  if (allowed.length === 0 && refusals[0]) throw refusals[0];
  return allowed;
}
