/** Pure: what a managed resource's annotations and management policies ask of the loop. */
import { Fault } from "../../api/fault.ts";
import type { KubeObject } from "../../kube/client.ts";
import type { Managed } from "./controller.ts";

export const FINALIZER = "finalizer.managedresource.crossplane.io";

export const EXTERNAL_NAME = "crossplane.io/external-name";
export const CREATE_PENDING = "crossplane.io/external-create-pending";
export const CREATE_SUCCEEDED = "crossplane.io/external-create-succeeded";
export const CREATE_FAILED = "crossplane.io/external-create-failed";
export const PAUSED = "crossplane.io/paused";
export const POLL_INTERVAL = "crossplane.io/poll-interval";

export const externalNameOf = ({ metadata }: KubeObject): string =>
  metadata.annotations?.[EXTERNAL_NAME] || metadata.name;

export const isPaused = ({ metadata }: KubeObject): boolean => metadata.annotations?.[PAUSED] === "true";

/** The time in an annotation, or zero if there is none. */
export const timeIn = ({ metadata }: KubeObject, annotation: string): number =>
  Date.parse(metadata.annotations?.[annotation] ?? "") || 0;

/** The fields whose change calls for a pass. What the loop itself writes is left out, so no pass causes another. */
export function inputsOf(object: KubeObject): unknown {
  const { generation, labels, annotations, deletionTimestamp, finalizers } = object.metadata;
  const ours = [EXTERNAL_NAME, CREATE_PENDING, CREATE_SUCCEEDED, CREATE_FAILED];
  return {
    generation,
    labels,
    externalName: externalNameOf(object),
    annotations: Object.entries(annotations ?? {}).filter(([key]) => !ours.includes(key)),
    finalizers: deletionTimestamp && finalizers,
  };
}

/** Whether the spec has changed, or deletion has begun, since a pass read `started`. */
export function isSuperseded(started: KubeObject, latest: KubeObject): boolean {
  const [before, after] = [started.metadata, latest.metadata];
  return after.uid === before.uid && (after.generation ?? 0) > (before.generation ?? 0);
}

export type Permissions = Readonly<Record<"create" | "update" | "delete", boolean>>;

/** Beside `*`, Crossplane accepts Observe with any other actions except in these sets. */
const UNSUPPORTED = ["Delete Observe Update", "Delete LateInitialize Observe", "Delete LateInitialize Observe Update"];

/** What the loop may do to the external resource. The caller handles an empty list, which means paused. */
export function permissionsOf(spec: Managed<unknown, unknown>["spec"], policiesEnabled: boolean): Permissions {
  const actions = [...new Set(spec.managementPolicies ?? ["*"])].sort();
  if (actions.join() === "*") return { create: true, update: true, delete: spec.deletionPolicy !== "Orphan" };

  if (!policiesEnabled) {
    throw new Fault({
      reason: "ManagementPolicyInvalid",
      problem: "spec.managementPolicies is set, but management policies are switched off in the provider",
      remedy: "remove the field, or start the provider with --enable-management-policies",
    });
  }
  if (!actions.includes("Observe") || actions.includes("*") || UNSUPPORTED.includes(actions.join(" "))) {
    throw new Fault({
      reason: "ManagementPolicyInvalid",
      problem: `spec.managementPolicies [${actions.join(", ")}] is not a combination that Crossplane supports`,
      remedy: 'use ["*"], or Observe with other actions, such as [Observe, Create, Update]',
    });
  }
  return { create: actions.includes("Create"), update: actions.includes("Update"), delete: actions.includes("Delete") };
}
