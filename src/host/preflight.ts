import { Fault } from "../api/fault.ts";
import { overlap } from "../mesh/ranges.ts";
import type { PodNetwork } from "../mesh/support.ts";
import type { HostFacts, Survey } from "./facts.ts";

export type PackageManager = "apt" | "dnf" | "zypper" | "apk" | "pacman";

const FAMILIES: Readonly<Record<PackageManager, readonly string[]>> = {
  apt: ["debian", "ubuntu"],
  dnf: ["fedora", "rhel", "centos", "amzn"],
  zypper: ["suse", "opensuse", "sles"],
  apk: ["alpine"],
  pacman: ["arch"],
};

/** `os` is ID and then ID_LIKE, so the closest relative wins. */
export const packageManagerOf = (os: readonly string[]): PackageManager | undefined =>
  os.flatMap((id) => (Object.keys(FAMILIES) as PackageManager[]).filter((name) => FAMILIES[name].includes(id)))[0];

export interface Needs {
  readonly nowSeconds: number;
  /** The cluster's address ranges, each with a name for messages. Docker's bridge must stay clear of them. */
  readonly clusterRanges: readonly { readonly name: string; readonly range: string }[];
  readonly network?: PodNetwork;
  /** The UDP port that the user asked for. */
  readonly port?: number;
  /** The node has joined before. It has its image and its certificate, so it needs less than a new one. */
  readonly isRepair?: boolean;
}

const MIN_FREE_BYTES = 2 * 1024 ** 3;
/** What kind asks of a machine that runs many pods. Most distributions allow 128. */
const INOTIFY_INSTANCES = 512;
const FLANNEL_MODULES = ["br_netfilter", "vxlan"];
const MAX_CLOCK_SKEW_SECONDS = 240;

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, "en", { numeric: true }) < 0;

type Finding = readonly [problem: string, remedy: string];

function* moduleFindings(survey: Survey, { network, isRepair }: Needs): Generator<Finding, void, void> {
  if (!survey.modules.includes("wireguard") && !survey.modules.includes("tun")) {
    yield ["it has neither WireGuard nor /dev/net/tun", "load the `tun` module, or have the host's provider enable it"];
  }
  if (!survey.modules.includes("nf_tables")) {
    yield ["its kernel has only legacy iptables", "use a kernel with `nf_tables`"];
  }
  if (isRepair) return;
  const hasFlannel = network === "flannel" || network === "k3s";
  const missing = survey.missingModules.filter((name) => hasFlannel || !FLANNEL_MODULES.includes(name));
  if (missing.length > 0) {
    const remedy =
      packageManagerOf(survey.os) === "dnf"
        ? "run `dnf install kernel-modules-extra-$(uname -r)`"
        : "install the running kernel's extra modules, or reboot if the kernel was upgraded";
    yield [`its kernel lacks the modules ${missing.join(", ")}`, remedy];
  }
  // k3s loads it by itself. We do not, because it changes how the host's own bridges are filtered.
  if (network === "flannel" && !survey.filtersBridges && !missing.includes("br_netfilter")) {
    yield [
      "flannel needs br_netfilter, which is not loaded",
      "run `modprobe br_netfilter`, and list it in /etc/modules-load.d",
    ];
  }
}

/** Everything that keeps a host from being a node. */
export function* findings(facts: HostFacts, needs: Needs): Generator<Finding, void, void> {
  const { survey } = facts;
  if (!survey) return;
  if (facts.system !== "Linux") return yield [`it runs ${facts.system}`, "use a Linux host"];
  if (!["amd64", "arm64"].includes(facts.architecture)) {
    yield [`its architecture is ${facts.architecture}`, "use a 64-bit x86 or Arm system"];
  }
  if (isOlder(survey.kernel, "4.18")) yield [`its kernel ${survey.kernel} is older than 4.18`, "upgrade the kernel"];
  // Alpine mounts cgroups only when Docker's service starts. The host is checked again once it has.
  const mayMountLater = survey.cgroupControllers.length === 0 && facts.docker !== "running";
  if (!survey.cgroupControllers.includes("memory") && !mayMountLater) {
    yield ["the memory cgroup is off", "add `cgroup_enable=memory` to the kernel's command line and reboot"];
  }
  yield* moduleFindings(survey, needs);
  if (!needs.isRepair && Math.abs(survey.clockSeconds - needs.nowSeconds) > MAX_CLOCK_SKEW_SECONDS) {
    yield ["its clock and the cluster's are more than four minutes apart", "set both from NTP"];
  }
  if (!needs.isRepair && survey.freeBytes !== undefined && survey.freeBytes < MIN_FREE_BYTES) {
    yield ["Docker's disk has less than 2 GiB free", "free some space"];
  }
  if (survey.podman) yield ["its `docker` is Podman", "remove podman-docker"];
  else if (survey.rootless) yield ["its Docker is rootless", "run Docker as root"];
  else if (facts.dockerVersion && isOlder(facts.dockerVersion, "20.10")) {
    yield [`its Docker ${facts.dockerVersion} is older than 20.10`, "upgrade Docker"];
  }
  if (facts.docker === "missing" && !packageManagerOf(survey.os)) {
    yield [
      `it has no Docker, and is a system (${survey.os[0] ?? "unnamed"}) that we cannot install it on`,
      "install Docker",
    ];
  }
  if (needs.port !== undefined && survey.udpPorts.includes(needs.port)) {
    yield [`UDP port ${needs.port} is in use`, "choose another tunnel.port, or leave it out"];
  }
  for (const bridge of survey.bridgeRanges) {
    for (const { name, range } of needs.clusterRanges.filter((each) => overlap(bridge, each.range))) {
      yield [
        `Docker's bridge ${bridge} overlaps ${name} (${range})`,
        "move the bridge with `bip` in /etc/docker/daemon.json",
      ];
    }
  }
}

/** One fault that lists everything that keeps the host from being a node. Undefined if nothing does. */
export function preflight(host: string, facts: HostFacts, needs: Needs): Fault | undefined {
  const found = [...findings(facts, needs)];
  if (found.length === 0) return undefined;
  return new Fault({
    reason: "HostUnsuitable",
    problem: `${host} cannot be a node: ${found.map(([problem]) => problem).join("; ")}`,
    remedy: [...new Set(found.map(([, remedy]) => remedy))].join("; "),
  });
}

/** What does not stop a join, but will stop pods once there are many. */
export function cautions(host: string, { survey }: HostFacts): Fault[] {
  const allowed = survey?.inotifyInstances ?? INOTIFY_INSTANCES;
  if (allowed >= INOTIFY_INSTANCES) return [];
  const problem = `${host} allows ${allowed} inotify instances, so with many pods some fail with "too many open files"`;
  const remedy = `run \`sysctl fs.inotify.max_user_instances=${INOTIFY_INSTANCES}\` there, and keep it in /etc/sysctl.d`;
  return [new Fault({ reason: "HostLimitLow", problem, remedy })];
}
