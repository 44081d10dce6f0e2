/** Finds the cluster without the kubeconfig library, which programs that run in a pod leave out to save memory. */
import { existsSync, readFileSync, statSync } from "node:fs";
import { isIPv6 } from "node:net";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { HttpKube, type WatchOptions } from "./http-kube.ts";
import type { Endpoint } from "./transport.ts";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The paths at which kubectl looks for a kubeconfig. */
export const kubeconfigPaths = (): string[] =>
  (process.env.KUBECONFIG || join(homedir(), ".kube", "config")).split(delimiter);

export const kubeconfigFiles = (): string[] =>
  kubeconfigPaths().filter((file) => existsSync(file) && statSync(file).size > 0);

/** Connects as the pod's service account. */
export function connectInCluster(options?: WatchOptions): HttpKube {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
  if (!host) throw new Error("KUBERNETES_SERVICE_HOST is not set: this program runs only in a pod");
  // The kubelet replaces these files as they rotate.
  const read = (file: string): string => readFileSync(`${ACCOUNT}/${file}`, "utf8");
  const credentials: Endpoint["credentials"] = () =>
    Promise.resolve({ ca: read("ca.crt"), headers: { authorization: `Bearer ${read("token")}` } });
  return new HttpKube({ server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, credentials }, options);
}
