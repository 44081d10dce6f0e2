/** Pure: the agent's container as it should be, and how a real one differs. */
import { createHash } from "node:crypto";
import { posix } from "node:path";
import { AGENT_PORT, HOST_FORMAT, LONGEST_GRACE_SECONDS } from "../api/agent.ts";
import type { ContainerFacts, HostFacts } from "./facts.ts";

export const AGENT_REPOSITORY = "crossplane-devenv/agent";
export const NODE_LABEL = "devenv.crossplane.io/node";
export const FORMAT_LABEL = "devenv.crossplane.io/format";
const SPEC_LABEL = "devenv.crossplane.io/spec";
const RESTART_POLICY = "unless-stopped";

/** How long Docker waits for the container to stop, also when the host shuts down. It exits as soon as its pods have. */
export const STOP_SECONDS = LONGEST_GRACE_SECONDS + 30;

/** A node's Docker names. They include the cluster's id, as two clusters may have nodes of one name on a host. */
export interface HostNames {
  readonly container: string;
  readonly label: string;
  readonly stateVolume: string;
  readonly dataVolume: string;
}

export function hostNames(nodeName: string, clusterId: string): HostNames {
  const id = `${nodeName}-${clusterId}`;
  const container = `devenv-${id}`;
  return { container, label: `${NODE_LABEL}=${id}`, stateVolume: `${container}-var`, dataVolume: `${container}-data` };
}

export interface Limits {
  readonly cpus?: number;
  readonly memoryBytes?: number;
}

export interface ContainerSpec {
  readonly names: HostNames;
  readonly hostname: string;
  readonly image: string;
  readonly port: number;
  readonly limits: Limits;
  readonly hasModulesFolder: boolean;
  readonly mounts: readonly { readonly hostPath: string; readonly mountPath: string; readonly readOnly?: boolean }[];
}

const AGENT_PATHS =
  "bin dev devenv-data etc lib lib64 opt/cni opt/devenv proc run sbin sys usr var/lib var/log var/run";

/** Whether a mount at this path would hide files that the node needs. */
export function hidesTheAgent(mountPath: string): boolean {
  const path = posix.normalize(`${mountPath}/`);
  return AGENT_PATHS.split(" ").some((own) => path.startsWith(`/${own}/`) || `/${own}/`.startsWith(path));
}

/** Docker reads `--mount` as one line of CSV. */
const mountOption = (fields: readonly string[]): string =>
  `--mount=${fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(",")}`;

const fixedArguments = ({ names, hostname, port, mounts, hasModulesFolder }: ContainerSpec): string[] => [
  `--hostname=${hostname}`,
  `--label=${names.label}`,
  `--label=${FORMAT_LABEL}=${HOST_FORMAT}`,
  "--privileged",
  "--init=false",
  "--cgroupns=private",
  "--network=bridge",
  `--publish=${port}:${AGENT_PORT}/udp`,
  "--log-driver=local",
  "--tmpfs=/run:exec",
  // Docker would create the folder on a host that lacks it.
  ...(hasModulesFolder ? ["--volume=/lib/modules:/lib/modules:ro"] : []),
  `--volume=${names.stateVolume}:/var`,
  `--volume=${names.dataVolume}:/devenv-data`,
  ...mounts.map(({ hostPath, mountPath, readOnly }) =>
    mountOption(["type=bind", `source=${hostPath}`, `target=${mountPath}`, ...(readOnly ? ["readonly"] : [])]),
  ),
];

const digestOf = (spec: ContainerSpec): string =>
  createHash("sha256")
    .update(JSON.stringify(fixedArguments(spec)))
    .digest("hex")
    .slice(0, 16);

/** What `docker update` can change on a running container. */
export const updateArguments = ({ limits }: ContainerSpec): string[] => [
  `--restart=${RESTART_POLICY}`,
  ...(limits.cpus ? [`--cpus=${limits.cpus.toFixed(3)}`] : []),
  ...(limits.memoryBytes ? [`--memory=${limits.memoryBytes}`, "--memory-swap=-1"] : []),
];

export const createArguments = (spec: ContainerSpec): string[] => [
  ...fixedArguments(spec),
  ...updateArguments(spec),
  `--label=${SPEC_LABEL}=${digestOf(spec)}`,
  // Left out of the digest, or every container of an earlier release would be replaced at once, outside its turn.
  `--stop-timeout=${STOP_SECONDS}`,
  "--pull=never",
  spec.image,
];

/** The UDP port on the host that a container's WireGuard is published on. */
export const publishedPort = ({ HostConfig }: ContainerFacts): number | undefined =>
  Number(HostConfig.PortBindings?.[`${AGENT_PORT}/udp`]?.[0]?.HostPort) || undefined;

export interface ContainerDrift {
  readonly what: string;
  readonly repair: "replace" | "update";
}

function needsReplacing(spec: ContainerSpec, container: ContainerFacts, imageId?: string): string | undefined {
  const { NanoCpus, Memory } = container.HostConfig;
  if (container.Image !== imageId) return "the agent image has changed";
  if (container.Config.Labels[SPEC_LABEL] !== digestOf(spec)) return "the agent's port or mounts have changed";
  if (container.Name !== `/${spec.names.container}`) return "the agent's container was renamed";
  if (!container.NetworkSettings.Networks?.bridge) return "the agent's container was taken off its network";
  // `docker update` can change a limit, but not remove it.
  if ((NanoCpus && !spec.limits.cpus) || (Memory && !spec.limits.memoryBytes)) return "a limit is to be lifted";
  return undefined;
}

function needsUpdating({ limits }: ContainerSpec, container: ContainerFacts, answers: boolean): string | undefined {
  const { NanoCpus, Memory, RestartPolicy } = container.HostConfig;
  if (container.State.Status !== "running") return `the agent's container was ${container.State.Status}`;
  if (!answers) return "the agent did not answer";
  if (RestartPolicy.Name !== RESTART_POLICY) return "the agent's restart policy was changed";
  if (Math.abs(NanoCpus / 1e9 - (limits.cpus ?? 0)) >= 0.001) return "the CPU limit differs";
  if (Memory !== (limits.memoryBytes ?? 0)) return "the memory limit differs";
  return undefined;
}

export function containerDrift(spec: ContainerSpec, facts: HostFacts): ContainerDrift | undefined {
  const { container } = facts;
  if (!container) return { what: "the agent's container was missing", repair: "replace" };
  const replace = needsReplacing(spec, container, facts.images[spec.image]);
  if (replace) return { what: replace, repair: "replace" };
  const update = needsUpdating(spec, container, facts.report !== undefined);
  return update ? { what: update, repair: "update" } : undefined;
}
