// What namespaces cannot show, on a host with Debian's own kernel and systemd. One node lives through every test.
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { LINK } from "../../src/mesh/plan.ts";
import { applyClaim, claimBecomes, createNamespace, get, isReady, kubectl, lab } from "../e2e/support/cluster.ts";
import { showProviderLogOnFailure, timed } from "../e2e/support/cluster.ts";
import { addGuest, inGuest, rebootGuest } from "../lab/guest/guest.ts";
import { eventually, type Host } from "../lab/index.ts";

// An emulated processor is some twenty times slower than a real one.
const PATIENCE_MS = 40 * 60_000;
vi.setConfig({ testTimeout: 2 * PATIENCE_MS });

const [NAMESPACE, HOST, NODE] = ["guest", "guest", "vm.app.guest"];
const MIB = 1024 ** 2;
const NODE_MIB = 1024;
/** The kubelet wants other values for these than Debian has. */
const HOST_WIDE = ["kernel.panic", "kernel.panic_on_oops", "vm.overcommit_memory"];

/** What the install scripts of Docker's packages, iptables among them, make. */
const MADE_BY_DOCKERS_PACKAGES =
  /docker|containerd|\/(ip6?|arp|eb)tables|^\/etc\/(cni|networks|group-|gshadow-|.*\.wants$)/;

let guest: Host;
let before: { settings: string; files: string[] };

const sh = async (script: string, ...args: string[]) =>
  (await inGuest(guest, ["sh", "-ec", script, "sh", ...args])).stdout;
const lines = async (script: string) => (await sh(script)).split("\n").filter(Boolean);
const settings = () => sh('sysctl "$@"', ...HOST_WIDE);
const inPod = (name: string, script: string) =>
  kubectl("exec", "-n", NAMESPACE, `deployment/${name}`, "--", "sh", "-ec", script);

async function agent() {
  const [id, startedAt] = await lines(
    "docker inspect --format '{{println .Id}}{{.State.StartedAt}}' $(docker ps --quiet)",
  );
  return { id, startedAt, cgroup: `/system.slice/docker-${id}.scope` };
}

/** Files that no package lists, outside the folders that the package manager, Docker and systemd keep for themselves. */
const unpackagedFiles = () =>
  lines(`export LC_ALL=C
    find / /tmp -xdev -regextype egrep -regex '/var/(backups|cache|log|lib/(apt|dpkg|docker|containerd|systemd))' -prune \\
      -o -name 'systemd-private-*' -prune -o -print | sort -u >/run/found
    sort -u /var/lib/dpkg/info/*.list | comm -13 - /run/found`);

const server = (name: string, scope: string) => ({
  name,
  scope,
  image: "busybox:1.37",
  command: ["sh", "-ec", `mkdir -p /www; head -c ${MIB} /dev/urandom >/www/blob; echo serving; exec httpd -f -h /www`],
  ports: [{ port: 80 }],
  resources: { requests: { memory: "16Mi" } },
  terminationGracePeriodSeconds: 1,
});

/** Each pod fetches the other's megabyte by its Service's name. */
const podsTalk = () =>
  eventually(
    "a megabyte crossing each way",
    async () => {
      const exchange = async (from: string, to: string) =>
        (await inPod(from, `sha256sum </www/blob; timeout 60 wget -qO- http://${to}/blob | sha256sum`)).split("\n");
      const [own, fetched] = await exchange("vm", "home");
      expect(await exchange("home", "vm")).toEqual([fetched, own]);
    },
    PATIENCE_MS,
  );

interface Outcome {
  metadata: { uid: string };
  status: { phase: string; reason?: string; message?: string };
}

/** Runs a pod on the node that fills that much memory, and gives it once it has ended. */
async function fillMemory(name: string, mebibytes: number, limits: object = {}) {
  const command = ["dd", "if=/dev/zero", "of=/dev/null", `bs=${mebibytes}M`, "count=1"];
  const containers = [{ name, image: "busybox:1.37", command, resources: { requests: { memory: "16Mi" }, limits } }];
  const spec = { nodeName: NODE, restartPolicy: "Never", tolerations: [{ operator: "Exists" }], containers };
  await lab.apply({ apiVersion: "v1", kind: "Pod", metadata: { name, namespace: NAMESPACE }, spec });
  const ended = async () => {
    const pod = (await get<Outcome>("pod", name, "-n", NAMESPACE))!;
    if (["Succeeded", "Failed"].includes(pod.status.phase)) return pod;
    throw new Error(JSON.stringify(pod.status));
  };
  return eventually(`the pod ${name} ending`, ended, PATIENCE_MS);
}

/** The cgroups whose limits the kernel has enforced by killing. */
const enforcedLimits = async () => [...(await sh("dmesg")).matchAll(/oom_memcg=([^,]+)/g)].map(([, group]) => group);

/** With the NodeJoin paused, the host has only itself to come back by. */
async function comesBackAlone(what: string, disturb: () => Promise<unknown>) {
  const earlier = await agent();
  await kubectl("annotate", "nodejoins", NODE, "crossplane.io/paused=true");
  try {
    await timed(what, disturb);
    await timed("From then until pods talk", podsTalk);
    const { id, startedAt } = await agent();
    expect(id).toBe(earlier.id);
    expect(startedAt).not.toBe(earlier.startedAt);
    await kubectl("wait", "--for=condition=Ready", `node/${NODE}`, `--timeout=${PATIENCE_MS}ms`);
  } finally {
    await kubectl("annotate", "nodejoins", NODE, "crossplane.io/paused-");
  }
}

/** Watches, because polling would take processor time from the guest. */
const claimIsReady = () =>
  eventually(
    "the Claim being Ready",
    async () => {
      const wait = ["wait", "--for=condition=Ready", "devenvironment/app", "-n", NAMESPACE, "--timeout=60s"];
      await lab.kubectl(wait, { reject: false });
      return claimBecomes(NAMESPACE, "app", "is Ready", isReady, 0);
    },
    PATIENCE_MS,
  );

const leave = () => kubectl("delete", "devenvironments", "--all", "-n", NAMESPACE, `--timeout=${PATIENCE_MS}ms`);

beforeEach(showProviderLogOnFailure);

beforeAll(async () => {
  await createNamespace(NAMESPACE);
  guest = await timed("Making and booting the guest", () => addGuest(HOST));
  expect(await sh("command -v docker dockerd || true")).toBe("");
  before = { settings: await settings(), files: await unpackagedFiles() };

  await applyClaim(NAMESPACE, "app", {
    ssh: { secretName: "lab-ssh", user: "dev" },
    nodes: [{ name: "vm", host: HOST, scopes: ["vm"], memory: `${NODE_MIB}Mi` }],
    workloads: [server("vm", "vm"), server("home", "local")],
  });
  await timed("From the Claim until it is Ready", claimIsReady);
}, 2 * PATIENCE_MS);

afterAll(async () => {
  try {
    await leave();
    await kubectl("delete", "namespace", NAMESPACE, "--wait=false");
  } finally {
    await lab.removeHost(HOST);
  }
}, 2 * PATIENCE_MS);

test("apt installed Docker and systemd runs it, with cgroup v2 and AppArmor", async () => {
  const [owner, enabled, active, cgroups, security] = await lines(`dpkg --search "$(command -v dockerd)"
    systemctl is-enabled docker; systemctl is-active docker
    docker info --format '{{.CgroupVersion}} {{.CgroupDriver}}{{println}}{{.SecurityOptions}}'`);
  expect(owner).toMatch(/^docker\.io:/);
  expect([enabled, active, cgroups]).toEqual(["enabled", "active", "2 systemd"]);
  expect(security).toContain("apparmor");
});

test("the tunnel is the kernel's WireGuard, inside the container", async () => {
  const link = await sh('docker exec "$(docker ps --quiet)" ip -json -details link show "$1"', LINK);
  expect(JSON.parse(link)).toMatchObject([{ linkinfo: { info_kind: "wireguard" } }]);
  const programs = await lines("ps -e -o comm=");
  expect(programs).toContain("kubelet");
  expect(programs).not.toContain("wireguard-go");
  expect(await sh("ip link show type wireguard")).toBe("");
  // It came up although AppArmor confines wg, as Ubuntu does.
  expect(await lines("cat /sys/kernel/security/apparmor/profiles")).toContain("wg (enforce)");
});

test("a megabyte crosses each way by Service name, and logs and exec work", async () => {
  await podsTalk();
  expect(await kubectl("logs", "-n", NAMESPACE, "deployment/vm")).toBe("serving");
  expect(await inPod("vm", "uname -r")).toMatch(/-cloud-amd64$/);
});

test("the host's AppArmor profiles do not attach to programs in pods", async () => {
  const script = "mkdir -p /usr/bin; cp -L /bin/cat /usr/bin/wg; exec -a cat /usr/bin/wg /proc/self/attr/current";
  expect(await inPod("vm", script)).toBe("unconfined");
});

test("pods do not inherit systemd's billion open files", async () => {
  expect(await sh("systemctl show containerd --property=LimitNOFILE --value")).toBe("infinity");
  expect(await inPod("vm", "ulimit -Hn")).toBe("1048576");
});

test("a pod has its memory up to its limit, and no more", async () => {
  const limits = { memory: "64Mi" };
  const earlier = await agent();
  const [modest, greedy] = await Promise.all([fillMemory("modest", 32, limits), fillMemory("greedy", 128, limits)]);
  expect([modest.status.phase, greedy.status.phase]).toEqual(["Succeeded", "Failed"]);
  expect(await enforcedLimits()).toContainEqual(
    expect.stringContaining(`${earlier.cgroup}/kubepods/burstable/pod${greedy.metadata.uid}`),
  );
  // systemd can be set to stop a whole container when one of its processes is killed so.
  expect(await agent()).toEqual(earlier);
});

test("the node comes back alone when Docker is restarted", () =>
  comesBackAlone("Restarting Docker", () => sh("systemctl restart docker")));

test("the host's own kernel settings are as they were", async () => {
  expect(before.settings.split("\n")).toEqual(HOST_WIDE.map((name) => `${name} = 0`));
  expect(await settings()).toBe(before.settings);
});

test("the node comes back alone when the host is rebooted", () =>
  comesBackAlone("Rebooting", () => rebootGuest(guest)));

test("a pod with no limit stays within the node's, though the host has more", async () => {
  const { cgroup } = await agent();
  expect(await sh('cat "/sys/fs/cgroup$1/memory.max"', cgroup)).toBe(`${NODE_MIB * MIB}`);
  const { status } = await fillMemory("unlimited", NODE_MIB + 64);
  expect(status.phase).toBe("Failed");
  // The kubelet may see it coming before the kernel has to act.
  if (status.reason === "Evicted") expect(status.message).toContain("low on resource: memory");
  else expect([cgroup, `${cgroup}/kubepods`]).toContain((await enforcedLimits()).at(-1));
});

test("leaving leaves only Docker", async () => {
  await timed("Leaving", leave);
  expect(await get("node", NODE)).toBeUndefined();
  expect(await lines("docker ps --all --quiet; docker volume ls --quiet; docker images --all --quiet")).toEqual([]);
  expect(await lines("ls /sys/class/net")).toEqual(["docker0", expect.stringMatching(/^e/), "lo"]);
  expect(await sh("ps -e -o comm=")).not.toMatch(/^(kube|containerd-shim|docker-proxy|tini|pause|httpd)/m);
  expect(await sh("iptables-save; cat /proc/mounts; ls /sys/fs/cgroup /sys/fs/cgroup/system.slice")).not.toMatch(
    /KUBE|DNAT|kubepods|merged|docker-\w+\.scope/,
  );
  expect(await settings()).toBe(before.settings);
  const added = (await unpackagedFiles()).filter((path) => !before.files.includes(path));
  expect(added.filter((path) => !MADE_BY_DOCKERS_PACKAGES.test(path))).toEqual([]);
});
