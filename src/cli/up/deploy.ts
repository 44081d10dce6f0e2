/** Brings the cluster in line with a project: hosts, images, the Claim, and the wait. */
import { messageOf } from "../../api/fault.ts";
import { SPEC_CONDITION } from "../../compose/report.ts";
import { conditionOf, NODES } from "../../kube/resources.ts";
import { CLAIMS, type Cluster, type Environment, unlessForbidden } from "../cluster/environments.ts";
import { listed } from "../import/draft.ts";
import { filledFrom } from "../import/write.ts";
import { secretsOf } from "../node/entry.ts";
import { say } from "../output.ts";
import { applyClaim, applySecrets, deleteUnnamed, hostsIn, secretsApplied } from "./apply.ts";
import type { UpOptions } from "./commands.ts";
import { awaitJoins, restoreHosts, scopesStayingHome } from "./hosts.ts";
import { recipesOf, requireSecretsOutside } from "./images/build.ts";
import type { Images } from "./images/images.ts";
import { architecturesOf, scopeOf, withDataOnAnyHost } from "./scopes.ts";
import type { Project } from "./source.ts";
import { awaitReady } from "./wait.ts";

export async function applyHosts(cluster: Cluster, project: Project, options: UpOptions): Promise<void> {
  const { name, namespace } = project.metadata;
  const hosts = hostsIn(project.spec);
  const logins = project.secrets.filter(({ metadata }) => secretsOf(hosts).includes(metadata.name));
  await applySecrets(cluster.kube, { name, namespace }, logins);
  await restoreHosts(cluster, { name, namespace }, project.isClaim ? hosts : undefined, options);
}

/** Waits for the hosts, builds the images and applies the Claim. Gives the revision to wait for. */
export async function deploy(cluster: Cluster, project: Project, images: Images, timeoutMs: number): Promise<string> {
  const stored = await cluster.kube.get(CLAIMS, project.metadata);
  const { status, reason } = conditionOf(stored, SPEC_CONDITION) ?? {};
  // No host joins while the spec is refused, so that is replaced first.
  if (status === "False" && reason !== "Progressing") await buildAndApply(cluster, project, images, stored);
  return buildAndApply(cluster, project, images, await awaitJoins(cluster, project.metadata, timeoutMs));
}

async function buildAndApply(cluster: Cluster, project: Project, images: Images, claim?: Environment): Promise<string> {
  const { kube } = cluster;
  const all = (await unlessForbidden(kube.list(NODES))) ?? [];
  const own = claim?.status?.nodes ?? [];
  const spec = project.isClaim
    ? project.spec
    : withDataOnAnyHost(project.spec, own, await scopesStayingHome(cluster, project.spec, all));
  const recipes = recipesOf(project);
  const wanted = (spec.workloads ?? []).flatMap((workload) => {
    const architectures = architecturesOf(scopeOf(workload), spec, own, all);
    const recipe = recipes.get(workload.name);
    return recipe ? { workload: workload.name, recipe, architectures } : [];
  });
  for (const { recipe } of wanted) requireSecretsOutside(project, recipe);
  const built = await images.provide(wanted);
  const workloads = spec.workloads?.map((workload) => {
    const image = built.get(workload.name);
    if (!image) return workload;
    // A digest never changes, and with `Never` no node would fetch it.
    const fields = { image, imagePullPolicy: "IfNotPresent" as const };
    const valuesFrom = listed(workload.valuesFrom?.filter(({ toFieldPath }) => !(toFieldPath in fields)));
    return { ...workload, ...fields, valuesFrom };
  });
  return applyClaim(kube, project, { ...spec, workloads });
}

/** Waits until that revision is Ready. It then calls `announce`, and removes what earlier ones used. */
export async function finish(
  { kube }: Cluster,
  { metadata, spec, secrets }: Project,
  images: Images,
  awaited: Parameters<typeof awaitReady>[2] & { readonly announce: () => void },
): Promise<void> {
  await awaitReady(kube, metadata, awaited);
  awaited.announce();
  const applied = await secretsApplied(kube, metadata);
  // A workload's `volumes` may be in one Secret, and name another.
  const wanted = [filledFrom(applied, spec), secrets.map((secret) => secret.metadata.name)];
  await deleteUnnamed(kube, applied, wanted, (name) => say(`Deleted the Secret ${name}, which nothing uses any more.`));
  await images.collect().catch((error: unknown) => say(`Earlier images are kept for now: ${messageOf(error)}`));
}
