// What an API server and its controllers add to an applied object. Written from the API's documented defaults.
import { createHash } from "node:crypto";
import type { KubeObject } from "../../../src/compose/objects.ts";
import type { PodSpec } from "../../../src/compose/workloads/pod.ts";
import { mergePatch } from "../../unit/support/fields.ts";
import { fieldsOf } from "./managed-fields.ts";

const TIME = "2025-12-31T09:00:00Z";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
export const uidOf = (text: string) => sha256(text).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");

export const condition = (type: string, reason: string, rest: object = {}) => ({
  type,
  status: "True",
  reason,
  lastTransitionTime: TIME,
  ...rest,
});

const PROBE = { timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 };

function podDefaults({ spec }: KubeObject) {
  const pod = (spec as { template: { spec: PodSpec } }).template.spec;
  const containers = pod.containers.map(({ readinessProbe: probe, ...container }) => ({
    imagePullPolicy: "IfNotPresent",
    resources: {},
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    ...container,
    readinessProbe: probe && { ...PROBE, ...probe, httpGet: probe.httpGet && { scheme: "HTTP", ...probe.httpGet } },
  }));
  return {
    containers,
    dnsPolicy: "ClusterFirst",
    restartPolicy: pod.restartPolicy ?? "Always",
    schedulerName: "default-scheduler",
    securityContext: {},
    terminationGracePeriodSeconds: 30,
  };
}

interface Additions {
  /** Owned by nobody. */
  defaults?: object;
  /** Written by a controller. */
  written?: object;
}

const managed = (atProvider: object): Additions => ({
  defaults: { spec: { deletionPolicy: "Delete", managementPolicies: ["*"] } },
  written: {
    metadata: { finalizers: ["finalizer.managedresource.crossplane.io"] },
    status: {
      atProvider,
      conditions: [
        condition("Ready", "Available", { observedGeneration: 1 }),
        condition("Synced", "ReconcileSuccess", { observedGeneration: 1 }),
        condition("Healthy", "Available", { observedGeneration: 1 }),
      ],
    },
  },
});

const ADDITIONS: Record<string, (object: KubeObject) => Additions> = {
  Deployment: (object) => ({
    defaults: {
      spec: { progressDeadlineSeconds: 600, revisionHistoryLimit: 10, template: { spec: podDefaults(object) } },
    },
    written: {
      metadata: { annotations: { "deployment.kubernetes.io/revision": "1" } },
      status: {
        ...{ observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 },
        conditions: [
          ["Available", "MinimumReplicasAvailable", "Deployment has minimum availability."],
          [
            "Progressing",
            "NewReplicaSetAvailable",
            `ReplicaSet "${object.metadata.name}-5d8f7c9b64" has successfully progressed.`,
          ],
        ].map(([type, reason, message]) => condition(type!, reason!, { message, lastUpdateTime: TIME })),
      },
    },
  }),
  Job: (object) => ({
    defaults: {
      spec: {
        ...{ backoffLimit: 6, completionMode: "NonIndexed", manualSelector: false },
        podReplacementPolicy: "TerminatingOrFailed",
        selector: { matchLabels: { "batch.kubernetes.io/controller-uid": object.metadata.uid } },
        template: { spec: podDefaults(object) },
      },
    },
    written: {
      status: {
        ...{ startTime: TIME, completionTime: TIME, succeeded: 1, ready: 0, terminating: 0 },
        conditions: ["SuccessCriteriaMet", "Complete"].map((type) => condition(type, "CompletionsReached")),
      },
    },
  }),
  Service({ spec }) {
    const { clusterIP = "10.96.112.37", type = "ClusterIP" } = spec as Record<string, string>;
    const addresses = { clusterIP, clusterIPs: [clusterIP], ipFamilies: ["IPv4"], ipFamilyPolicy: "SingleStack" };
    const routing = { type, internalTrafficPolicy: "Cluster", sessionAffinity: "None" };
    return { defaults: { spec: { ...addresses, ...routing }, status: { loadBalancer: {} } } };
  },
  PersistentVolumeClaim: ({ metadata }) => ({
    defaults: { spec: { storageClassName: "standard", volumeMode: "Filesystem" } },
    written: {
      metadata: {
        annotations: {
          "pv.kubernetes.io/bind-completed": "yes",
          "pv.kubernetes.io/bound-by-controller": "yes",
          "volume.kubernetes.io/storage-provisioner": "rancher.io/local-path",
        },
        finalizers: ["kubernetes.io/pvc-protection"],
      },
      spec: { volumeName: `pvc-${metadata.uid}` },
      status: { phase: "Bound", accessModes: ["ReadWriteOnce"], capacity: { storage: "1Gi" } },
    },
  }),
  NodeJoin: ({ metadata }) =>
    managed({
      ...{ step: "Ready", host: "192.0.2.1", address: "100.64.0.2", architecture: "amd64", path: "UDP", mtu: 1420 },
      endpoint: "192.0.2.1:51820",
      hostKey: `SHA256:${sha256(metadata.name).slice(0, 43)}`,
      publicKey: `${sha256(metadata.name).slice(-43)}=`,
    }),
  EnginePlacement: () => managed({ state: "Placed" }),
};

/** `applied` as it reads back once it is ready. Of its status, only what is `written` remains. */
export function stored({ status, ...applied }: KubeObject, additions?: Additions): KubeObject {
  const { defaults = {}, written } = additions ?? ADDITIONS[applied.kind]?.(applied) ?? {};
  const { apiVersion, kind, metadata, ...body } = applied;
  const { name, namespace, uid, ...ownedMetadata } = metadata;
  const entry = (manager: string, operation: string, fields: object) => ({
    ...{ manager, operation, apiVersion, time: TIME },
    fieldsType: "FieldsV1",
    fieldsV1: fieldsOf(fields),
  });
  const managedFields = [
    entry(`apiextensions.crossplane.io/composed/${sha256("xr")}`, "Apply", { ...body, metadata: ownedMetadata }),
    ...(written ? [{ ...entry("kube-controller-manager", "Update", written), subresource: "status" }] : []),
  ];
  const generation = ["Service", "Secret", "ConfigMap", "PersistentVolumeClaim"].includes(kind) ? undefined : 1;
  const bookkeeping = { metadata: { creationTimestamp: TIME, resourceVersion: "48213", generation, managedFields } };
  return [defaults, written ?? {}, bookkeeping].reduce<unknown>(mergePatch, applied) as KubeObject;
}
