// Ways to hurt the provider and its connections, quick enough to land inside a step.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { lab } from "../e2e/support/cluster.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { cgroupsOf } from "../lab/machine/cgroups.ts";

const labCgroup = (await cgroupsOf()).find((path, _, all) => all.length === 1 || path.includes("/freezer/"))!;

/** A process or cgroup may end while it is read. */
function unlessGone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Only ever the lab's own processes, because they are found through its cgroups. */
const processesIn = (group: string, pattern: RegExp): number[] =>
  // With cgroup v2, a machine's own processes are in the leaf `init`.
  [".", "init"]
    .flatMap((leaf) =>
      unlessGone(() =>
        readFileSync(join(group, leaf, "cgroup.procs"), "utf8")
          .split("\n")
          .filter(Boolean),
      ),
    )
    .flatMap((pid) =>
      unlessGone(() =>
        pattern.test(readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")) ? [+pid] : [],
      ),
    );

const processesBeneath = (group: string, pattern: RegExp): number[] => [
  ...processesIn(group, pattern),
  ...unlessGone(() => readdirSync(group, { withFileTypes: true }))
    .filter((entry) => entry.isDirectory() && entry.name !== "init")
    .flatMap(({ name }) => processesBeneath(join(group, name), pattern)),
];

const signalAll = (pids: number[], signal: NodeJS.Signals) =>
  pids.flatMap((pid) => unlessGone(() => [process.kill(pid, signal)])).length > 0;

export const isRunningOn = (host: string, command: RegExp) => processesIn(join(labCgroup, host), command).length > 0;

export const signalProvider = (signal: NodeJS.Signals) =>
  eventually("a provider to signal", async () =>
    signalAll(processesBeneath(join(labCgroup, controlPlane.name), /^\S*node .*\/app\/provider\.mjs/), signal),
  );

export const signalKubelet = (host: string, signal: NodeJS.Signals) =>
  signalAll(processesBeneath(join(labCgroup, host), /^\S*\/kubelet --/), signal);

export const killProvider = () => signalProvider("SIGKILL");

/** Ends every SSH connection to a host. Commands that are running there go on. */
export const cutSsh = (host: string) => signalAll(processesIn(join(labCgroup, host), /^sshd-session: /), "SIGKILL");

/** The kubelet would double its wait after each kill, up to five minutes. Gives a function that restores that. */
export async function restartContainersAtOnce() {
  const file = "/etc/kubernetes/kubelet.json";
  const runWith = async (input: string) => {
    await lab.on(controlPlane.name, ["tee", file], { input });
    await lab.on(controlPlane.name, ["pkill", "--pidfile", "/run/kubelet.pid"]);
  };
  const { stdout: original } = await lab.on(controlPlane.name, ["cat", file]);
  const impatient = {
    featureGates: { KubeletCrashLoopBackOffMax: true },
    crashLoopBackOff: { maxContainerRestartPeriod: "1s" },
  };
  await runWith(JSON.stringify({ ...JSON.parse(original), ...impatient }));
  return () => runWith(original);
}
