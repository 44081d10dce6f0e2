import { describe, expect, it } from "vitest";
import { policySchema } from "../../../src/api/policy.ts";
import { validate } from "../../../src/api/validate.ts";
import { CLAIMS } from "../../../src/cli/cluster/environments.ts";
import { extendsBuiltInRole } from "../../../src/cli/installation/access.ts";
import { effectivePolicy, readPolicy, requireNoSecretsInClaims } from "../../../src/cli/installation/preflight.ts";
import { MemoryKube } from "../support/memory-kube.ts";
import { bundleFor } from "./fixtures.ts";

const strict = effectivePolicy(await readPolicy("examples/policy/strict.yaml"));
const objectsUnder = (policy: object) => bundleFor(undefined, undefined, policy).objects;

const openedTo = (policy: object) =>
  objectsUnder(policy)
    .filter(extendsBuiltInRole)
    .flatMap(({ metadata }) => Object.keys(metadata.labels!))
    .flatMap((label) => label.split("rbac.authorization.k8s.io/aggregate-to-").slice(1));

describe("the built-in roles", () => {
  it("get nothing by default, or from a strict policy that does not ask", () => {
    expect(openedTo({})).toEqual([]);
    expect(openedTo({ ...strict, access: undefined })).toEqual([]);
  });

  it("get what the policy opens to them", () => {
    expect(openedTo(strict)).toEqual(["admin", "edit", "view"]);
    expect(openedTo({ ...strict, access: { view: true } })).toEqual(["view"]);
  });

  it("lose it again without pruning, since both bundles name the same objects", () => {
    const names = (policy: object) => objectsUnder(policy).map(({ metadata }) => metadata.name);
    expect(names({})).toEqual(names(strict));
  });

  it("never get the verb that a Claim with nodes takes", () => {
    const holders = objectsUnder(strict).filter(({ rules = [] }) => JSON.stringify(rules).includes("manage-nodes"));
    expect(holders.map(({ metadata }) => metadata.name)).toEqual(["crossplane-devenv:edit"]);
  });
});

describe("a policy that opens Claims", () => {
  const refused = (policy: object) =>
    (validate(policySchema, policy).errors ?? []).map(({ path, remedy }) => `${path.join(".")}: ${remedy}`);
  const kinds = (...allowedKinds: string[]) => ({ manifests: { allowedKinds } });

  it.each([
    [{ nodes: { ...strict.nodes, namespaces: ["team-*"] } }, "list nodes.namespaces without *"],
    [{ nodes: { namespaces: [] } }, "list nodes.engineNamespaces without *"],
    [{ packages: { allowed: ["r.example.com/provider-helm:v1"] } }, "set packages.allowed to []"],
    [{ manifests: {} }, "take * out of manifests.allowedKinds"],
    [kinds("ConfigMap", "DeploymentRuntimeConfig.pkg.crossplane.io"), "take DeploymentRuntimeConfig.pkg"],
    [kinds("Object.kubernetes.crossplane.io"), "take Object.kubernetes"],
    [{ workloads: { ...strict.workloads, allowPrivileged: true } }, "set workloads.allowPrivileged to false"],
    [{ workloads: { ...strict.workloads, allowHostPaths: true } }, "set workloads.allowHostPaths to false"],
    [{ workloads: { ...strict.workloads, allowTolerations: true } }, "set workloads.allowTolerations to false"],
  ])("to editors is refused with %j", (change, fix) => {
    expect(refused({ ...strict, access: { edit: true }, ...change })).toEqual([expect.stringContaining(fix)]);
    expect(refused({ ...strict, access: {}, ...change })).toEqual([]);
  });

  it("may allow Secrets to editors, who can read them anyway, but not to viewers", () => {
    expect(refused({ ...strict, ...kinds("Secret") })).toEqual([expect.stringMatching(/^access.view: .*take Secret/)]);
  });

  it("to viewers is not installed while a Claim holds a Secret", async () => {
    const kube = new MemoryKube();
    const put = (name: string, kind: string) =>
      kube.put(CLAIMS, { metadata: { name, namespace: "team" }, spec: { manifests: [{ kind }] } });
    put("plain", "ConfigMap");
    await requireNoSecretsInClaims(kube);
    put("shop", "Secret");
    await expect(requireNoSecretsInClaims(kube)).rejects.toThrow("manifests of team/shop.");
  });
});
