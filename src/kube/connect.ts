import { existsSync, readFileSync, statSync } from "node:fs";
import type { RequestOptions } from "node:https";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import type { User } from "@kubernetes/client-node";
// The package's index would load every typed API as well.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { load } from "js-yaml";
import { Fault, messageOf } from "../api/fault.ts";
import { HttpKube, type WatchOptions } from "./http-kube.ts";
import { credentialSource, type CredentialSource, type UserEntry } from "./logins.ts";

/** The paths at which kubectl looks for a kubeconfig. */
export const kubeconfigPaths = (): string[] =>
  (process.env.KUBECONFIG || join(homedir(), ".kube", "config")).split(delimiter);

const kubeconfigFiles = (): string[] => kubeconfigPaths().filter((file) => existsSync(file) && statSync(file).size > 0);

export interface ConnectOptions extends WatchOptions {
  /** By default: the files in KUBECONFIG, else ~/.kube/config, else the pod's service account. */
  readonly kubeconfig?: string;
  readonly context?: string;
}

export interface Connection extends HttpKube {
  readonly config: KubeConfig;
  readonly context: string;
  readonly server: string;
  /** The context's default namespace. */
  readonly namespace: string;
}

/** The users whose logins we read ourselves. */
type Sources = Map<User, CredentialSource>;

const unusable = (problem: string, remedy: string, cause?: unknown): Fault =>
  new Fault({ reason: "KubeconfigUnusable", problem, remedy, cause });

/** Finds the cluster as kubectl does. Nothing is sent until the first call. */
export function connectKube(options: ConnectOptions = {}): Connection {
  const sources: Sources = new Map();
  const config = loadConfig(options.kubeconfig, sources);
  const context = options.context ?? config.currentContext;
  config.setCurrentContext(context);
  const cluster = config.getCurrentCluster();
  if (!cluster) {
    const known = config.contexts.map(({ name }) => name).join(", ") || "none";
    throw unusable(
      context ? `The kubeconfig has no cluster for the context "${context}"` : "The kubeconfig has no current context",
      `choose one with --context (it has: ${known})`,
    );
  }
  // The library refuses plain HTTP, as `kubectl proxy` serves it, unless this is set.
  if (cluster.server.startsWith("http:")) Object.assign(cluster, { skipTLSVerify: true });

  const credentials = async (): Promise<RequestOptions> => {
    const request: RequestOptions = {};
    await config.applyToHTTPSOptions(request);
    // The library makes a new agent each time. Only a proxy needs it; otherwise ours keeps connections alive.
    return cluster.proxyUrl ? request : { ...request, agent: undefined };
  };
  // As in kubectl, the refused call fails, and the next one logs in again.
  const onUnauthorized = (): void => sources.forEach((source) => source.expire?.());
  const { server } = cluster;
  const namespace = config.getContextObject(context)?.namespace ?? "default";
  const kube = new HttpKube({ server, credentials, onUnauthorized }, options);
  return Object.assign(kube, { config, context, server, namespace });
}

function loadConfig(explicit: string | undefined, sources: Sources): KubeConfig {
  const config = new KubeConfig();
  const files = explicit ? [explicit] : kubeconfigFiles();
  if (files.length > 0) {
    // As in kubectl, the first file to define something wins, and lookups take the first match.
    const parts = files.map((file) => loadFile(file, sources));
    config.loadFromOptions({
      clusters: parts.flatMap((part) => part.clusters),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: parts.find((part) => part.currentContext)?.currentContext ?? "",
    });
    config.addAuthenticator({
      isAuthProvider: (user) => sources.has(user),
      async applyAuthentication(user, request) {
        const cluster = config.getCurrentCluster();
        const {
          token,
          clientCertificateData: cert,
          clientKeyData: key,
        } = (cluster && (await sources.get(user)?.get(cluster))) ?? {};
        if (token) Object.assign(request.headers ?? {}, { Authorization: `Bearer ${token}` });
        if (key) Object.assign(request, { cert, key });
      },
    });
  } else if (process.env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    throw unusable(
      `There is no kubeconfig at ${kubeconfigPaths().join(" or ")}`,
      "set KUBECONFIG, or pass --kubeconfig",
    );
  }
  return config;
}

/** Adds to `sources`. */
function loadFile(file: string, sources: Sources): KubeConfig {
  const config = new KubeConfig();
  try {
    config.loadFromFile(file, { onInvalidEntry: "filter" });
    const { users } = load(readFileSync(file, "utf8")) as { users?: { name: string; user?: UserEntry }[] | null };
    config.users = config.users.map((user) => {
      const source = credentialSource(users?.find(({ name }) => name === user.name)?.user ?? {}, dirname(file));
      if (!source) return user;
      const ours = { ...user, exec: undefined, token: undefined };
      sources.set(ours, source);
      return ours;
    });
  } catch (cause) {
    // Keep only the first line: the rest of a YAML error quotes the file, which holds private keys.
    const [summary] = messageOf(cause).split("\n");
    throw unusable(`Cannot read the kubeconfig ${file}: ${summary}`, "check it with `kubectl config view`", cause);
  }
  return config;
}
