import type { Kube } from "../../kube/client.ts";
import { type Deployment, DEPLOYMENTS, NAMESPACES } from "../../kube/resources.ts";
import { manifest } from "../cluster/kinds.ts";
import type { ClusterOptions } from "../options.ts";
import { runTool } from "../tools/tools.ts";
import type { Writer } from "./apply.ts";
import { DEFAULT_CROSSPLANE_VERSION } from "./defaults.ts";

export interface ChartOptions {
  readonly crossplaneChart?: string;
  readonly crossplaneVersion?: string;
  readonly crossplaneImage?: string;
  readonly crossplaneSet?: string[];
  readonly crossplaneValues?: string[];
}

export const RELEASE = "crossplane";
const CHART_REPOSITORY = "https://charts.crossplane.io/stable";
/** Marks a Crossplane that `install` made. A Helm upgrade with other values removes it, and `uninstall` then leaves it. */
const INSTALLED_LABEL = "devenv.crossplane.io/installed";
/** Crossplane's default of 100 is used up by about 50 workloads, after which it delays edits to a Claim. */
const CIRCUIT_BREAKER_BURST = 2000;

export interface Crossplane {
  readonly namespace: string;
  /** Its image's tag, where it has one. */
  readonly version?: string;
  readonly installedByUs: boolean;
  readonly deployment: Deployment;
}

/** Finds Crossplane by its container's arguments, because distributions choose their own names and labels. */
export function crossplaneAmong(deployments: readonly Deployment[]): Crossplane | undefined {
  for (const deployment of deployments) {
    const core = deployment.spec?.template?.spec?.containers?.find(
      ({ args }) => args?.[0] === "core" && args[1] === "start",
    );
    if (!core) continue;
    return {
      namespace: deployment.metadata.namespace ?? "default",
      version: /:(v\d[^:@/]*)(@|$)/.exec(core.image ?? "")?.[1],
      installedByUs: deployment.metadata.labels?.[INSTALLED_LABEL] === "true",
      deployment,
    };
  }
  return undefined;
}

export const findCrossplane = async (kube: Kube): Promise<Crossplane | undefined> =>
  crossplaneAmong(await kube.list(DEPLOYMENTS));

export const helmTarget = (options: ClusterOptions, namespace: string): string[] => [
  `--namespace=${namespace}`,
  ...(options.kubeconfig ? [`--kubeconfig=${options.kubeconfig}`] : []),
  ...(options.context ? [`--kube-context=${options.context}`] : []),
];

/** Our values come on standard input, ahead of the user's, which therefore win. */
export function helmInstall(
  options: ClusterOptions & ChartOptions,
  namespace: string,
): { args: string[]; input: string } {
  const { crossplaneChart: chart, crossplaneImage: image } = options;
  const version = options.crossplaneVersion ?? (chart ? undefined : DEFAULT_CROSSPLANE_VERSION);
  return {
    args: [
      ...["upgrade", "--install", RELEASE, ...(chart ? [chart] : ["crossplane", `--repo=${CHART_REPOSITORY}`])],
      ...(version ? [`--version=${version}`] : []),
      ...helmTarget(options, namespace),
      ...["-", ...(options.crossplaneValues ?? [])].map((file) => `--values=${file}`),
      ...(options.crossplaneSet ?? []).map((value) => `--set=${value}`),
    ],
    input: JSON.stringify({
      args: [`--circuit-breaker-burst=${CIRCUIT_BREAKER_BURST}`],
      customLabels: { [INSTALLED_LABEL]: "true" },
      ...(image && { image: { repository: image, ignoreTag: true } }),
    }),
  };
}

/** Does not wait, so that Ctrl-C seldom leaves a release pending. */
export async function installCrossplane(
  writer: Writer,
  helm: string,
  options: ClusterOptions & ChartOptions,
  namespace: string,
): Promise<void> {
  if (!(await writer.kube.get(NAMESPACES, { name: namespace })))
    await writer.create(NAMESPACES, manifest(NAMESPACES, { name: namespace }));
  writer.report(`Installing Crossplane in namespace ${namespace}`);
  const { args, input } = helmInstall(options, namespace);
  if (!writer.dryRun) await runTool([helm, ...args], { purpose: "install Crossplane", input });
}
