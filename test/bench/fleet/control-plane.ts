// A real etcd and API server with the provider's CRDs, and no controllers.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { parse } from "yaml";
import type { Kube, KubeObject } from "../../../src/kube/client.ts";
import { connectInCluster } from "../../../src/kube/in-cluster.ts";
import { CONFIG_MAPS, NAMESPACES, resource } from "../../../src/kube/resources.ts";
import { API_PORT, HOME_ADDRESS, inRepository, inRig, NAMESPACE, POD_RANGE } from "./layout.ts";
import { start, until } from "./programs.ts";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
const SERVICE_RANGE = "10.96.0.0/16";
const CRDS = resource("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions");

/** What the kubelet gives every pod. */
export const IN_CLUSTER = { KUBERNETES_SERVICE_HOST: HOME_ADDRESS, KUBERNETES_SERVICE_PORT: `${API_PORT}` };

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

const answers = (kube: Kube, path: string) => () => kube.request("GET", path).then(Boolean, () => false);

async function furnish(kube: Kube) {
  await kube.create(NAMESPACES, { metadata: { name: NAMESPACE } });
  const networking = { podSubnet: POD_RANGE, serviceSubnet: SERVICE_RANGE };
  for (const [name, data] of Object.entries({
    "kube-root-ca.crt": { "ca.crt": readFileSync(`${ACCOUNT}/ca.crt`, "utf8") },
    "kubeadm-config": { ClusterConfiguration: JSON.stringify({ networking }) },
  })) {
    await kube.create(CONFIG_MAPS, { metadata: { namespace: "kube-system", name }, data });
  }
  for (const file of readdirSync(inRepository("package/provider/crds"))) {
    const crd = parse(readFileSync(inRepository("package/provider/crds", file), "utf8")) as KubeObject;
    await kube.create(CRDS, crd);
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
  await until("the API server", answers(kube, "/readyz"));
  await furnish(kube);
  for (const path of readdirSync(inRepository("package/provider/crds"))) {
    const [group, plural] = path.replace(".yaml", "").split("_");
    await until(`the CRD ${plural}`, answers(kube, `/apis/${group}/v1alpha1/${plural}`));
  }
  return kube;
}
