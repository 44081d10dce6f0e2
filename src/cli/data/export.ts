/** `data export`: a workload's volumes and login as a tar file, taken while it is stopped. */
import { existsSync, fchmodSync, fstatSync } from "node:fs";
import { open, rename, rm } from "node:fs/promises";
import { PassThrough, type Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { Fault, messageOf } from "../../api/fault.ts";
import { credentialsName } from "../../api/names.ts";
import { formatBytes } from "../../api/quantity.ts";
import type { Kube } from "../../kube/client.ts";
import { SECRETS, secretText } from "../../kube/resources.ts";
import type { Cluster } from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import { execInPod } from "../cluster/streams.ts";
import { findWorkload, type FoundWorkload } from "../cluster/workloads.ts";
import { printable, say } from "../output.ts";
import { untilInterrupted } from "../signals.ts";
import { checkArchive, describeArchive, VOLUMES_FOLDER } from "./archive.ts";
import type { ExportOptions } from "./commands.ts";
import { claimedVolumes, whileStopped } from "./stopped.ts";

/** Where import.sh unpacks. */
const STAGING_FOLDER = ".devenv-import";

export const imageOf = ({ name, runner }: FoundWorkload): string | undefined =>
  runner.spec?.template.spec?.containers.find((each) => each.name === name)?.image;

/** Undefined if the workload has no generated login. */
export async function loginOf(
  kube: Kube,
  { name, selection, environment }: FoundWorkload,
): Promise<Record<string, string> | undefined> {
  if (!environment.status?.workloads?.some((each) => each.name === name && each.credentialsSecret)) return undefined;
  const secret = await kube.get(SECRETS, { namespace: selection.namespace, name: credentialsName(name) });
  return Object.fromEntries(Object.keys(secret?.data ?? {}).map((key) => [key, secretText(secret, key) ?? ""]));
}

export function transferFault(doing: string, outcome: string, cause: unknown, signal: AbortSignal): Error {
  if (signal.aborted) return new Error(`Interrupted. ${outcome}.`);
  if (cause instanceof Fault) return cause;
  const problem = printable(`Cannot ${doing}: ${messageOf(cause)}. ${outcome}`);
  return new Fault({
    reason: "TransferFailed",
    problem,
    remedy: "check the node and the free disk, and run the command again",
    cause,
  });
}

async function write(cluster: Cluster, name: string, destination: Writable, timeoutMs: number): Promise<void> {
  const { kube } = cluster;
  const workload = await findWorkload(cluster, name);
  const { reason, message } = workload.environment.status?.workloads?.find((each) => each.name === name) ?? {};
  // An empty folder must not pass for the data here either.
  if (reason === "DataMissing") throw new Error(printable(message ?? reason));
  const login = await loginOf(kube, workload);
  const signal = untilInterrupted();
  const output = new PassThrough();
  let bytes = 0;
  await whileStopped(kube, workload, { timeoutMs, signal }, async (pod) => {
    const checked = checkArchive(output);
    output.on("data", (chunk: Buffer) => (bytes += chunk.length)).pipe(destination, { end: false });
    output.write(await describeArchive({ format: 1, image: imageOf(workload), login }));
    // A killed import leaves that folder, and not every busybox has `tar --exclude`.
    const staged = claimedVolumes(workload).map((volume) => `${VOLUMES_FOLDER}/${volume.name}/${STAGING_FOLDER}`);
    await execInPod(kube.config, pod, ["rm", "-rf", ...staged], { signal });
    const command = ["tar", "-c", "--numeric-owner", VOLUMES_FOLDER];
    const sent = execInPod(kube.config, pod, command, { output, signal }).then(() => output.end());
    await Promise.race([Promise.all([sent, checked]), finished(destination)]);
  }).catch((cause: unknown) => {
    throw transferFault(`export ${name}`, "The export is incomplete", cause, signal);
  });
  say(
    `Exported ${formatBytes(bytes)}, and ${name} starts again.${login ? " The export holds its login, so keep it as you would the password." : ""}`,
  );
}

export const exportData = (name: string, options: ExportOptions): Promise<void> =>
  withProject(options, async (cluster) => {
    const { output, timeout } = options;
    if (output === undefined) {
      if (process.stdout.isTTY)
        throw new Fault({
          reason: "OutputFailed",
          problem: "An export is no text",
          remedy: "pass -o FILE, or redirect it",
        });
      if (fstatSync(process.stdout.fd).isFile()) fchmodSync(process.stdout.fd, 0o600);
      return write(cluster, name, process.stdout, timeout);
    }
    if (existsSync(output))
      throw new Fault({ reason: "FileExists", problem: `${output} exists`, remedy: "name another file" });
    // It gets its name only once it is whole.
    const partial = `${output}.${process.pid}.partial`;
    const file = await open(partial, "wx", 0o600).catch((cause: unknown) => {
      throw new Fault({
        reason: "OutputFailed",
        problem: `Cannot write ${output} (${messageOf(cause)})`,
        remedy: "name another file",
        cause,
      });
    });
    try {
      const stream = file.createWriteStream({ flush: true }).on("error", () => undefined);
      await write(cluster, name, stream, timeout);
      await finished(stream.end());
      await rename(partial, output);
    } finally {
      await rm(partial, { force: true });
    }
  });
