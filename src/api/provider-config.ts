import * as z from "zod";
import { PROXY_URL } from "./proxy.ts";

export const providerConfigSpecSchema = z.object({
  tunnelRange: z
    .string()
    .regex(/^(\d{1,3}\.){3}\d{1,3}\/(1[6-9]|2[0-8])$/)
    .default("10.222.0.0/16")
    .describe("The IPv4 range, from /16 to /28, that gives joined nodes their addresses. Half of it is for probes."),
  agentImage: z.string().optional().describe("The agent image. By default, the one installed with the provider."),
  agentImageDelivery: z
    .enum(["Stream", "Pull"])
    .default("Stream")
    .describe("`Stream` sends the agent image over SSH. With `Pull`, hosts fetch it from its registry."),
  nodeBinarySource: z
    .string()
    .default("https://dl.k8s.io/release")
    .describe("Where hosts download `<version>/bin/linux/<arch>/kubelet` and its `.sha256`."),
  k3sSource: z
    .string()
    .default("https://github.com/k3s-io/k3s/releases/download")
    .describe("For k3s clusters, where hosts download `<version>/k3s` and `<version>/sha256sum-<arch>.txt`."),
  pauseImage: z.string().default("registry.k8s.io/pause:3.10").describe("The sandbox image of joined nodes."),
  registryMirrors: z
    .array(
      z.object({
        registry: z
          .string()
          .regex(/^[a-zA-Z0-9][a-zA-Z0-9.:-]*$/)
          .describe("A registry as images name it, such as `docker.io`."),
        endpoints: z.array(z.string()).min(1).describe("URLs to try first, in order."),
      }),
    )
    .default([])
    .describe("Registry mirrors for joined nodes."),
  httpProxy: z
    .string()
    .regex(PROXY_URL)
    .optional()
    .describe("The proxy through which hosts fetch Docker, the kubelet and images. Its URL may hold no login."),
  noProxy: z
    .array(z.string().regex(/^[^\s,]+$/))
    .optional()
    .describe("Names, domains and ranges that hosts reach directly, besides the cluster's own."),
  allowedHostRanges: z
    .array(z.string())
    .default([])
    .describe("If any are given, hosts must lie in these ranges. Loopback and link-local hosts need to be listed."),
  leaveTimeoutSeconds: z
    .int()
    .min(1)
    .max(1800)
    .default(300)
    .describe("How long a leaving node waits for an unreachable host before giving up on cleaning it."),
});
export type ProviderSettings = z.infer<typeof providerConfigSpecSchema>;

export const providerConfigStatusSchema = z.object({
  users: z.int().optional().describe("How many managed resources use this ProviderConfig."),
});
