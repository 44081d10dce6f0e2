/** What `install` reads and checks before it changes anything: the policy and the cluster. */
import semver from "semver";
import { Fault } from "../../api/fault.ts";
import { allowsPlainHttp } from "../../api/image-names.ts";
import { type Policy, policySchema } from "../../api/policy.ts";
import { formatPath, validate } from "../../api/validate.ts";
import type { Kube, KubeObject, Resource } from "../../kube/client.ts";
import { DAEMON_SETS, isHome, isReady, type Node, NODES, SERVICES } from "../../kube/resources.ts";
import { keyText } from "../../kube/store.ts";
import { networkOf } from "../../mesh/support.ts";
import { CLAIMS } from "../cluster/environments.ts";
import { listIfServed, type Manifest, nameOf, type Package, PACKAGE_KINDS, resourceOf } from "../cluster/kinds.ts";
import { load } from "../files/load.ts";
import { isOurs } from "./apply.ts";
import { ARTIFACTS, objectName, repository } from "./release.ts";

/** Reads the file given with --policy, and checks it as `render` and `validate` do. */
export async function readPolicy(file: string | undefined): Promise<object | undefined> {
  if (file === undefined) return undefined;
  return (await load([], { policy: file })).policy as object;
}

/** The policy with its defaults. It is validated again, because an earlier release may have stored it. */
export function effectivePolicy(given: object = {}): Policy {
  const { value, errors } = validate(policySchema, given);
  if (!errors) return value;
  throw new Fault({
    reason: "InvalidPolicy",
    problem: `In the installed policy, ${errors.map(({ path, problem }) => `${formatPath(path)} ${problem}`).join(", ")}`,
    remedy: "pass a corrected one with --policy",
  });
}

const OLDEST = { Kubernetes: "1.30.0", Crossplane: "2.4.0" };

/** A version that cannot be read passes. */
export function requireVersion(product: keyof typeof OLDEST, version: string | undefined): void {
  const found = semver.coerce(version);
  if (!found || semver.gte(found, OLDEST[product])) return;
  throw new Fault({
    reason: "VersionTooOld",
    problem: `The cluster runs ${product} ${version}`,
    remedy: `upgrade it to ${OLDEST[product]} or later`,
  });
}

export async function requireAdmin(kube: Kube): Promise<void> {
  const review = (await kube.request("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", {
    apiVersion: "authorization.k8s.io/v1",
    kind: "SelfSubjectAccessReview",
    spec: { resourceAttributes: { verb: "*", group: "*", resource: "*" } },
  })) as { status: { allowed: boolean } };
  if (review.status.allowed) return;
  throw new Fault({
    reason: "NotClusterAdmin",
    problem: "This login is not an administrator of the cluster",
    remedy: "use a kubeconfig or context that has cluster-admin",
  });
}

/** Refuses a cluster that hosts could not join. Gives its home nodes, those that are Ready first. */
export async function checkedHomeNodes(kube: Kube): Promise<[Node, ...Node[]]> {
  const [nodes, daemonSets] = await Promise.all([kube.list(NODES), kube.list(DAEMON_SETS)]);
  const network = networkOf({ nodes, daemonSets });
  if (network instanceof Fault) throw network;
  const [first, ...others] = nodes.filter(isHome).sort((a, b) => Number(isReady(b)) - Number(isReady(a)));
  if (first && isReady(first)) return [first, ...others];
  throw new Fault({
    reason: "NoHomeNode",
    problem: "None of the cluster's own nodes is Ready",
    remedy: "wait until `kubectl get nodes` shows one that is",
  });
}

export async function requireBuiltInRegistryToWork(kube: Kube): Promise<void> {
  const address = (await kube.get(SERVICES, { name: "kubernetes", namespace: "default" }))?.spec?.clusterIP;
  if (!address || allowsPlainHttp(address)) return;
  throw new Fault({
    reason: "RegistryNeeded",
    problem: `Service addresses such as ${address} are not private, so Crossplane would not read the built-in registry`,
    remedy: "pass --registry with one that the cluster can pull from",
  });
}

/** A second object for one repository would break Crossplane's Lock, and with it every package in the cluster. */
const isSecondCopy = ({ metadata, spec }: Package): boolean =>
  ARTIFACTS.some(
    (artifact) =>
      spec.package.replace(/(:[^/@]*)?(@.*)?$/, "").endsWith(`/${repository(artifact)}`) &&
      metadata.name !== objectName(artifact),
  );

export async function requireNoConflict(kube: Kube, objects: readonly Manifest[]): Promise<void> {
  const existing = await Promise.all(objects.map((object) => kube.get(resourceOf(object), object.metadata)));
  const packages = await Promise.all(PACKAGE_KINDS.map((kind) => listIfServed(kube, kind)));
  const conflicts: KubeObject[] = [
    ...existing.filter((object) => object !== undefined).filter((object) => !isOurs(object)),
    ...packages.flat().filter(isSecondCopy),
  ];
  if (conflicts.length === 0) return;
  throw new Fault({
    reason: "InstallConflict",
    problem: `The cluster already has ${conflicts.map(nameOf).join(", ")}, which this command did not make`,
    remedy: "upgrade that installation by the means that made it, or remove it first",
  });
}

/** Checked before Claims are opened to `view`, because those written under an earlier policy may hold Secrets. */
export async function requireNoSecretsInClaims(kube: Kube): Promise<void> {
  const claims = await listIfServed(kube, CLAIMS as Resource<KubeObject & { spec?: { manifests?: KubeObject[] } }>);
  const names = claims
    .filter(({ spec }) => spec?.manifests?.some(({ kind }) => kind === "Secret"))
    .map(({ metadata }) => keyText(metadata));
  if (names.length === 0) return;
  throw new Fault({
    reason: "PolicyViolation",
    problem: `The policy's access.view would let viewers read the Secrets in the manifests of ${names.join(", ")}`,
    remedy: "move those Secrets out of the Claims, or leave access.view out",
  });
}
