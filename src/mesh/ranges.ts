import ipaddr from "ipaddr.js";

// ipaddr.parseCIDR tries IPv6 first and throws internally for IPv4, which is slow.
const parseRange = (range: string): [ipaddr.IPv4 | ipaddr.IPv6, number] =>
  range.includes(":") ? ipaddr.parseCIDR(range) : ipaddr.IPv4.parseCIDR(range);

/** False when the two are of different families. */
export function contains(range: string, address: string): boolean {
  const [network, bits] = parseRange(range);
  const parsed = ipaddr.process(address);
  return parsed.kind() === network.kind() && parsed.match(network, bits);
}

const firstAddress = (range: string): string => parseRange(range)[0].toString();

export const overlap = (a: string, b: string): boolean => contains(a, firstAddress(b)) || contains(b, firstAddress(a));

export const single = (address: string): string => `${address}/32`;

/** The range of that prefix length around an IPv4 range; by default, the range itself without stray host bits. */
export function enclosing(range: string, bits: number = parseRange(range)[1]): string {
  return `${ipaddr.IPv4.networkAddressFromCIDR(`${firstAddress(range)}/${bits}`).toString()}/${bits}`;
}

const toNumber = (address: string): number => Buffer.from(ipaddr.IPv4.parse(address).toByteArray()).readUInt32BE();
const toAddress = (value: number): string => [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
const halfSize = (range: string): number => 2 ** (31 - parseRange(range)[1]);

/** Nodes take addresses from the lower half of the tunnel range. */
export function freeAddress(range: string, taken: ReadonlySet<string>): string | undefined {
  const base = toNumber(firstAddress(enclosing(range)));
  for (let offset = 1; offset < halfSize(range) - 1; offset++) {
    const address = toAddress(base + offset);
    if (!taken.has(address)) return address;
  }
  return undefined;
}

/** A node's second address, in the upper half. A direct path is probed on it while real traffic still takes the hub. */
export const probeAddressOf = (address: string, range: string): string =>
  toAddress(toNumber(address) + halfSize(range));

export const joinHostPort = (host: string, port: number): string =>
  host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
