import * as z from "zod";
import { count, flag, text, texts } from "./scalars.ts";

const profile = z.strictObject({
  type: z.enum(["RuntimeDefault", "Localhost", "Unconfined"]).describe("The kind of profile."),
  localhostProfile: text("The profile on the node, for `Localhost`."),
});

const sharedFields = {
  runAsUser: count("The user id to run as."),
  runAsGroup: count("The group id to run as."),
  runAsNonRoot: flag("Refuse to start as root."),
  seccompProfile: profile.optional().describe("The seccomp profile."),
  appArmorProfile: profile.optional().describe("The AppArmor profile."),
  seLinuxOptions: z
    .strictObject({
      user: text("The SELinux user."),
      role: text("The SELinux role."),
      type: text("The SELinux type."),
      level: text("The SELinux level."),
    })
    .optional()
    .describe("The SELinux context."),
};

export const securityContextSchema = z.strictObject({
  ...sharedFields,
  privileged: flag("Run with every privilege of the node."),
  allowPrivilegeEscalation: flag("Whether a process may gain more privileges than its parent."),
  readOnlyRootFilesystem: flag("Mount the image read-only."),
  procMount: z.enum(["Default", "Unmasked"]).optional().describe("How /proc is mounted."),
  capabilities: z
    .strictObject({ add: texts("Capabilities to add."), drop: texts("Capabilities to drop.") })
    .optional()
    .describe("Linux capabilities."),
});
export type SecurityContext = z.infer<typeof securityContextSchema>;

export const podSecurityContextSchema = z.strictObject({
  ...sharedFields,
  fsGroup: count("The group that owns the pod's volumes."),
  fsGroupChangePolicy: z.enum(["Always", "OnRootMismatch"]).optional().describe("When to change volumes' ownership."),
  seLinuxChangePolicy: z.enum(["MountOption", "Recursive"]).optional().describe("How volumes are labelled."),
  supplementalGroups: z.array(z.int().min(0)).optional().describe("Further groups of each container's process."),
  supplementalGroupsPolicy: z.enum(["Merge", "Strict"]).optional().describe("Whether the image's groups count too."),
  sysctls: z
    .array(z.strictObject({ name: z.string().describe("The setting."), value: z.string().describe("Its value.") }))
    .optional()
    .describe("Namespaced kernel settings."),
});
