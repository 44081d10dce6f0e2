import { expect } from "vitest";
import { lab } from "../../e2e/support/cluster.ts";
import { internetNetwork, servicesAddress } from "../../lab/addresses.ts";
import { eventually } from "../../lab/index.ts";
import { MEGABYTE } from "../check.ts";
import { A, addressOf, B, check } from "./environment.ts";

// A message begins with its type and three zero bytes. Each type but the last has one size, to which UDP adds 8.
const message = (type: number, size: string) => `(udp[4:2] - 8 ${size} and udp[8:4] = ${type << 24})`;
const WIREGUARD = `(${[message(1, "= 148"), message(2, "= 92"), message(3, "= 64"), message(4, ">= 32")].join(" or ")})`;
const SSH = "(tcp port 22)";
// IPv6 finds its neighbours by multicast, as IPv4 does by ARP.
const NEIGHBOURS = "(arp or ip6 multicast)";
// containerd keeps its connections to the registry open after a pull. These segments carry nothing.
const IDLE_PULLS = `(host ${servicesAddress} and tcp port 5000 and ip[2:2] = (ip[0] & 15) * 4 + (tcp[12] >> 4) * 4)`;

const bytes = (packets: string[]) => packets.reduce((sum, line) => sum + Number(/length (\d+):/.exec(line)![1]), 0);

/**
 * Runs the check under a capture, after a first run that pulls the images. The capture takes every packet of the two
 * hosts, and every packet of the laptop but those with the lab's DNS and registry or with hosts of other tests.
 */
export async function passesInPrivate(nodes: string[]) {
  await check.passes(nodes);
  const [a, b] = [await addressOf(A), await addressOf(B)];
  const outer = `${internetNetwork.prefix}.0/24`;
  const others = `host ${servicesAddress} or (src net ${outer} and dst net ${outer})`;
  await lab.capture(`host ${a} or host ${b} or not (${others})`, async (packets) => {
    await check.passes(nodes);

    // A plain packet to WireGuard's own port shows what would be caught, and that all before it has been written.
    await lab.on(A.host, ["bash", "-c", `printf %064d 0 >/dev/udp/${b}/51820`]);
    const planted = expect.stringMatching(new RegExp(`${a}\\.\\d+ > ${b}\\.51820: UDP, length 64$`));
    const strays = () => packets(`not (${WIREGUARD} or ${SSH} or ${NEIGHBOURS} or ${IDLE_PULLS})`);
    await eventually("the planted packet being caught", async () => expect(await strays()).toContainEqual(planted));
    expect(await strays()).toEqual([planted]);

    const seen = { wireGuard: bytes(await packets(WIREGUARD)), ssh: bytes(await packets(SSH)) };
    console.log(`Captured ${seen.wireGuard} bytes of WireGuard and ${seen.ssh} of SSH`);
    // Two megabytes each way between every pair of nodes that are not both at home.
    const pairs = 2 * (nodes.length - 2) + 1;
    expect(seen.wireGuard + seen.ssh).toBeGreaterThan(pairs * 4 * MEGABYTE);
  });
}
