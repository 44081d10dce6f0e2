/** `data import`: replaces a workload's volumes and login by those of an export. */
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { type FileHandle, open, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { Fault, messageOf } from "../../api/fault.ts";
import { RESET_ANNOTATION } from "../../api/labels.ts";
import { credentialsName, digest, marksName } from "../../api/names.ts";
import { CONFIG_MAPS, secretData, SECRETS } from "../../kube/resources.ts";
import type { Cluster } from "../cluster/environments.ts";
import { withProject } from "../cluster/project-folder.ts";
import { execInPod, type ExecOptions } from "../cluster/streams.ts";
import { findWorkload } from "../cluster/workloads.ts";
import { printable, report } from "../output.ts";
import { packageRoot } from "../program.ts";
import { withPrompter } from "../prompt.ts";
import { untilInterrupted } from "../signals.ts";
import { checkArchive } from "./archive.ts";
import type { ConfirmedOptions } from "./commands.ts";
import { imageOf, loginOf, transferFault } from "./export.ts";
import { claimedVolumes, whileStopped } from "./stopped.ts";

/** Less than an interrupted command has for cleaning up. */
const DISCARD_MS = 4000;

const unfit = (problem: string, remedy: string): Fault => new Fault({ reason: "ArchiveInvalid", problem, remedy });

type Login = Record<string, string>;

/** The workload's login with the export's password. Its host stays, since the export may be of another namespace. */
export function withImportedPassword(own: Login, imported: Login): Login {
  const differing = ["username", "database"].find((key) => own[key] !== imported[key]);
  if (differing) {
    throw unfit(
      `The export's ${differing} is ${imported[differing]}, and the workload's is ${own[differing]}`,
      "give the workload the export's",
    );
  }
  const [{ password: before = "" }, { password = "" }] = [own, imported];
  if (!before || !password)
    throw unfit("The workload or the export has no password yet", "wait until the workload has started once");
  return Object.fromEntries(Object.entries(own).map(([key, value]) => [key, value.replaceAll(before, () => password)]));
}

async function importFile(
  cluster: Cluster,
  name: string,
  read: () => Readable,
  options: ConfirmedOptions,
): Promise<void> {
  const { kube } = cluster;
  const workload = await findWorkload(cluster, name);
  const { namespace } = workload.selection;
  const all = claimedVolumes(workload);
  const contents = await checkArchive(read());
  const volumes = all.filter((volume) => contents.volumes.includes(volume.name));
  if (volumes.length === 0 || volumes.length < contents.volumes.length) {
    const names = all.map((volume) => volume.name).join(", ");
    throw unfit(
      printable(`The export has the volumes ${contents.volumes.join(", ")}, and ${name} has ${names}`),
      "name the workload that it came from",
    );
  }
  const own = await loginOf(kube, workload);
  const login = own && contents.login && withImportedPassword(own, contents.login);

  for (const { claimName } of volumes) report(`replace  all that the volume ${claimName} holds`);
  if (login) report(`replace  the password in the Secret ${credentialsName(name)}`);
  if (contents.image !== imageOf(workload))
    report(`note     it was written by ${contents.image}, and ${name} runs ${imageOf(workload)}`);
  if (options.dryRun) return report("Nothing was changed (dry run).");
  const question = `Import into ${name} in namespace ${namespace}?`;
  if (!options.yes && !(await withPrompter((prompter) => prompter.confirm(question))))
    throw new Error("Nothing was changed.");

  const script = await readFile(join(packageRoot(), "package/data/import.sh"), "utf8");
  const signal = untilInterrupted();
  let outcome = "Its data is as it was";
  await whileStopped(kube, workload, { timeoutMs: options.timeout, signal }, async (pod) => {
    const run = (args: string[], given?: Partial<ExecOptions>): Promise<string> =>
      execInPod(kube.config, pod, ["sh", "-c", script, "import.sh", ...args], { signal, ...given });
    try {
      // tar may stop reading before the archive's padding. Its exit status says whether all went well.
      for (const volume of volumes)
        await run(["stage", volume.name], { feed: (stdin) => pipeline(read(), stdin).catch(() => void stdin.end()) });
    } catch (error) {
      const briefly = { signal: AbortSignal.timeout(DISCARD_MS) };
      await Promise.allSettled(volumes.map((volume) => run(["discard", volume.name], briefly)));
      throw error;
    }
    outcome = "Its data may be half replaced";
    for (const volume of volumes) await run(["replace", volume.name, digest(volume.claimName)]);
    if (login) await kube.patch(SECRETS, { namespace, name: credentialsName(name) }, { data: secretData(login) });
    const annotations = { [RESET_ANNOTATION]: randomUUID() };
    await kube.patch(CONFIG_MAPS, { namespace, name: marksName(name) }, { metadata: { annotations } });
  }).catch((cause: unknown) => {
    throw transferFault(`import into ${name}`, outcome, cause, signal);
  });
  report(`Imported, and ${name} starts again.`);
}

/** A file that can be read twice. What comes from a pipe is kept in one that has no name, so no kill leaves it behind. */
async function openTwice(file: string): Promise<FileHandle> {
  if (file !== "-" && (await stat(file)).isFile()) return open(file);
  const path = join(tmpdir(), `devenv-import-${randomUUID()}`);
  const copy = await open(path, "wx+", 0o600);
  await rm(path);
  await writeFile(copy, file === "-" ? process.stdin : createReadStream(file));
  return copy;
}

export const importData = (name: string, file: string, options: ConfirmedOptions): Promise<void> =>
  withProject(options, async (cluster) => {
    if (file === "-" && (process.stdin.isTTY || !(options.yes ?? options.dryRun))) {
      const problem = "The archive is to come on standard input, where no question can then be answered";
      throw new Fault({ reason: "AnswerMissing", problem, remedy: "name its file, or redirect it and pass --yes" });
    }
    const handle = await openTwice(file).catch((cause: unknown) => {
      throw new Fault({
        reason: "InvalidFile",
        problem: `Cannot read ${file} (${messageOf(cause)})`,
        remedy: "check its name, and the room in TMPDIR",
        cause,
      });
    });
    const read = (): Readable => createReadStream("", { fd: handle.fd, start: 0, autoClose: false });
    await importFile(cluster, name, read, options);
    await handle.close();
  });
