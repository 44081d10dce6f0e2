import * as z from "zod";
import { enginePlacementObservationSchema } from "./engine-placement.ts";
import { nodeJoinObservationSchema } from "./node-join.ts";
import { count, flag, text, texts } from "./scalars.ts";
import { tolerationSchema } from "./workload.ts";

const itemSchema = z.object({
  name: z.string().describe("Its name."),
  state: z
    .enum(["Ready", "Complete", "Suspended", "Waiting", "Progressing", "Failed", "Refused"])
    .describe("Its state. `Ready`, `Complete` and `Suspended` count as ready."),
  reason: text("What is wrong with it, as a CamelCase reason."),
  message: text("What is wrong and how to fix it, or what it waits for."),
});
export type ItemStatus = z.infer<typeof itemSchema>;

const { step, host, address, architecture, path, hostKey, jumpHostKey } = nodeJoinObservationSchema.shape;

const nodeStatusSchema = itemSchema.extend({
  nodeName: text("The name of its Node and NodeJoin."),
  scopes: texts("Its scopes."),
  ...{ step, host, address, architecture, path, hostKey, jumpHostKey },
});
export type NodeStatus = z.infer<typeof nodeStatusSchema>;

const scopeStatusSchema = z.object({
  name: z.string().describe("The scope."),
  location: z.enum(["Home", "Nodes"]).describe("`Home` when no node declares the scope."),
  message: text("Set if the scope runs at home although the environment has nodes."),
  environments: texts("The environments whose nodes serve it."),
  nodeSelector: z.record(z.string(), z.string()).optional().describe("Selects its nodes, for pods of your own."),
  tolerations: z.array(tolerationSchema).optional().describe("Lets pods of your own onto its nodes."),
});
export type ScopeStatus = z.infer<typeof scopeStatusSchema>;

const { deployments, skipped } = enginePlacementObservationSchema.shape;
const engineStatusSchema = itemSchema.extend({ deployments, skipped });
export type EngineStatus = z.infer<typeof engineStatusSchema>;

const packageStatusSchema = itemSchema.extend({
  kind: text("Provider, Function or Configuration."),
  package: text("The package asked for."),
  installed: text("The package that the cluster has."),
});
export type PackageStatus = z.infer<typeof packageStatusSchema>;

export const endpointsSchema = z.array(
  z.object({
    address: z.string().describe("The host and port inside the cluster."),
    protocol: z.string().describe("The protocol."),
    localPort: count("The port on your own machine."),
  }),
);

const workloadStatusSchema = itemSchema.extend({
  scope: text("Its scope."),
  replicas: text("Pods available or succeeded, out of those wanted."),
  runBy: text("Who has a process in its place, with `kubectl devenv run`."),
  credentialsSecret: text("The Secret that holds its generated login."),
  endpoints: endpointsSchema.optional().describe("The addresses of its Service, unless its ports come from a Secret."),
});
export type WorkloadStatus = z.infer<typeof workloadStatusSchema>;

/** The Claim's status. It holds no timestamps or counters, since every write makes Crossplane reconcile again. */
export const environmentStatusSchema = z
  .object({
    environment: text("The id in its labels and taints."),
    namespace: text("The namespace of its objects."),
    observedRevision: text("The value of the annotation `devenv.crossplane.io/revision` that this status is for."),
    reason: text("Why it is not ready, as a CamelCase reason."),
    message: text("The first thing that keeps it from being ready."),
    nodesReady: text("Ready nodes, out of all."),
    workloadsReady: text("Ready workloads, out of all."),
    suspended: flag("Whether its workloads are scaled to zero."),
    suspension: z
      .object({
        at: z.string().describe("When it is suspended."),
        specHash: z.string().describe("The spec that the time was counted from."),
      })
      .optional()
      .describe("The timer of `suspendAfter`."),
    nodes: z.array(nodeStatusSchema).optional().describe("Its own nodes."),
    lenders: z.array(itemSchema).optional().describe("The environments of `nodesFrom`."),
    scopes: z.array(scopeStatusSchema).optional().describe("Where each scope runs."),
    engine: engineStatusSchema.optional().describe("The move of Crossplane to the `engine` scope."),
    placement: itemSchema.optional().describe("Whether the rules of `spec.placement` are in force."),
    packages: z.array(packageStatusSchema).optional().describe("Its packages."),
    manifests: z.array(itemSchema).optional().describe("Its manifests."),
    workloads: z.array(workloadStatusSchema).optional().describe("Its workloads."),
    relayImage: text("The image of the relay that `run` and `forward` start."),
    retained: texts("Objects that are no longer in the spec, and are kept."),
    keptResources: texts("The managed resources that outlive the environment."),
  })
  .describe("The state of the environment.");
export type EnvironmentStatus = z.infer<typeof environmentStatusSchema>;

export const isReady = ({ state }: Pick<ItemStatus, "state">): boolean =>
  state === "Ready" || state === "Complete" || state === "Suspended";

const ROUTINE =
  /health is "Unknown"$|webhook TLS secret$|not healthy yet$|"Available" yet$|minimum availability\.?$|names have been accepted$/;

/** Whether a condition's message is one that every package shows during a healthy start. */
export const isRoutine = (message: string): boolean => ROUTINE.test(message);
