/** Makes the cluster with the real kubeadm, configured as kind configures it. */
import { readFile, writeFile } from "node:fs/promises";
import { parse, stringify } from "yaml";
import { controlPlane, podRange, serviceRange, versions } from "../addresses.ts";
import { shellScript } from "../machine/internet.ts";
import { kubeconfig } from "../machine/laptop.ts";
import { machineScript, on, onDisk } from "../machine/machine.ts";
import { eventually, together } from "../process.ts";
import { startHomeNode, type HomeNodeOptions } from "./home-nodes.ts";
import { kubectl, toYaml } from "./kubectl.ts";

const configFile = "/etc/kubernetes/kubeadm.yaml";

// On a busy computer, a lost lease would restart the only candidate.
const unelected = { extraArgs: [{ name: "leader-elect", value: "false" }] };

const config = (nodeCount: number) => [
  {
    apiVersion: "kubeadm.k8s.io/v1beta4",
    kind: "InitConfiguration",
    localAPIEndpoint: { advertiseAddress: controlPlane.address, bindPort: controlPlane.port },
    // As in kind, a lone control plane takes workloads.
    nodeRegistration: { name: controlPlane.name, ...(nodeCount === 1 && { taints: [] }) },
    skipPhases: ["preflight", "kubelet-start", "kubelet-finalize", "addon/coredns", "show-join-command"],
  },
  {
    apiVersion: "kubeadm.k8s.io/v1beta4",
    kind: "ClusterConfiguration",
    clusterName: "lab",
    kubernetesVersion: `v${versions.kubernetes}`,
    controlPlaneEndpoint: `${controlPlane.name}:${controlPlane.port}`,
    networking: { podSubnet: podRange, serviceSubnet: serviceRange },
    apiServer: { certSANs: ["localhost", "127.0.0.1"] },
    controllerManager: unelected,
    scheduler: unelected,
    etcd: { external: { endpoints: ["http://127.0.0.1:2379"] } },
    dns: { imageTag: `v${versions.coredns}` },
  },
  // Only published, in the kubelet-config ConfigMap: a joining node must not take kind's cgroup settings for its own.
  {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    cgroupDriver: "systemd",
    cgroupRoot: "/kubelet",
    failSwapOn: false,
  },
  {
    apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
    kind: "KubeProxyConfiguration",
    mode: "iptables",
    iptables: { minSyncPeriod: "1s" },
    conntrack: { maxPerCore: 0 },
  },
];

export const kubeadm = (...args: string[]) => on(controlPlane.name, ["kubeadm", ...args, "--config", configFile]);

const readKubernetesFile = (path: string) => readFile(onDisk(controlPlane.name, `etc/kubernetes/${path}`), "utf8");

export async function writeKubeconfig(address = controlPlane.address) {
  const { clusters, users } = parse(await readKubernetesFile("admin.conf"));
  clusters[0].cluster.server = `https://${address}:${controlPlane.port}`;
  const contexts = [{ name: "lab", context: { cluster: clusters[0].name, user: users[0].name } }];
  const content = { apiVersion: "v1", kind: "Config", clusters, users, contexts, "current-context": "lab" };
  await writeFile(kubeconfig, stringify(content), { mode: 0o600 });
}

export async function startWorker(name: string, options: HomeNodeOptions) {
  const identity = await kubeadm("kubeconfig", "user", "--org=system:nodes", `--client-name=system:node:${name}`);
  await startHomeNode(name, options, {
    "etc/kubernetes/kubelet.conf": identity.stdout,
    "etc/kubernetes/pki/ca.crt": await readKubernetesFile("pki/ca.crt"),
  });
}

export async function createCluster(names: string[]) {
  const component = await machineScript("control-plane.sh");
  await startHomeNode(
    controlPlane.name,
    { number: 2 },
    {
      [configFile]: toYaml(config(names.length)),
      "etc/lab/services/etcd": shellScript("exec etcd --data-dir /var/lib/etcd --unsafe-no-fsync"),
      "etc/lab/services/kube-apiserver": component,
      "etc/lab/services/kube-controller-manager": component,
      "etc/lab/services/kube-scheduler": component,
    },
  );
  await kubeadm("init");
  await together([writeKubeconfig(), ...names.slice(1).map((name, index) => startWorker(name, { number: index + 3 }))]);
}

/** Kills the API server, and returns once its successor is ready. */
export async function restartApiServer() {
  const pid = async () => (await on(controlPlane.name, ["cat", "/run/kube-apiserver.pid"])).stdout;
  const before = await pid();
  await on(controlPlane.name, ["kill", "-KILL", before]);
  await eventually("a new API server", async () => (await pid()) !== before && kubectl(["get", "--raw=/readyz"]));
}
