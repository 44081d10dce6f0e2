// examples/provisioned and examples/opentofu, with real provider-kubernetes and real OpenTofu.
// @module-tag long
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { WORKLOAD_LABEL } from "../../src/api/names.ts";
import type { KubeObject } from "../../src/kube/client.ts";
import { COMPILE_MS, openTofu } from "../lab/ecosystem.ts";
import { eventually } from "../lab/index.ts";
import { claimBecomes, claimIsReady, deleteClaim, get, kubectl, lab, list, sshSecret } from "./support/cluster.ts";
import { hostState } from "./support/host-state.ts";
import { checkout } from "./support/install.ts";
import { pushProviderKubernetes, removeProviderKubernetes } from "./support/test-provider.ts";

const NAMESPACE = "default";
const HOST = "provisioned-1";
let provider: string;
let address: string;

const example = (path: string) => join(checkout, "examples", path);

/** With the provider from the lab's registry. */
async function applyExample(path: string) {
  const input = (await readFile(example(path), "utf8")).replace(/xpkg\.crossplane\.io\/\S+/, provider);
  await lab.kubectl(["apply", "--filename=-"], { input });
}

beforeAll(async () => {
  provider = await pushProviderKubernetes("v0.17.1");
  await lab.addHost(HOST);
  address = (await lab.host(HOST)).address;
  await lab.apply(sshSecret(NAMESPACE, { "ssh-privatekey": await lab.sshKey() }, "vm-ssh"));
}, COMPILE_MS);

afterAll(async () => {
  for (const name of ["database", "machine", "tofu"]) await deleteClaim(NAMESPACE, name);
  await removeProviderKubernetes();
  const secrets = ["vm-ssh", "db-password", "kubevirt", "tofu-outputs"].map((name) => `secret/${name}`);
  const others = ["rolebinding/provider-kubernetes", "deploymentruntimeconfig/provider-kubernetes"];
  await kubectl(
    "delete",
    ...secrets,
    ...others,
    "crd/virtualmachineinstances.kubevirt.io",
    "-n",
    NAMESPACE,
    "--ignore-not-found",
  );
  await lab.removeHost(HOST);
});

test("an application waits for a managed database, and logs in with its connection Secret", async () => {
  await kubectl(
    "create",
    "secret",
    "generic",
    "db-password",
    "-n",
    NAMESPACE,
    "--from-literal=password=s3cret-of-the-test",
  );
  await applyExample("provisioned/database.yaml");
  await claimBecomes(NAMESPACE, "database", "holds the application back", ({ status }) =>
    status?.workloads?.some(({ message }) => message === "Waiting for Object/db"),
  );
  const claim = await claimIsReady(NAMESPACE, "database");
  const ofApp = ["-n", NAMESPACE, `--selector=${WORKLOAD_LABEL}=app`];
  expect(await kubectl("logs", ...ofApp)).toContain("PostgreSQL 17");
  // The Job is not retried in place, so a start that came too early would have left a failed pod.
  expect(await list("pods", ...ofApp)).toHaveLength(1);
  expect(JSON.stringify(claim)).not.toContain("s3cret");

  await deleteClaim(NAMESPACE, "database");
  expect(await get("pod", "db", "-n", NAMESPACE)).toBeUndefined();
});

// The test is a stand-in for KubeVirt: it gives the VM an address, and holds it with a finalizer.
const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const VM_KIND = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "virtualmachineinstances.kubevirt.io" },
  spec: {
    group: "kubevirt.io",
    scope: "Namespaced",
    names: { kind: "VirtualMachineInstance", plural: "virtualmachineinstances" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: anything } }],
  },
};
const VM = ["virtualmachineinstance", "vm", "-n", NAMESPACE];
const patchVm = (patch: object) => kubectl("patch", ...VM, "--type=merge", `--patch=${JSON.stringify(patch)}`);

test("one Claim makes a machine and joins it; deleting it leaves first, and destroys after", async () => {
  const untouched = await hostState(HOST);
  const kubeconfig = parse(await readFile(lab.kubeconfig, "utf8"));
  kubeconfig.clusters[0].cluster.server = "https://kubernetes.default.svc";
  await lab.apply(VM_KIND, sshSecret(NAMESPACE, { kubeconfig: stringify(kubeconfig) }, "kubevirt"));
  await applyExample("provisioned/machine.yaml");
  await eventually("the provider asking for the machine", async () => !!(await get(...VM)));
  expect(await list("nodejoins")).toEqual([]);

  const status = { interfaces: [{ ipAddress: address }], conditions: [{ type: "Ready", status: "True" }] };
  await patchVm({ metadata: { finalizers: ["kubevirt.io/stand-in"] }, status });
  onTestFinished(() => patchVm({ metadata: { finalizers: null } }).then(undefined, () => undefined) as Promise<void>);
  const claim = await claimIsReady(NAMESPACE, "machine");
  expect(claim.status?.nodes).toMatchObject([{ host: address }]);

  // A leave that takes its time, in which the machine would long have gone.
  await kubectl("annotate", "nodejoin", "vm.machine.default", "crossplane.io/paused=true");
  await kubectl("delete", "devenvironment", "machine", "-n", NAMESPACE, "--wait=false");
  await eventually("Crossplane refusing to delete the machine", async () => {
    const { metadata } = (await get("objects.kubernetes.crossplane.io", "vm"))!;
    return !!metadata.annotations?.["usage.crossplane.io/deletion-attempt-with-policy"];
  });
  await kubectl("annotate", "nodejoin", "vm.machine.default", "crossplane.io/paused-");
  await eventually(
    "the machine being destroyed",
    async () => !!(await get<KubeObject>(...VM))?.metadata.deletionTimestamp,
  );
  expect([await list("nodejoins"), await hostState(HOST)]).toEqual([[], untouched]);
  await patchVm({ metadata: { finalizers: null } });
  await deleteClaim(NAMESPACE, "machine");
});

test("a Claim takes its host and a VPC's id from OpenTofu, and follows a change", async () => {
  const [{ tofu, plugins }, cwd] = [await openTofu(), await mkdtemp(join(tmpdir(), "devenv-tofu-"))];
  onTestFinished(() => rm(cwd, { recursive: true }));
  await cp(example("opentofu"), cwd, { recursive: true });
  const env = { TF_VAR_kubeconfig: lab.kubeconfig };
  const apply = (id: string) =>
    lab.exec([tofu, "apply", "-auto-approve", "-var", `host=${address}`, "-var", `vpc_id=${id}`], { cwd, env });
  const appSees = (id: string) =>
    eventually(
      `the application seeing ${id}`,
      async () => (await kubectl("exec", "deploy/app", "-n", NAMESPACE, "--", "sh", "-c", 'echo "$VPC_ID"')) === id,
    );

  await applyExample("opentofu/claim.yaml");
  await claimBecomes(
    NAMESPACE,
    "tofu",
    "misses the Secret",
    ({ status }) => status?.manifests?.[0]?.reason === "ConfigMissing",
  );
  await lab.exec([tofu, "init", `-plugin-dir=${plugins}`], { cwd });
  await apply("vpc-0a1b");
  expect((await claimIsReady(NAMESPACE, "tofu")).status?.nodes).toMatchObject([{ host: address }]);
  await appSees("vpc-0a1b");
  await apply("vpc-2c3d");
  await appSees("vpc-2c3d");
});
