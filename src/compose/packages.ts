/** Installs Providers, Functions and Configurations, unless the cluster has them or a conflicting build. */
import type { EnvironmentSpec, PackageSpec } from "../api/environment.ts";
import { isRoutine, type PackageStatus } from "../api/status.ts";
import { conditionIf, sortedBy, type KubeObject } from "./objects.ts";
import type { Plan } from "./plan.ts";
import { failed, progressing, quoted, READY, type Health } from "./report.ts";

interface Reference {
  readonly repository: string;
  readonly owner: string;
  readonly name: string;
  readonly tag?: string;
  readonly digest?: string;
}

function parse(reference: string): Reference {
  const [, repository = "", tag, digest] = /^(.*?)(?::([^/:@]+))?(?:@(.*))?$/.exec(reference) ?? [];
  const [name = "", owner = ""] = repository.split("/").slice(1).reverse();
  return { repository, owner, name, tag, digest };
}

/** Whether `installed` is what was asked for. A digest decides if one is asked for, and otherwise the tag. */
function satisfies(installed: string, wanted: string): boolean {
  const [have, want] = [parse(installed), parse(wanted)];
  if (want.digest !== undefined) return have.digest === want.digest;
  return have.repository === want.repository && have.tag === want.tag;
}

/** Each member of a family installs its publisher's `provider-family-<cloud>`, which defines the ProviderConfig. */
const FAMILY = /^provider-(?:family-(.+)|(aws|azure|gcp-beta|gcp)-.+)$/;
const FAMILY_PUBLISHERS = ["upbound", "crossplane-contrib"];

/** Under these names crossplane-contrib has older providers, whose kinds are in other groups than Upbound's. */
const UNRELATED_NAMESAKES = ["provider-aws", "provider-azure", "provider-gcp"];

function familyOf({ owner, name }: Reference): string | undefined {
  const [, family, cloud] = FAMILY.exec(name) ?? [];
  return FAMILY_PUBLISHERS.includes(owner) ? (family ?? cloud) : undefined;
}

/** Whether two Providers from different repositories are builds of the same, and so define the same kinds. */
export function areRivalBuilds(one: string, other: string): boolean {
  const [a, b] = [parse(one), parse(other)];
  if (a.name === b.name) return a.owner === b.owner || !UNRELATED_NAMESAKES.includes(a.name);
  return a.owner !== b.owner && familyOf(a) !== undefined && familyOf(a) === familyOf(b);
}

const API_VERSION = "pkg.crossplane.io/v1";
const KINDS = { providers: "Provider", functions: "Function", configurations: "Configuration" } as const;

export interface Package {
  readonly kind: string;
  readonly name: string;
  readonly spec: PackageSpec;
  readonly path: [keyof typeof KINDS, number];
}

type Installed = KubeObject<{ package?: string }>;

/** The name that Crossplane gives a dependency: the repository's path, as a DNS label. */
const nameOf = (reference: string): string =>
  reference
    .replace(/^[^/]*\/|@.*$/g, "")
    .replace(/:.*$/, "")
    .replace(/[./]/g, "-")
    .slice(0, 63)
    .replace(/[^a-z0-9-]|^-+|-+$/g, "");

export function packagesOf(spec: EnvironmentSpec): Package[] {
  const fields = Object.keys(KINDS) as (keyof typeof KINDS)[];
  return fields.flatMap((field) =>
    (spec[field] ?? []).map((entry, index): Package => ({
      kind: KINDS[field],
      name: nameOf(entry.package),
      spec: entry,
      path: [field, index],
    })),
  );
}

function healthOf(installed: Installed | undefined, { kind, spec }: Package): Health {
  const actual = installed?.spec?.package ?? spec.package;
  const asAsked = satisfies(actual, spec.package);
  if (conditionIf(installed, "Installed", "True") && conditionIf(installed, "Healthy", "True")) {
    if (asAsked) return READY;
    const problem = `The cluster already has ${actual} instead of ${spec.package}`;
    const remedy = `ask for that version, or upgrade the ${kind} ${installed?.metadata.name}`;
    return failed({ reason: "PackageVersionDiffers", problem, remedy });
  }
  const error = ["Installed", "Healthy"]
    .map((type) => conditionIf(installed, type, "False")?.message)
    .find((message) => message && !isRoutine(message));
  if (error === undefined) {
    return progressing(`Waiting for the ${kind} to be installed and its pod to be available`);
  }
  if (/cannot establish control of object.*already controlled by/s.test(error)) {
    const problem = `Another package already defines the kinds of ${actual}: ${quoted(error)}`;
    const remedy = "ask for that package instead, or delete one of the two";
    return failed({ reason: "PackageConflict", problem, remedy });
  }
  if (!asAsked) {
    const problem = `The cluster already has ${actual}, which is not healthy: ${quoted(error)}`;
    const remedy = `correct or delete the ${kind} ${installed?.metadata.name}`;
    return failed({ reason: "PackageUnhealthy", problem, remedy });
  }
  const remedy = "check the package's name, tag and pull secrets";
  return failed({ reason: "PackageUnhealthy", problem: `The ${kind} is not healthy: ${quoted(error)}`, remedy });
}

function composePackage(plan: Plan, wanted: Package): PackageStatus {
  const { kind, name, spec } = wanted;
  const type = { apiVersion: API_VERSION, kind };
  const report = (health: Health, installed?: Installed): PackageStatus => ({
    name: installed?.metadata.name ?? name,
    ...health,
    kind,
    package: spec.package,
    installed: installed?.spec?.package,
  });

  const ours = plan.observed<Installed>(type, name);
  const others = ours ? [] : plan.find<Installed>({ ...type, labels: {} });
  // A second install of one repository, under any name, would break dependency resolution for the whole cluster.
  const existing = others.find((other) => nameOf(other.spec?.package ?? "") === name);
  const rival = others.find(
    (other) => kind === KINDS.providers && areRivalBuilds(other.spec?.package ?? "", spec.package),
  );
  if (rival && !existing) {
    const problem = `The cluster already has ${rival.spec?.package}, and ${spec.package} would claim the same kinds`;
    const remedy = `ask for the same publisher's build, or delete the ${kind} ${rival.metadata.name}`;
    return report(failed({ reason: "PackageConflict", problem, remedy }));
  }
  const object = plan.withReclaimPolicy({ ...type, metadata: plan.clusterMetadata(name), spec }, "Retain");
  if (existing && !(existing.metadata.name === name && plan.mayAdopt(existing, object))) {
    return report(healthOf(existing, wanted), existing);
  }

  const health = healthOf(ours?.spec?.package === spec.package ? ours : undefined, wanted);
  return report(plan.emit([object], health === READY) ?? health, ours);
}

export const composePackages = (plan: Plan, packages: readonly Package[]): PackageStatus[] =>
  sortedBy(packages, ({ kind, name }) => `${kind}/${name}`).map((wanted) => composePackage(plan, wanted));
