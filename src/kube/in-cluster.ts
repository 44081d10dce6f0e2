/** Finds the cluster without the kubeconfig library, which programs that run in a pod leave out to save memory. */
import { readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { HttpKube, type WatchOptions } from "./http-kube.ts";
import type { Endpoint } from "./transport.ts";
import { WATCH_TIMING } from "./watch.ts";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Renewing watches is most of an idle pod's work. No proxy is in their way, so TCP's keepalives find a dead one. */
const watchTiming = { ...WATCH_TIMING, renewSeconds: 180 };

/** Connects as the pod's service account. */
export function connectInCluster(options: WatchOptions = {}): HttpKube {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = "443" } = process.env;
  if (!host) throw new Error("KUBERNETES_SERVICE_HOST is not set: this program runs only in a pod");
  // The kubelet replaces these files as they rotate.
  const read = (file: string): string => readFileSync(`${ACCOUNT}/${file}`, "utf8");
  const credentials: Endpoint["credentials"] = () =>
    Promise.resolve({ ca: read("ca.crt"), headers: { authorization: `Bearer ${read("token")}` } });
  return new HttpKube(
    { server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`, credentials },
    { watchTiming, ...options },
  );
}
