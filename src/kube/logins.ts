/** The logins of a kubeconfig that the client library reads otherwise than kubectl: a token file, and an exec plugin. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { text } from "node:stream/consumers";
import type { Cluster } from "@kubernetes/client-node";

interface ExecConfig {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: string[] | null;
  readonly env?: { name: string; value: string }[] | null;
  readonly installHint?: string;
  readonly interactiveMode?: "Never" | "IfAvailable" | "Always";
  readonly provideClusterInfo?: boolean;
}

/** A user as the file has it. */
export interface UserEntry {
  readonly tokenFile?: string;
  readonly exec?: ExecConfig | null;
}

/** The `status` of an ExecCredential. */
export interface Credential {
  readonly token?: string;
  readonly clientCertificateData?: string;
  readonly clientKeyData?: string;
  readonly expirationTimestamp?: string;
}

export interface CredentialSource {
  get(cluster: Cluster): Promise<Credential>;
  /** Makes the next call fetch a new one. */
  expire?(): void;
}

async function clusterInfo({
  server,
  caData,
  caFile,
  skipTLSVerify,
  tlsServerName,
  proxyUrl,
}: Cluster): Promise<object> {
  return {
    server,
    "certificate-authority-data": caFile ? await readFile(caFile, "base64") : caData,
    "insecure-skip-tls-verify": skipTLSVerify,
    "tls-server-name": tlsServerName,
    "proxy-url": proxyUrl,
  };
}

/** The plugin shares the terminal, so that it can show a link or ask for a code. */
async function runPlugin(exec: ExecConfig, folder: string, cluster: Cluster): Promise<Credential> {
  const { apiVersion, command, installHint, interactiveMode } = exec;
  const interactive = interactiveMode !== "Never" && !!process.stdin.isTTY;
  if (interactiveMode === "Always" && !interactive) throw new Error(`the login plugin ${command} needs a terminal`);
  const spec = { interactive, cluster: exec.provideClusterInfo ? await clusterInfo(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
  };
  const program = command.includes(sep) ? resolve(folder, command) : command;
  const child = spawn(program, exec.args ?? [], {
    env,
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const ended = once(child, "close").catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`the login plugin ${command} cannot be run (${cause.code}). ${installHint ?? ""}`.trim(), {
      cause,
    });
  });
  const [printed] = await Promise.all([text(child.stdout), ended]);
  if (child.exitCode !== 0) throw new Error(`the login plugin ${command} failed`);
  try {
    const { status } = JSON.parse(printed) as { status: Credential };
    if (status.token ?? status.clientKeyData) return status;
  } catch {
    // The parser's message would quote the output, which may hold a token.
  }
  throw new Error(`the login plugin ${command} printed no credential`);
}

/** Calls that come at once share one run, and its result serves until it expires. A run that failed is repeated. */
function pluginSource(exec: ExecConfig, folder: string): CredentialSource {
  let latest: Promise<Credential> | undefined;
  /** Undefined while the plugin runs. */
  let expiresAt: number | undefined;
  return {
    get(cluster) {
      if (latest && Date.now() < (expiresAt ?? Infinity)) return latest;
      expiresAt = undefined;
      latest = runPlugin(exec, folder, cluster);
      latest.then(
        ({ expirationTimestamp }) => (expiresAt = expirationTimestamp ? Date.parse(expirationTimestamp) : Infinity),
        () => (latest = undefined),
      );
      return latest;
    },
    expire: () => void (expiresAt &&= 0),
  };
}

/** `folder` holds the kubeconfig, which its relative paths start from. Undefined for every other kind of login. */
export function credentialSource({ tokenFile, exec }: UserEntry, folder: string): CredentialSource | undefined {
  // Read for each call, because whatever wrote the file replaces it.
  if (tokenFile) return { get: async () => ({ token: (await readFile(resolve(folder, tokenFile), "utf8")).trim() }) };
  return exec ? pluginSource(exec, folder) : undefined;
}
