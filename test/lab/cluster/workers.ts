/** Home nodes that come and go while the cluster runs. */
import { controlPlane, homeNetwork } from "../addresses.ts";
import {
  addressOf,
  machineNamed,
  machines,
  on,
  powerOff,
  powerOn,
  removeMachine,
  renumber,
} from "../machine/machine.ts";
import { eventually, LabError } from "../process.ts";
import type { HomeNodeOptions } from "./home-nodes.ts";
import { kubeadm, startWorker, writeKubeconfig } from "./kubeadm.ts";
import { kubectl } from "./kubectl.ts";

async function nextNumber() {
  const homes = (await machines()).filter(({ role }) => role === "home");
  return Math.max(...homes.map(({ uplink }) => uplink!.number)) + 1;
}

async function checkWorker(name: string) {
  if ((await machineNamed(name)).role !== "home" || name === controlPlane.name) {
    throw new LabError(`${name} is not a worker on the laptop.`);
  }
}

async function readyAtItsAddress(name: string) {
  const address = addressOf(await machineNamed(name));
  const fields = '{.status.addresses[?(@.type=="InternalIP")].address} {.status.conditions[?(@.type=="Ready")].status}';
  const state = async () => (await kubectl(["get", "node", name, `--output=jsonpath=${fields}`])).stdout;
  await eventually(`${name} being Ready at ${address}`, async () => (await state()) === `${address} True`, 300_000);
  return address;
}

/** Returns its address once it is Ready. Add one at a time. */
export async function addHomeNode(name: string, { taints }: Pick<HomeNodeOptions, "taints"> = {}) {
  if ((await machines()).some((machine) => machine.name === name)) {
    throw new LabError(`The lab already has a machine "${name}".`);
  }
  await startWorker(name, { number: await nextNumber(), taints });
  return readyAtItsAddress(name);
}

/** As after a restart of Docker, which hands out addresses in the order that containers start. */
export async function rebootWithNewAddress(name: string) {
  await checkWorker(name);
  await powerOff(name);
  await renumber(name, await nextNumber());
  await powerOn(name);
  return readyAtItsAddress(name);
}

/** Like kind's entry point, rewrites the files that hold the address, and the API server's certificate. For a lone node. */
export async function rebootControlPlaneAt(address: string) {
  const { name } = controlPlane;
  const rewrite = 'cd /etc/kubernetes && sed -i "s/$1/$2/g" *.yaml *.conf manifests/* ../hosts && rm pki/apiserver.???';
  await on(name, ["sh", "-c", rewrite, "sh", addressOf(await machineNamed(name)), address]);
  await kubeadm("init", "phase", "certs", "apiserver");
  await powerOff(name);
  await renumber(name, Number(address.slice(homeNetwork.prefix.length + 1)));
  await powerOn(name);
  await writeKubeconfig(address);
  await readyAtItsAddress(name);
}

export async function removeHomeNode(name: string) {
  await checkWorker(name);
  await removeMachine(name);
  await kubectl(["delete", "node", name, "--ignore-not-found"]);
  await kubectl(["delete", "pods", "--all-namespaces", `--field-selector=spec.nodeName=${name}`, "--force"]);
}
