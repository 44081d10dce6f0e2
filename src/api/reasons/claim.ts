import type { ReasonTable } from "./entry.ts";

const HELD = "Until it is fixed, nothing in the environment is updated or deleted.";

export const claimReasons = {
  InvalidSpec: {
    meaning: `A field of the spec is wrong. ${HELD}`,
    remedy: "Correct the field that the message names. `kubectl devenv validate FILE` lists every mistake.",
  },
  DuplicateName: {
    meaning: `Two entries of the spec have one name, or would make the same object. ${HELD}`,
    remedy: "Rename or remove one of them.",
  },
  UnknownPreset: {
    meaning: `A workload names a preset that the policy does not define. ${HELD}`,
    remedy: "Use one of the presets that the message lists, or give the workload an `image` instead.",
  },
  LoginRequired: {
    meaning: `A preset with no login would be open to the nodes' networks, as a NodePort or LoadBalancer. ${HELD}`,
    remedy: "[Give it a login](presets.md#exposing-a-preset), or keep it a ClusterIP and use `kubectl devenv forward`.",
  },
  UnknownDependency: {
    meaning: `\`dependsOn\` or \`startsAfter\` names a workload or a manifest that the environment does not have. ${HELD}`,
    remedy: "Correct the name, or take it out of that list.",
  },
  DependencyCycle: {
    meaning: `Workloads wait for each other, so none of them could start. ${HELD}`,
    remedy: "Take one link of the cycle out of `dependsOn` or `startsAfter`.",
  },
  SshSecretExposed: {
    meaning: `A pod refers to a Secret that logs in to the environment's hosts. ${HELD}`,
    remedy: "Put what the pod needs in a Secret of its own.",
  },
  OutsideNamespace: {
    meaning: `The spec puts an object in another namespace, or refers to one there. ${HELD}`,
    remedy: "Remove the namespace, and copy what is needed into the environment's own.",
  },
  PolicyViolation: {
    meaning: `The spec asks for something that the Composition's [policy](policy.md) forbids. ${HELD}`,
    remedy: "Remove it, or ask the Composition's owner to change the setting that the message names.",
  },
  InvalidPolicy: {
    meaning: `The Composition's input is not a valid [policy](policy.md). ${HELD}`,
    remedy: "Correct the field that the message names, in the Composition.",
  },
  NamespaceMissing: {
    meaning: "The `spec.namespace` of an XR with no Claim does not exist.",
    remedy: "Create the namespace.",
  },
  NameTaken: {
    meaning:
      "An object of that name exists and is not this environment's. It is left alone, and the environment deletes nothing meanwhile.",
    remedy: "Choose another name, or delete the other object.",
  },
  LenderMissing: {
    meaning: "An environment in `nodesFrom` does not exist or is being deleted. Pods that need its nodes wait.",
    remedy: "Restore that environment, or correct or remove the entry.",
  },
  NotShared: {
    meaning: "An environment in `nodesFrom` does not share its nodes with this namespace. Pods that need them wait.",
    remedy: "Ask its owner to select this namespace in `shareWith`.",
  },
  KindMissing: {
    meaning:
      "The cluster does not serve a manifest's kind. The manifest is applied once it does, and no other is deleted meanwhile. A misspelt or removed built-in kind is refused at once.",
    remedy: "Install the provider or CRD that defines the kind, or correct `apiVersion` and `kind`.",
  },
  ManifestFailed: {
    meaning: "An object of `manifests` reports an error of its own.",
    remedy: "Act on the error in the message. `kubectl describe` on the object has more.",
  },
  PackageUnhealthy: {
    meaning: "Crossplane cannot install or run a package.",
    remedy: "Check the package's name, tag and pull secrets. `kubectl describe` on the package has more.",
  },
  PackageVersionDiffers: {
    meaning:
      "The cluster already has this package at another version. That one is never changed, and the environment is not Ready.",
    remedy: "Ask for the installed version, or upgrade the package where it was installed.",
  },
  PackageConflict: {
    meaning:
      "Two packages define the same kinds, as Upbound's and crossplane-contrib's builds of one provider or family do.",
    remedy:
      "Take them all from one publisher. Deleting a Provider also deletes its kinds, so move its resources first.",
  },
  ResourcesKept: {
    meaning:
      "An Event: managed resources have left the spec, or their environment is being deleted, and they are kept.",
    remedy: "Delete those that you no longer want to pay for. With `reclaimPolicy: Delete` they are deleted for you.",
  },
  ConfigMissing: {
    meaning: "A workload uses a ConfigMap or Secret that does not exist, or a `valuesFrom` a key that does not.",
    remedy: "Create it, or list it in `manifests`. A workload can also mark the reference `optional`.",
  },
  ValueRefused: {
    meaning:
      "A value that `valuesFrom` read is not JSON, or makes a manifest or a workload that is invalid or against the policy. The manifest's object stays as it was. For a workload, the whole environment does.",
    remedy:
      "Correct the Secret. The message never shows a value: to see the cause, write it into a copy of the Claim and validate that.",
  },
  ImagePullFailed: {
    meaning: "A workload's node cannot pull its image.",
    remedy:
      "Check the image's name and tag, `imagePullSecrets`, and that the node can reach the registry. Send [one of your own](images.md) with `up` or `load`.",
  },
  ContainerFailing: {
    meaning:
      "A container of a workload or a manifest cannot start, keeps exiting, or is killed for its memory. A stop with its node, as in a reboot, does not count.",
    remedy: "Read `kubectl devenv logs NAME --previous`. If the message names a memory limit, raise that.",
  },
  ContainerRestarting: {
    meaning:
      "A workload is ready now, but a container has crashed repeatedly or been killed for its memory, last within ten minutes. The environment stays Ready.",
    remedy: "Read `kubectl devenv logs NAME --previous`. If the message names a memory limit, raise that.",
  },
  ProbeFailing: {
    meaning: "A container runs, but has not passed its readiness or startup probe in all its tries, and in 30 s.",
    remedy: "`kubectl devenv status` shows the probe's last answer. Fix the program, or the probe's port and path.",
  },
  PodUnschedulable: {
    meaning:
      "No node of the workload's scope can take its pod: too little is free, its volume is on another node, or a cordon, taint or `nodeSelector` keeps that volume from moving.",
    remedy:
      "Lower its `resources.requests`, free memory or disk on the node, add a node, or move it back to the scope whose node holds its volume.",
  },
  RolloutFailed: {
    meaning: "A workload's pods cannot be created, often because of a quota, or did not become ready in time.",
    remedy: "Act on the error in the message. `kubectl describe deployment NAME` has more.",
  },
  JobFailed: {
    meaning: "A workload that runs as a Job has used up its retries.",
    remedy: "Read its logs. Change its spec, or delete the Job, to run it again.",
  },
  ObjectRejected: {
    meaning: "The API server found one of the environment's objects invalid.",
    remedy: "Read the API server's message in the events of `kubectl describe xdevenvironment NAME`.",
  },
  Progressing: {
    meaning: "Nothing is wrong yet: the message says what is under way or awaited.",
    remedy: "Wait. If it lasts, look at the object that the message names.",
  },
  EnvironmentTooLarge: {
    meaning: `The Claim exceeds the 1.5 MiB that the cluster stores, or its objects the 4 MiB that Crossplane accepts from a function. ${HELD}`,
    remedy: "Split it in two with `nodesFrom`, or apply large ConfigMaps separately.",
  },
  FunctionFailed: {
    meaning: `The composition function hit an unexpected error. ${HELD}`,
    remedy: "Report it as a bug, with the log of the function's pod.",
  },
  FunctionCannotServe: {
    meaning: "The composition function cannot read its certificates or open its port.",
    remedy: "Check `--tls-server-certs-dir` and `--address`. For `crossplane render`, pass `--insecure`.",
  },
  InvalidFile: {
    meaning: "A file given to `kubectl devenv` cannot be read, is not YAML, is too large or holds no environment.",
    remedy: "Correct the file at the line that the message gives.",
  },
  DataMissing: {
    meaning:
      "A workload's volume has no [mark](data.md#an-empty-folder-never-passes-for-the-data), so it is not the folder that holds the data. The workload does not start.",
    remedy: "Point the node back at the host that has the data, or start empty with `kubectl devenv data reset`.",
  },
  DataLeftBehind: {
    meaning:
      "Earlier data was found that cannot be taken unasked: it is another cluster's, which may still exist, or its login was not kept. The node does not join, or the workload does not start.",
    remedy:
      "On a node, set [`adoptData`](data.md#a-new-cluster-or-namespace). For a workload, [bind the volume again](data.md#a-new-cluster-or-namespace), or start empty with `kubectl devenv data reset`.",
  },
  VolumeUnreachable: {
    meaning: "A volume has to [move](data.md#data-follows-its-workload), and the node that has it does not answer.",
    remedy:
      "Bring that node back. If it is gone for good, take the workload out of the Claim, so that the node can leave.",
  },
  NoRoom: {
    meaning: "The node that a volume has to move to lacks its size and 512 MiB more. The workload goes on where it is.",
    remedy: "Free space there, perhaps with `kubectl devenv data delete`, or undo the edit.",
  },
  ArchitectureDiffers: {
    meaning:
      "A volume would move to another architecture, where a database may misread it. The workload goes on where it is.",
    remedy:
      "Set `portableData: true` on the workload if its files suit both. Otherwise undo the edit, and dump and restore.",
  },
  MoveFailed: {
    meaning: "The copy broke off or differed. The volume is whole where it was, and its workload starts there again.",
    remedy: "Fix what the message names. The move is tried again after a pause that grows to 30 minutes.",
  },
  VolumeUnchanged: {
    meaning:
      "A volume cannot take the size or StorageClass that the spec now gives. It stays as it is; all else is applied.",
    remedy: "Undo that change, or move the data to a volume of another name.",
  },
  WorkloadNotFound: {
    meaning: "No environment in the namespace has a workload of that name.",
    remedy: "Check the name and `-n`. `kubectl devenv status` lists the workloads.",
  },
  NoStoredData: {
    meaning: "A `data` command was given a workload that writes to no lasting volume.",
    remedy: "Name one that does. To start a workload anew, use `kubectl devenv restart`.",
  },
} satisfies ReasonTable;
