import type { ReasonTable } from "./entry.ts";

export const dataReasons = {
  DataMissing: {
    meaning:
      "A workload's volume has no [mark](data.md#an-empty-folder-never-passes-for-the-data), so it is not the folder that holds the data. The workload does not start.",
    remedy: "Point the node back at the host that has the data, or start empty with `kubectl devenv data reset`.",
  },
  DataLeftBehind: {
    meaning:
      "The namespace was deleted and made again, and a volume of the earlier one still holds this workload's data. The workload does not start.",
    remedy:
      "[Bind that volume again](data.md#after-the-namespace-was-deleted), or start empty with `kubectl devenv data reset`.",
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
    meaning: "`data reset` was given a workload that writes to no lasting volume.",
    remedy: "Name one that does. To restart a workload, delete its pod.",
  },
} satisfies ReasonTable;
