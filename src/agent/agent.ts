import { getServers } from "node:dns";
import { existsSync, readFileSync, renameSync, watch, writeFileSync } from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { isIPv4 } from "node:net";
import { basename } from "node:path";
import { configDigest, HOST_FORMAT, type AgentConfig, type AgentReport } from "../api/agent.ts";
import { messageOf } from "../api/fault.ts";
import { coalesce } from "../async/coalesce.ts";
import { OUTER_MARK } from "../mesh/link-changes.ts";
import { ensureKey } from "../mesh/link.ts";
import type { MeshPlan } from "../mesh/plan.ts";
import { contains } from "../mesh/ranges.ts";
import { run, runJson } from "../mesh/run.ts";
import { Tunnel } from "../mesh/tunnel.ts";
import { pullFirstImages } from "./containerd.ts";
import { configureKindnetEarly, isKindnetLog } from "./kindnet.ts";
import { log, logFailure } from "./log.ts";
import { hostsFile } from "./node-files.ts";
import {
  CNI_CONFIG_DIR,
  CONFIG_FILE,
  CONTAINER_LOGS_DIR,
  CREDENTIAL_FILE,
  IMAGES_FILE,
  KEPT_FILE,
  KEY_FILE,
  POD_RANGE_FILE,
  REPORT_FILE,
  RUN_DIR,
  STATE_DIR,
} from "./paths.ts";
import { Runtime, type RuntimeReport } from "./runtime.ts";

type Config = AgentConfig<MeshPlan>;

const CHECK_MS = { starting: 500, running: 5000 };
const OUTER_TABLE = 51821;

/**
 * Copies the container's default route to a routing table of its own, for WireGuard's encrypted packets and for DNS
 * queries. Those must not enter the tunnel, even if the host's network uses the addresses of a home node or of pods.
 */
async function isolateOuterTraffic(): Promise<void> {
  const [route] = await runJson<{ gateway: string; dev: string }[]>("ip", ["-json", "-4", "route", "show", "default"]);
  if (!route) return;
  const resolvers = [...new Set(getServers())].filter((server) => isIPv4(server));
  const batch = [
    `route replace default via ${route.gateway} dev ${route.dev} onlink table ${OUTER_TABLE}`,
    `rule add pref 5180 fwmark ${OUTER_MARK} lookup ${OUTER_TABLE}`,
    ...resolvers.map((server) => `rule add pref 5180 iif lo to ${server} ipproto 17 dport 53 lookup ${OUTER_TABLE}`),
  ];
  await run("ip", ["-batch", "-"], batch.join("\n"));
}

/** Restarts the container, and with it every pod: the entrypoint stops them and exits, and Docker starts it again. */
function restartBecause(change: string): Promise<never> {
  log(`restarting, because ${change}`);
  process.kill(process.ppid, "SIGTERM");
  return new Promise(() => undefined);
}

async function restartIfPodsAreStale(previous: Config | undefined, { node, mesh }: Config): Promise<void> {
  const lastRange = existsSync(POD_RANGE_FILE) ? await readFile(POD_RANGE_FILE, "utf8") : undefined;
  if (mesh.podRange && mesh.podRange !== lastRange) {
    if (lastRange) await rm(CNI_CONFIG_DIR, { recursive: true, force: true });
    await writeFile(POD_RANGE_FILE, mesh.podRange);
    if (lastRange) await restartBecause("the node has a new pod range");
  }
  // Pods on the node's network hold a copy of /etc/hosts.
  if (previous && hostsFile("", previous.node) !== hostsFile("", node))
    await restartBecause("the API server has moved");
}

/** A full disk leaves the earlier record, and does not take the node down. */
async function storeKept({ kept }: Config): Promise<void> {
  const text = JSON.stringify(kept);
  if (!kept || text === (await readFile(KEPT_FILE, "utf8").catch(() => undefined))) return;
  await writeFile(`${KEPT_FILE}.new`, text, { mode: 0o600, flush: true });
  await rename(`${KEPT_FILE}.new`, KEPT_FILE);
}

/** Keeps this container a node, from the configuration stored on its volume. It needs no provider after a reboot. */
export async function runAgent(): Promise<void> {
  const [publicKey] = await Promise.all([ensureKey(KEY_FILE), isolateOuterTraffic()]);
  const runtime = new Runtime();
  let config: Config | undefined;
  let digest: string | undefined;
  let runtimeReport: RuntimeReport | undefined;
  let timer: NodeJS.Timeout | undefined;

  const publish = (): void => {
    if (!runtimeReport) return;
    const paths = tunnel.report();
    const report: AgentReport = {
      format: HOST_FORMAT,
      publicKey,
      configDigest: digest,
      ...runtimeReport,
      reachesCluster: config && reachesApi(config),
      tunnelProblem: tunnel.problem,
      repaired: tunnel.repaired,
      direct: (config?.mesh.peers ?? []).filter((peer) => peer.optional && paths[peer.name]?.mtu).map((p) => p.name),
    };
    writeFileSync(`${REPORT_FILE}.new`, JSON.stringify(report));
    renameSync(`${REPORT_FILE}.new`, REPORT_FILE);
  };

  const reachesApi = ({ node }: Config): boolean =>
    Object.values(tunnel.report()).some(
      (path) => path.mtu && path.ranges.some((range) => contains(range, node.api.address)),
    );

  // This runs separately from `load`, so that a slow download never holds up a change of peers.
  const convergeRuntime = coalesce(async () => {
    clearTimeout(timer);
    if (config) {
      await configureKindnetEarly(config.mesh.podRange).catch(logFailure);
      await runtime.converge(config.node, config.mesh.address, reachesApi(config)).catch(logFailure);
    }
    runtimeReport = await runtime.report();
    publish();
    const settled = runtimeReport.running || runtimeReport.downloadProblem !== undefined;
    timer = setTimeout(() => void convergeRuntime(), settled ? CHECK_MS.running : CHECK_MS.starting);
  });

  const tunnel = new Tunnel(KEY_FILE, () => {
    publish();
    void convergeRuntime();
  });

  const load = coalesce(async () => {
    try {
      const text = readFileSync(CONFIG_FILE, "utf8");
      const next = JSON.parse(text) as Config;
      if (next.format !== HOST_FORMAT) throw new Error("it is of another format");
      await restartIfPodsAreStale(config, next);
      await writeFile("/etc/hosts", hostsFile(await readFile("/etc/hosts", "utf8"), next.node));
      // The tunnel comes before the kubelet, because kindnet exits unless every node's address is on-link.
      await tunnel.follow(next.mesh);
      await storeKept(next).catch(logFailure);
      config = next;
      digest = configDigest(text);
    } catch (error) {
      // The provider sees that the digest is gone, and sends the file again.
      digest = undefined;
      log(`no usable configuration: ${messageOf(error)}`);
    }
    publish();
    void convergeRuntime();
  });

  runtimeReport = await runtime.report();
  // The report is rewritten even when unchanged, because `devenv-ctl` treats an old one as a hung agent.
  setInterval(publish, CHECK_MS.running);
  watch(STATE_DIR, (_event, name) => name === basename(CONFIG_FILE) && void load());
  watch(RUN_DIR, (_event, name) => {
    if (name === basename(CREDENTIAL_FILE)) void convergeRuntime();
    if (name === basename(IMAGES_FILE)) pullFirstImages().catch(logFailure);
  });
  watch(CONTAINER_LOGS_DIR, (_event, name) => isKindnetLog(name ?? "") && void convergeRuntime());
  await load();
}
