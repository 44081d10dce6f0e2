// People whose rights end at one namespace. `edit`, `admin` and `view` hold the built-in role of their name.
import { readFile, writeFile } from "node:fs/promises";
import { parse, stringify } from "yaml";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { admissionObjects } from "../../src/cli/installation/access.ts";
import { effectivePolicy, readPolicy } from "../../src/cli/installation/preflight.ts";
import { eventually } from "../lab/index.ts";
import { inLab } from "../lab/paths.ts";
import { claimIsReady, deleteClaim, kubectl, lab, useNamespaceAndHosts } from "./support/cluster.ts";
import { devenv } from "./support/install.ts";
import { idle } from "./support/workloads.ts";

const NAMESPACE = "tenant";
const PASSWORD = "written-in-the-claim";
const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password: PASSWORD } };

const as = (user: string, args: string[], input?: string) =>
  lab.kubectl([...args, `--as=${user}`], { input, reject: false });

/** As docs/install.md has it. */
async function bind(role: string, user: string) {
  await kubectl("create", "rolebinding", user, `--clusterrole=${role}`, `--user=${user}`, "-n", NAMESPACE);
  const kind = role.startsWith("crossplane-devenv:") ? "devenvironments" : "pods";
  await eventually(`the rights of ${user}`, () => kubectl("get", kind, `--as=${user}`, "-n", NAMESPACE));
}

function apply(user: string, name: string, spec: object, ...flags: string[]) {
  const metadata = { name, namespace: NAMESPACE };
  const input = stringify({ apiVersion: "devenv.crossplane.io/v1alpha1", kind: "DevEnvironment", metadata, spec });
  return as(user, ["apply", "-f", "-", ...flags], input);
}

const refused = (why: string) => ({ exitCode: 1, stderr: expect.stringContaining(why) });

useNamespaceAndHosts(NAMESPACE, []);
beforeAll(async () => {
  for (const role of ["edit", "admin", "view"]) await bind(role, role);
  await bind("crossplane-devenv:edit", "tenant");
  await bind("crossplane-devenv:view", "reader");
});

test("a tenant who is given crossplane-devenv:edit makes and edits a Claim", async () => {
  expect(await apply("tenant", "app", {})).toMatchObject({ exitCode: 0 });
  await claimIsReady(NAMESPACE, "app");
  const workloads = [idle("web", { envFrom: [{ secretRef: { name: "login" } }] })];
  expect(await apply("tenant", "app", { manifests: [secret], workloads })).toMatchObject({ exitCode: 0 });
  await eventually("the workload", () => kubectl("get", "deployment/web", "secret/login", "-n", NAMESPACE));
});

test.each(["edit", "admin"])("the namespace's %s role is refused a Claim, new or edited", async (user) => {
  const claim = { apiVersion: "devenv.crossplane.io/v1alpha1", kind: "DevEnvironment", metadata: { name: "mine" } };
  expect(await as(user, ["create", "-f", "-", "-n", NAMESPACE], stringify(claim))).toMatchObject(
    refused("cannot create"),
  );
  const patch = ["patch", "devenvironment/app", "--type=merge", '--patch={"spec":{"suspend":true}}', "-n", NAMESPACE];
  expect(await as(user, patch)).toMatchObject(refused("Forbidden"));
});

test("the namespace's admin cannot give themselves the right", async () => {
  const binding = ["create", "rolebinding", "mine", "--clusterrole=crossplane-devenv:edit", "--user=admin"];
  expect(await as("admin", [...binding, "-n", NAMESPACE])).toMatchObject(refused("not currently held"));
});

test("a viewer cannot read a Claim, and finds its Secret in nothing else", async () => {
  expect(await as("view", ["get", "devenvironment/app", "-n", NAMESPACE])).toMatchObject(refused("cannot get"));
  const viewable = await kubectl("get", "clusterrole/view", "--output=jsonpath={.rules[*].apiGroups}");
  expect(viewable).toContain("apps");
  expect(viewable).not.toContain("crossplane.io");
  const { stdout } = await as("view", ["get", "all,configmaps,events", "-n", NAMESPACE, "--output=json"]);
  expect(stdout).toContain('"login"');
  for (const form of [PASSWORD, btoa(PASSWORD)]) expect(stdout).not.toContain(form);
});

test("status tells someone without the right which role to ask for", async () => {
  await kubectl("create", "serviceaccount", "stranger", "-n", NAMESPACE);
  const config = parse(await readFile(lab.kubeconfig, "utf8"));
  config.users[0].user = { token: await kubectl("create", "token", "stranger", "-n", NAMESPACE) };
  const KUBECONFIG = inLab("tenant-stranger");
  await writeFile(KUBECONFIG, stringify(config), { mode: 0o600 });
  const result = await lab.exec([...devenv, "status", "-n", NAMESPACE], { env: { KUBECONFIG }, reject: false });
  expect(result).toMatchObject(
    refused("bind the ClusterRole crossplane-devenv:edit to you, or crossplane-devenv:view"),
  );
});

test("crossplane-devenv:view reads a Claim, and cannot write one", async () => {
  expect((await as("reader", ["get", "devenvironment/app", "-n", NAMESPACE, "-o=yaml"])).stdout).toContain(PASSWORD);
  expect(await apply("reader", "other", {})).toMatchObject(refused("cannot create"));
});

test.each([
  [
    { resourceRef: { apiVersion: "devenv.crossplane.io/v1alpha1", kind: "XDevEnvironment", name: "pool" } },
    "spec.resourceRef would bind",
  ],
  [{ compositionUpdatePolicy: "Manual", compositionRevisionRef: { name: "older" } }, "may not choose a revision"],
  [{ compositionRevisionSelector: { matchLabels: { age: "older" } } }, "may not choose a revision"],
])("a tenant's Claim with %j is refused, new or edited", async (spec, why) => {
  for (const name of ["other", "app"]) {
    expect(await apply("tenant", name, spec)).toMatchObject(refused(why));
  }
});

// Installing that policy would change every namespace. So its admission policy is copied for this one alone, and the
// role that it adds to `edit` is bound directly.
describe("under the strict policy, which opens Claims to editors and viewers", () => {
  const metadata = { name: "tenant-strict" };
  const tryClaim = (user: string, spec: object) => apply(user, "other", spec, "--dry-run=server");

  async function admitUnder(changes: object) {
    const [policy, binding] = admissionObjects(
      effectivePolicy({ ...(await readPolicy("examples/policy/strict.yaml")), ...changes }),
    );
    const matchResources = { namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": NAMESPACE } } };
    const spec = { ...(binding!.spec as object), policyName: metadata.name, matchResources };
    await lab.apply({ ...policy, metadata }, { ...binding, metadata, spec });
  }

  beforeAll(() => bind("crossplane-devenv:aggregate-to-edit", "editor"));
  afterAll(() => kubectl("delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", metadata.name));

  test("an editor writes a Claim, but nobody stores a Secret in one", async () => {
    await admitUnder({});
    await eventually("the admission policy", async () =>
      expect(await tryClaim("tenant", { manifests: [secret] })).toMatchObject(refused("Take the Secret out")),
    );
    const manifests = [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } }];
    for (const spec of [{}, { manifests }]) expect(await tryClaim("editor", spec)).toMatchObject({ exitCode: 0 });
  });

  test("where Claims may add nodes, it still takes crossplane-devenv:edit", async () => {
    await admitUnder({ nodes: { namespaces: [NAMESPACE], engineNamespaces: [] } });
    const why = "editing the namespace is not enough";
    await eventually("the admission policy", async () =>
      expect(await tryClaim("editor", {})).toMatchObject(refused(why)),
    );
    expect(await apply("editor", "app", { suspend: true })).toMatchObject(refused(why));
    expect(await apply("tenant", "app", { suspend: true })).toMatchObject({ exitCode: 0 });
    // Crossplane and the garbage collector must still be able to update the Claim.
    await deleteClaim(NAMESPACE, "app");
  });
});
