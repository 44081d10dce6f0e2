// What makes the lab pass for a k3s cluster: a release of the STAND-IN, and the rights that k3s's supervisor would use.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { build } from "esbuild";
import { lab } from "../../e2e/support/cluster.ts";
import { clusterDns, internetNetwork, servicesAddress, urls, versions } from "../../lab/addresses.ts";

export const K3S_VERSION = `v${versions.kubernetes}+k3s1`;
export const K3S_SOURCE = `http://${servicesAddress}/k3s`;

const FOLDER = "/srv/k3s";
const NAME = "k3s-stand-in";
const RBAC = "rbac.authorization.k8s.io";

const serve = (name: string, content: string) =>
  lab.put(internetNetwork.router, { [`${FOLDER}/${K3S_VERSION}/${name}`]: content });

/** Laid out as k3s's releases are. A damaged one does not match its digest. */
export async function publishRelease({ damaged = false } = {}) {
  const kubelet = `${urls.kubernetes}/v${versions.kubernetes}/bin/linux/amd64/kubelet`;
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "stand-in.ts")],
    ...{ bundle: true, write: false, platform: "node", format: "cjs" },
    banner: { js: "#!/usr/bin/env node" },
    define: { LAB: JSON.stringify({ kubelet, clusterDns }) },
  });
  const program = outputFiles[0]!.text;
  const line = (name: string, content: string) => `${createHash("sha256").update(content).digest("hex")}  ${name}\n`;
  await serve("sha256sum-amd64.txt", line("k3s-airgap-images-amd64.tar", "") + line("k3s", program));
  await serve("k3s", damaged ? program.slice(0, -100) : program);
}

/** Only the group of k3s's tokens gets a certificate through these, and only it and this node may keep a password. */
function supervisorRights(node: string) {
  const tokens = { apiGroup: RBAC, kind: "Group", name: "system:bootstrappers:k3s:default-node-token" };
  const object = (kind: string, metadata: object, fields: object) => ({
    apiVersion: `${RBAC}/v1`,
    kind,
    metadata,
    ...fields,
  });
  const roleRef = (kind: string, name: string) => ({ apiGroup: RBAC, kind, name });
  const inSystem = { name: NAME, namespace: "kube-system" };
  const secrets = { apiGroups: [""], resources: ["secrets"] };
  return [
    ...["system:node-bootstrapper", "system:certificates.k8s.io:certificatesigningrequests:nodeclient"].map(
      (role, index) =>
        object(
          "ClusterRoleBinding",
          { name: `${NAME}-${index}` },
          { roleRef: roleRef("ClusterRole", role), subjects: [tokens] },
        ),
    ),
    object("Role", inSystem, {
      rules: [
        { ...secrets, verbs: ["create"] },
        { ...secrets, verbs: ["get"], resourceNames: [`${node}.node-password.k3s`] },
      ],
    }),
    object("RoleBinding", inSystem, {
      roleRef: roleRef("Role", NAME),
      subjects: [tokens, { apiGroup: RBAC, kind: "User", name: `system:node:${node}` }],
    }),
  ];
}

export const grantSupervisorRights = (node: string) => lab.apply(...supervisorRights(node));

export async function withdrawStandIn(node: string) {
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: supervisorRights(node) });
  await lab.kubectl(["delete", "--ignore-not-found", "--filename=-"], { input });
  await lab.on(internetNetwork.router, ["rm", "-rf", FOLDER]);
}
