// A real etcd and API server with the provider's CRDs, and no controllers.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Kube, KubeObject } from "../../../src/kube/client.ts";
import { connectInCluster } from "../../../src/kube/in-cluster.ts";
import { conditionOf, CONFIG_MAPS, NAMESPACES, resource, type StatusCondition } from "../../../src/kube/resources.ts";
import { COMPOSITES } from "../../../src/provider/resources.ts";
import { API_PORT, HOME_ADDRESS, inRepository, inRig, NAMESPACE, POD_RANGE } from "./layout.ts";
import { start, until } from "./programs.ts";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const SERVICE_RANGE = "10.96.0.0/16";
const CRDS = resource<KubeObject & { status?: { conditions?: StatusCondition[] } }>(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "customresourcedefinitions",
);

/** What the kubelet gives every pod. */
export const IN_CLUSTER = { KUBERNETES_SERVICE_HOST: HOME_ADDRESS, KUBERNETES_SERVICE_PORT: `${API_PORT}` };

/** Crossplane would make it. Without it, the provider would keep asking for that kind. */
function standInCompositeCrd() {
  const { apiVersion, kind, plural } = COMPOSITES;
  const [group, name] = apiVersion.split("/");
  const version = { name, served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } };
  return {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: "Cluster", names: { kind, plural }, versions: [version] },
  };
}

function writeCredentials() {
  const token = randomBytes(16).toString("hex");
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  mkdirSync(inRig(), { recursive: true });
  writeFileSync(inRig("tokens.csv"), `${token},rig,rig,system:masters\n`);
  writeFileSync(inRig("accounts.key"), privateKey.export({ type: "sec1", format: "pem" }));
  mkdirSync(ACCOUNT, { recursive: true });
  writeFileSync(`${ACCOUNT}/token`, token);
  writeFileSync(`${ACCOUNT}/namespace`, NAMESPACE);
  symlinkSync(inRig("apiserver.crt"), `${ACCOUNT}/ca.crt`);
}

async function furnish(kube: Kube) {
  await kube.create(NAMESPACES, { metadata: { name: NAMESPACE } });
  const networking = { podSubnet: POD_RANGE, serviceSubnet: SERVICE_RANGE };
  for (const [name, data] of Object.entries({
    "kube-root-ca.crt": { "ca.crt": readFileSync(`${ACCOUNT}/ca.crt`, "utf8") },
    "kubeadm-config": { ClusterConfiguration: JSON.stringify({ networking }) },
  })) {
    await kube.create(CONFIG_MAPS, { metadata: { namespace: "kube-system", name }, data });
  }
}

async function installCrds(kube: Kube) {
  const folder = inRepository("package/provider/crds");
  const own = readdirSync(folder).map((file) => parse(readFileSync(join(folder, file), "utf8")) as KubeObject);
  const crds = await Promise.all([...own, standInCompositeCrd()].map((crd) => kube.create(CRDS, crd)));
  for (const { metadata } of crds) {
    const established = async () => conditionOf(await kube.get(CRDS, metadata), "Established")?.status === "True";
    await until(`the CRD ${metadata.name}`, established);
  }
}

export async function startControlPlane(): Promise<Kube> {
  writeCredentials();
  start("etcd", ["etcd", `--data-dir=${inRig("etcd")}`]);
  start("kube-apiserver", [
    "kube-apiserver",
    "--etcd-servers=http://127.0.0.1:2379",
    `--advertise-address=${HOME_ADDRESS}`,
    `--secure-port=${API_PORT}`,
    `--cert-dir=${inRig()}`,
    `--token-auth-file=${inRig("tokens.csv")}`,
    `--service-cluster-ip-range=${SERVICE_RANGE}`,
    "--service-account-issuer=https://rig.invalid",
    `--service-account-key-file=${inRig("accounts.key")}`,
    `--service-account-signing-key-file=${inRig("accounts.key")}`,
    // Both wait for controllers.
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
  ]);
  Object.assign(process.env, IN_CLUSTER);
  const kube = connectInCluster();
  await until("the API server", () => kube.request("GET", "/readyz").then(Boolean, () => false));
  await furnish(kube);
  await installCrds(kube);
  return kube;
}
