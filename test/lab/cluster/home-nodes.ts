/** The cluster's own nodes, which like kind's are containers on the laptop's private network. */
import { join } from "node:path";
import { clusterDns, controlPlane, homeNetwork, mirroredRegistries, urls } from "../addresses.ts";
import { shellScript } from "../machine/internet.ts";
import { createMachine, inMachine, machineScript, powerOn } from "../machine/machine.ts";
import type { Files } from "../paths.ts";
import { together } from "../process.ts";
import { debianSystem } from "../setup/debian.ts";
import { condaTools, goTools } from "../setup/tools.ts";

export const homeNodeNames = (count: number) =>
  Array.from({ length: count }, (_, index) =>
    index === 0 ? controlPlane.name : `lab-worker${index > 1 ? index : ""}`,
  );

const containerdConfig = `version = 3
[plugins."io.containerd.cri.v1.images"]
pinned_images.sandbox = "registry.k8s.io/pause:3.10"
registry.config_path = "/etc/containerd/certs.d"
[plugins."io.containerd.cri.v1.runtime"]
restrict_oom_score_adj = true
cni.bin_dirs = ["/usr/lib/cni"]
containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"
containerd.runtimes.runc.options.BinaryName = "/etc/lab/runc"
`;

/** The files that send containerd to the lab's registry for every image. */
export const containerdMirrors: Files = Object.fromEntries(
  mirroredRegistries.map((host) => [
    `etc/containerd/certs.d/${host}/hosts.toml`,
    `[host."${urls.registry}"]\ncapabilities = ["pull", "resolve"]\n`,
  ]),
);

const kubeletConfig = {
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  authentication: { x509: { clientCAFile: "/etc/kubernetes/pki/ca.crt" } },
  cgroupDriver: "cgroupfs",
  clusterDNS: [clusterDns],
  clusterDomain: "cluster.local",
  failSwapOn: false,
  serializeImagePulls: false,
  // The disk is the whole computer's, and may be nearly full.
  imageGCHighThresholdPercent: 100,
  evictionHard: { "nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%" },
};

const setup = shellScript(
  "ln -sf /opt/tools/kube* /opt/tools/etcd* /opt/go/containerd* /opt/go/ctr /usr/local/bin/",
  "cd /proc/sys/net/ipv4",
  "echo 1 | tee ip_forward conf/all/rp_filter conf/default/rp_filter >/dev/null",
  "echo 0 >conf/all/arp_ignore",
);

export interface HomeNodeOptions {
  /** The last part of its address. */
  number: number;
  taints?: { key: string; effect: string }[];
}

/** Boots a node. Its kubelet starts once it has a kubeconfig. */
export async function startHomeNode(name: string, { number, taints }: HomeNodeOptions, files: Files) {
  const [layers, conda, go] = await together([debianSystem("home"), condaTools(), goTools()]);
  await createMachine(
    {
      name,
      role: "home",
      uplink: { ...homeNetwork, number },
      layers,
      readOnly: { "/opt/tools": join(conda, "bin"), "/opt/go": join(go, "bin") },
      writable: {
        "/var/lib/containerd": inMachine(name, "containerd"),
        "/var/lib/kubelet": inMachine(name, "kubelet"),
      },
    },
    {
      "etc/hosts": `127.0.0.1 localhost\n${controlPlane.address} ${controlPlane.name}\n`,
      "etc/lab/setup": `${setup}rm -f /etc/rc2.d/S*ssh\n`,
      "etc/containerd/config.toml": containerdConfig,
      ...containerdMirrors,
      "etc/kubernetes/kubelet.json": JSON.stringify({ ...kubeletConfig, registerWithTaints: taints }),
      "etc/lab/services/containerd": shellScript("exec containerd"),
      "etc/lab/kubelet-settings": await machineScript("kubelet-settings.sh"),
      "etc/lab/services/kubelet": await machineScript("kubelet.sh"),
      ...files,
    },
  );
  await powerOn(name);
}
