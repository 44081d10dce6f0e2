/** A pod's volumes, and PersistentVolumeClaims. */
import type * as Core from "kubernetes-models/v1";
import type { FieldError } from "../../api/validate.ts";
import { podField } from "./containers.ts";
import { between, bytes, dnsLabel, fileMode, noBacksteps, oneOf, pathSegment, pattern } from "./formats.ts";
import { projectedPath, storageSize, subdomain } from "./formats.ts";
import { checked, isSet, missing, notValid, rule, wrong, type Rules } from "./rule.ts";

const projectedField = podField("metadata.labels", "metadata.annotations");

function* checkProjectedPaths({ sources = [] }: Core.IProjectedVolumeSource): Iterable<FieldError> {
  const seen = new Set<string>();
  for (const [index, { configMap, secret, downwardAPI }] of sources.entries()) {
    for (const { path } of (configMap ?? secret ?? downwardAPI)?.items ?? []) {
      if (seen.size < seen.add(path).size) continue;
      yield wrong(["sources", index], `repeats the path ${path}`, "give each file its own path");
    }
  }
}

function* checkClaim(spec: Core.IPersistentVolumeClaimSpec): Iterable<FieldError> {
  const { accessModes = [], resources, dataSourceRef } = spec;
  const [path, size] = [["resources", "requests", "storage"], resources?.requests?.storage];
  if (size === undefined) yield missing(path, "give the size, such as 1Gi");
  else yield* checked(path, size, storageSize);
  if (dataSourceRef && !dataSourceRef.apiGroup && dataSourceRef.kind !== "PersistentVolumeClaim") {
    yield missing(["dataSourceRef", "apiGroup"]);
  }
  if (accessModes.includes("ReadWriteOncePod") && new Set(accessModes).size > 1) {
    yield notValid(["accessModes"], "list ReadWriteOncePod alone");
  }
}

const typedReference = rule<Core.ITypedLocalObjectReference>({
  formats: { apiGroup: subdomain, kind: pathSegment, name: pathSegment },
});
const named = rule<Core.ISecretProjection>({ required: ["name"] });

const modes = { defaultMode: fileMode };

export const volumeRules: Rules = {
  "v1/Volume": rule<Core.IVolume>({
    formats: { name: dnsLabel },
    *check({ name, ...sources }) {
      const [first, second] = Object.entries(sources).flatMap(([field, source]) => (isSet(source) ? field : []));
      if (second) yield wrong([second], `is set beside ${first}`, "remove one of the two");
    },
  }),
  "v1/ConfigMapVolumeSource": rule<Core.IConfigMapVolumeSource>({ required: ["name"], formats: modes }),
  "v1/SecretVolumeSource": rule<Core.ISecretVolumeSource>({ required: ["secretName"], formats: modes }),
  "v1/KeyToPath": rule<Core.IKeyToPath>({ formats: { path: projectedPath, mode: fileMode } }),
  "v1/DownwardAPIVolumeSource": rule<Core.IDownwardAPIVolumeSource>({ formats: modes }),
  "v1/DownwardAPIVolumeFile": rule<Core.IDownwardAPIVolumeFile>({
    exactlyOne: ["fieldRef", "resourceFieldRef"],
    formats: { path: projectedPath, mode: fileMode },
    *check({ fieldRef, resourceFieldRef }) {
      if (fieldRef) yield* checked(["fieldRef", "fieldPath"], fieldRef.fieldPath, projectedField);
      if (resourceFieldRef && !resourceFieldRef.containerName) yield missing(["resourceFieldRef", "containerName"]);
    },
  }),
  "v1/ProjectedVolumeSource": rule<Core.IProjectedVolumeSource>({ formats: modes, check: checkProjectedPaths }),
  "v1/VolumeProjection": rule<Core.IVolumeProjection>({
    atMostOne: ["configMap", "secret", "downwardAPI", "serviceAccountToken", "clusterTrustBundle", "podCertificate"],
  }),
  "v1/ConfigMapProjection": named,
  "v1/SecretProjection": named,
  "v1/ServiceAccountTokenProjection": rule<Core.IServiceAccountTokenProjection>({
    formats: { path: projectedPath, expirationSeconds: between(600, 2 ** 32) },
  }),
  "v1/EmptyDirVolumeSource": rule<Core.IEmptyDirVolumeSource>({
    // The API server takes any medium, and then the kubelet never starts the pod.
    formats: { sizeLimit: bytes, medium: pattern(/^(Memory|HugePages(-.+)?)$/, 63, "use Memory, or remove it") },
  }),
  "v1/HostPathVolumeSource": rule<Core.IHostPathVolumeSource>({ formats: { path: noBacksteps } }),
  "v1/NFSVolumeSource": rule<Core.INFSVolumeSource>({
    formats: { path: pattern(/^\//, Infinity, "use an absolute path, starting with '/'") },
  }),
  "v1/ISCSIVolumeSource": rule<Core.IISCSIVolumeSource>({
    formats: { lun: between(0, 255), iqn: pattern(/^(iqn|eui|naa)\./, Infinity, "start it with iqn., eui. or naa.") },
  }),
  "v1/CSIVolumeSource": rule<Core.ICSIVolumeSource>({ formats: { driver: (name) => subdomain(name.toLowerCase()) } }),
  "v1/EphemeralVolumeSource": rule<Core.IEphemeralVolumeSource>({ required: ["volumeClaimTemplate"] }),

  "v1/PersistentVolumeClaim": rule<Core.IPersistentVolumeClaim>({ required: ["spec"] }),
  "v1/PersistentVolumeClaimSpec": rule<Core.IPersistentVolumeClaimSpec>({
    required: ["accessModes"],
    formats: {
      accessModes: oneOf("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"),
      storageClassName: subdomain,
      volumeAttributesClassName: subdomain,
    },
    check: checkClaim,
  }),
  "v1/TypedLocalObjectReference": typedReference,
  "v1/TypedObjectReference": typedReference,
};
