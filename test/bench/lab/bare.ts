// The baseline: the same image, cluster and hosts, joined by a script. All that can be prepared is, before the clock starts.
import { generateKeyPairSync } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { CONFIG_MAPS, isReady, NODES, PODS } from "../../../src/kube/resources.ts";
import { podsOn } from "../../../src/provider/node-join/cluster/drain.ts";
import { internetNetwork } from "../../lab/addresses.ts";
import { controlPlane } from "../../lab/index.ts";
import { once, together } from "../../lab/process.ts";
import { debianPackage } from "../../lab/setup/debian.ts";
import { condaTools } from "../../lab/setup/tools.ts";
import { seconds } from "../measure.ts";
import { BARE_PREFIX, bareFiles, PROGRAMS_FOLDER } from "./bare-files.ts";
import { kube, lab, nodes, settle, until } from "./bench-lab.ts";
import { agentImageOn } from "./hosts.ts";
import type { Joined } from "./ours.ts";

const HOME = controlPlane.name;
let runs = 0;

const script = async (name: string) => ({ [`/opt/bare/${name}`]: await readFile(join(import.meta.dirname, name)) });

function wireGuardKeys() {
  const { d, x } = generateKeyPairSync("x25519").privateKey.export({ format: "jwk" });
  const [privateKey, publicKey] = [d, x].map((key) => Buffer.from(key!, "base64url").toString("base64"));
  return { privateKey: privateKey!, publicKey: publicKey! };
}

export const removeBareLink = () =>
  lab.on(HOME, ["sh", "-c", "ip link delete bench0; rm -rf /opt/bare"], { reject: false });

const prepareHome = once(async () => {
  const { privateKey, publicKey } = wireGuardKeys();
  await removeBareLink();
  await lab.put(HOME, {
    ...(await script("bare-home.sh")),
    ...(await script("bare-join.sh")),
    "/opt/bare/ssh-key": await lab.sshKey(),
    "/opt/bare/wireguard.key": privateKey,
    "/opt/bare/wireguard-go": await readFile(join(await debianPackage("wireguard-go"), "usr/bin/wireguard-go")),
  });
  await lab.on(HOME, ["/opt/bare/bare-home.sh", `${BARE_PREFIX}.0/24`, controlPlane.address]);
  for (const program of ["kubelet", "kubeadm"]) {
    const content = await readFile(join(await condaTools(), "bin", program));
    await lab.put(internetNetwork.router, { [`/srv/${PROGRAMS_FOLDER}/${program}`]: content });
  }
  const token = await lab.on(HOME, ["kubeadm", "token", "create", "--ttl=4h"]);
  const authority = await kube.get(CONFIG_MAPS, { namespace: "kube-system", name: "kube-root-ca.crt" });
  return { homeKey: publicKey, token: token.stdout, caCertificate: authority!.data!["ca.crt"]! };
});

async function prepareNode(host: string, index: number, how: "kubelet" | "kubeadm") {
  const { privateKey, publicKey } = wireGuardKeys();
  const [name, address] = [`bare-${process.pid}-${++runs}`, `${BARE_PREFIX}.${index + 1}`];
  const files = Object.entries(bareFiles({ name, address, privateKey, ...(await prepareHome()) }));
  await lab.put(host, {
    ...(await script("bare-run.sh")),
    ...(await script("bare-node.sh")),
    ...Object.fromEntries(files.map(([path, content]) => [`/opt/bare/files${path}`, content])),
  });
  const args = [(await lab.host(host)).address, name, await agentImageOn(host), how, publicKey, address];
  return {
    name,
    async join() {
      await lab.on(HOME, ["/opt/bare/bare-join.sh", ...args]);
      await until(nodes, `${name} being Ready`, () => isReady(nodes.get({ name })));
    },
    routePods: () =>
      lab.on(HOME, [
        ...["wg", "set", "bench0", "peer", publicKey],
        ...["allowed-ips", `${address},${nodes.get({ name })!.spec!.podCIDR}`],
      ]),
    async leave() {
      await lab.on(host, ["docker", "rm", "--force", "--volumes", "bare"]);
      await kube.delete(NODES, { name });
      for (const { metadata } of await podsOn(kube, name)) await kube.delete(PODS, metadata, { gracePeriodSeconds: 0 });
      await lab.on(HOME, ["wg", "set", "bench0", "peer", publicKey, "remove"]);
    },
  };
}

export async function joinByScript(hosts: string[], how: "kubelet" | "kubeadm" = "kubelet"): Promise<Joined> {
  const all = await together(hosts.map((host, index) => prepareNode(host, index, how)));
  await settle();
  const took = await seconds(() => together(all.map((node) => node.join())));
  await together(all.map((node) => node.routePods()));
  return {
    seconds: took,
    nodes: all.map(({ name }) => name),
    leave: async () => void (await together(all.map((node) => node.leave()))),
  };
}
