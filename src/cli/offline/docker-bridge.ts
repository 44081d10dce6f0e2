/**
 * `crossplane render` runs Crossplane in a container, which calls the function at `host.docker.internal`. Docker Desktop
 * leads that to this machine's loopback, but Docker on Linux leads it to the address of its bridge.
 */
import { once } from "node:events";
import { connect, createServer, type Server } from "node:net";
import { networkInterfaces } from "node:os";
import { pipeline } from "node:stream";
import ipaddr from "ipaddr.js";
import { contains } from "../../mesh/ranges.ts";
import { probe } from "../tools/tools.ts";

/** Asked of Docker, because Node does not list a bridge that has no container on it. */
async function bridgeAddress(): Promise<string | undefined> {
  const format = "--format={{range .IPAM.Config}}{{.Gateway}} {{.Subnet}} {{end}}";
  const [first] =
    (await probe(["docker", "network", "inspect", "bridge", format]))?.match(/(\d+\.){3}\d+(\/\d+)?/) ?? [];
  if (!first?.includes("/")) return first;
  // Until it has been restarted once, Docker may name no gateway. It then has the range's first address.
  const [a, b, c, d = 0] = ipaddr.IPv4.networkAddressFromCIDR(first).octets;
  return `${a}.${b}.${c}.${d + 1}`;
}

/** Linux answers for the bridge's address on every link, so a caller must be seen to be on one of Docker's. */
export const isContainer = (address: string, interfaces = networkInterfaces()): boolean =>
  Object.entries(interfaces).some(
    ([name, own = []]) =>
      /^(docker|br-[\da-f]{12}$)/.test(name) &&
      own.some(({ family, cidr }) => family === "IPv4" && cidr && contains(cidr, address)),
  );

/** Passes the connections of this machine's containers on to a port of its loopback. Undefined if there is no bridge. */
export async function relayFromContainers(port: number): Promise<Server | undefined> {
  const host = await bridgeAddress();
  if (!host) return undefined;
  const server = createServer((caller) => {
    if (!isContainer(caller.remoteAddress ?? "")) return void caller.destroy();
    pipeline(caller, connect(port, "127.0.0.1"), caller, () => undefined);
  });
  // If Docker is in a virtual machine or on another machine, the address is not ours.
  return once(server.listen(port, host), "listening").then(
    () => server,
    () => undefined,
  );
}
