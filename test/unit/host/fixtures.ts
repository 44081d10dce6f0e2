import { createPrivateKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import sshpk from "sshpk";
import { Fault } from "../../../src/api/fault.ts";
import { hostNames, type ContainerSpec } from "../../../src/host/container.ts";
import type { HostFacts, Survey } from "../../../src/host/facts.ts";
import type { Login } from "../../../src/host/login.ts";

export const GIB = 1024 ** 3;

export const login = (changes: Partial<Login> = {}): Login => ({
  host: "nuc.example",
  port: 22,
  user: "root",
  credentials: { password: "open sesame" },
  source: "the Secret alice/ssh",
  hostKeys: [],
  allowedRanges: [],
  ...changes,
});

export const survey = (changes: Partial<Survey> = {}): Survey => ({
  kernel: "6.12.0-1-amd64",
  os: ["debian"],
  clockSeconds: 1_000_000,
  freeBytes: 50 * GIB,
  cgroupControllers: ["cpuset", "cpu", "memory", "pids"],
  modules: ["tun", "wireguard", "nf_tables"],
  missingModules: [],
  filtersBridges: true,
  podman: false,
  rootless: false,
  bridgeRanges: ["172.17.0.0/16"],
  udpPorts: [],
  ...changes,
});

export const facts = (changes: Partial<HostFacts> = {}): HostFacts => ({
  system: "Linux",
  architecture: "amd64",
  cpus: 8,
  memoryBytes: 16 * GIB,
  hasModulesFolder: true,
  docker: "running",
  dockerVersion: "26.1.5+dfsg1",
  images: {},
  ...changes,
});

export const containerSpec = (changes: Partial<ContainerSpec> = {}): ContainerSpec => ({
  names: hostNames("nuc.shop.alice", "c1"),
  hostname: "nuc.shop.alice",
  image: "crossplane-devenv/agent:1",
  port: 51820,
  limits: {},
  hasModulesFolder: true,
  mounts: [],
  ...changes,
});

export const agentReport = {
  format: 1,
  publicKey: Buffer.alloc(32, 7).toString("base64"),
  certified: true,
  running: true,
  direct: [],
};

export const ed25519Key = (seed: Uint8Array): KeyObject =>
  createPrivateKey({
    key: Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), seed]),
    format: "der",
    type: "pkcs8",
  });

export const ecdsaKey = (namedCurve = "P-256"): KeyObject => generateKeyPairSync("ec", { namedCurve }).privateKey;

export const pkcs8 = (key: KeyObject): string => key.export({ type: "pkcs8", format: "pem" }).toString();

export const openSsh = (key: KeyObject, passphrase?: string): string =>
  sshpk.parsePrivateKey(pkcs8(key), "pkcs8").toString("openssh", { passphrase });

/** The line of a .pub file. */
export const publicLine = (key: KeyObject): string =>
  sshpk.parsePrivateKey(pkcs8(key), "pkcs8").toPublic().toString("ssh");

export const fingerprintOf = (key: KeyObject): string =>
  sshpk.parseKey(publicLine(key), "ssh").fingerprint("sha256").toString();

/** The Fault that some work ends in. Anything else fails the test. */
export async function faultOf(work: () => unknown): Promise<Fault> {
  try {
    await work();
  } catch (error) {
    if (error instanceof Fault) return error;
    throw error;
  }
  throw new Error("There was no fault");
}
