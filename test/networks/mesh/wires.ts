// The network between the laptop and the two hosts. The way from a host to the lab's registry stays as it is.
import { lab } from "../../e2e/support/cluster.ts";
import { internetNetwork, servicesAddress } from "../../lab/addresses.ts";
import { addressOf as outerAddress, machineNamed, portOf } from "../../lab/machine/machine.ts";
import { A, addressOf, B } from "./environment.ts";

const LAPTOP = "laptop";
export const ROUTER = `${internetNetwork.prefix}.1`;

/** A second network that the hosts share, with the whole pod range on-link. */
export const LAN = { a: "10.244.200.1", b: "10.244.200.2" };

export interface Wires {
  /** nft rules for what arrives at host b, ahead of Docker's own. */
  atB?: string[];
  /** Between the laptop and the hosts, and between the hosts but for `lan`, packets over 1280 bytes and all ICMP vanish. */
  narrow?: boolean;
  lan?: boolean;
  /** The laptop reaches the hosts through a router that gives every connection a random port. */
  nat?: boolean;
}

const setTable = (machine: string, chains = "") =>
  lab.inNetworkOf(machine, ["nft", "-f", "-"], {
    input: `table ip wires\ndelete table ip wires\n${chains && `table ip wires { ${chains}; }\n`}`,
  });

const arrivals = (rules: string[]) =>
  rules.length === 0
    ? ""
    : `chain in { type filter hook prerouting priority -500; iifname != "eth0" accept; ip saddr ${servicesAddress} accept; ${rules.join("; ")}; }`;

/** Taking away what is not there is no failure. */
const ip = (machine: string, lines: string[]) =>
  lab.inNetworkOf(machine, ["ip", "-force", "-batch", "-"], {
    input: lines.join("\n"),
    reject: !lines.some((line) => line.includes(" del ")),
  });

/** Whatever is not asked for is put back. */
export async function wire({ atB = [], narrow, lan, nat }: Wires) {
  const [laptop, ...hosts] = await Promise.all([LAPTOP, A.host, B.host].map(machineNamed));
  const [a, b] = [await addressOf(A), await addressOf(B)];
  const change = (wanted?: boolean) => (wanted ? "replace" : "del");

  // Between namespaces many packets may travel as one, which a wire would never do.
  const ports = [laptop!, ...hosts].map((machine) => `link set ${portOf(machine)} gso_max_segs ${narrow ? 1 : 65535}`);
  await ip(internetNetwork.router, ports);
  const outer = `${internetNetwork.prefix}.0/24`;
  const losses = narrow
    ? ["meta length > 1280", "meta l4proto icmp"].map((match) => `ip saddr ${outer} ${match} drop`)
    : [];
  await setTable(LAPTOP, arrivals(losses.map((rule) => `ip saddr { ${a}, ${b} } ${rule}`)));
  await setTable(A.host, arrivals(losses));
  await setTable(B.host, arrivals([...losses, ...atB]));

  await ip(A.host, [`address ${change(lan)} ${LAN.a}/16 dev eth0`]);
  await ip(B.host, [`address ${change(lan)} ${LAN.b}/16 dev eth0`]);

  const [inside, outside] = [outerAddress(laptop!), `{ ${a}, ${b} }`];
  const router = [
    `chain hide { type filter hook prerouting priority raw; ip saddr ${outside} ip daddr ${inside} drop; }`,
    `chain out { type nat hook postrouting priority srcnat; ip saddr ${inside} ip daddr ${outside} masquerade fully-random; }`,
    // It would otherwise tell the laptop that it can do without it.
    "chain quiet { type filter hook output priority 0; icmp type redirect drop; }",
  ];
  await setTable(internetNetwork.router, nat ? router.join("; ") : "");
  await ip(
    LAPTOP,
    [a, b].map((address) => `route ${change(nat)} ${address} via ${ROUTER}`),
  );
}

export const plainWires = () => wire({});
