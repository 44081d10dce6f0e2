/** The lab as tests and the demo use it. docs/lab.md describes it. */
import { mkdtemp, readFile } from "node:fs/promises";
import { useCni } from "./cluster/cni.ts";
import { restartApiServer } from "./cluster/kubeadm.ts";
import { apply, kubectl } from "./cluster/kubectl.ts";
import { addHomeNode, rebootControlPlaneAt, rebootWithNewAddress, removeHomeNode } from "./cluster/workers.ts";
import { publicImages } from "./images/catalogue.ts";
import { packLayer, push, type ImageConfig } from "./images/oci.ts";
import { provideKind } from "./kind/kind.ts";
import { recreateCluster, requireLab, startLab, type LabOptions } from "./lifecycle.ts";
import { capture } from "./machine/capture.ts";
import { addHost, host, hosts, moveHost, powerOff, powerOn, reboot } from "./machine/hosts.ts";
import { removeHost, resetHost, sshKeyFile } from "./machine/hosts.ts";
import { setName } from "./machine/internet.ts";
import { kubeconfig, onLaptop } from "./machine/laptop.ts";
import { inNetworkOf, on, put } from "./machine/machine.ts";
import { moveLaptop, whileAsleep, whileCutOff } from "./machine/travel.ts";
import { inLab } from "./paths.ts";
import { LabError } from "./process.ts";

export { controlPlane, providerSettings, registry, urls, versions } from "./addresses.ts";
export { isUp, stopLab as down, type LabOptions } from "./lifecycle.ts";
export type { Host } from "./machine/hosts.ts";
export { eventually, LabError, step } from "./process.ts";
export { testTools } from "./setup/tools.ts";

export interface DerivedImage {
  /** One of the lab's own images, such as `library/busybox:1.37`. */
  from: string;
  /** Files to lay over it. */
  folder?: string;
  config?: ImageConfig;
}

async function pushImage(name: string, { from, folder, config }: DerivedImage) {
  const images = await publicImages();
  const base = images[from];
  if (!base) throw new LabError(`The lab has no image "${from}". It has ${Object.keys(images).join(", ")}.`);
  const layers = [...base.layers];
  if (folder) {
    layers.push(await mkdtemp(inLab("layer-")));
    await packLayer(folder, layers.at(-1)!);
  }
  const Env = [...(base.config.Env ?? []), ...(config?.Env ?? [])];
  await push(name, { layers, config: { ...base.config, ...config, Env } });
}

/** The lab that is up, whichever process started it. */
export async function attach() {
  await requireLab();
  return {
    /** The path of a program that is on the laptop's PATH. */
    tool: (name: string) => inLab("bin", name),
    kubeconfig,
    sshKeyFile,
    sshKey: () => readFile(sshKeyFile, "utf8"),

    exec: onLaptop,
    kubectl,
    apply,
    on,
    put,
    inNetworkOf,

    host,
    hosts,
    addHost,
    resetHost,
    removeHost,
    powerOff,
    powerOn,
    reboot,
    moveHost,

    addHomeNode,
    removeHomeNode,
    rebootWithNewAddress,
    rebootControlPlaneAt,
    useCni,
    moveLaptop,
    whileCutOff,
    whileAsleep,
    capture,

    setName,
    pushImage,
    provideKind,
    restartApiServer,
    recreateCluster,
  };
}
export type Lab = Awaited<ReturnType<typeof attach>>;

/** Starts a lab. Unless it is to be kept, it goes down when this process ends, in whatever way. */
export async function up(options: LabOptions = {}) {
  await startLab(options);
  return attach();
}
