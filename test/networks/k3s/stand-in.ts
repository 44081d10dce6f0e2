/**
 * A STAND-IN for `k3s agent`, which cannot be had in the lab. It refuses what k3s's source refuses, and then runs the
 * real containerd and kubelet from k3s's folders. It has no flannel, kube-proxy or websocket tunnel: the lab's
 * DaemonSets serve the node. release.ts bundles it.
 */
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { isIP } from "node:net";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { AGENT_DIR, CA_FILE, CERTIFICATE_FILE, DATA_DIR, enrol, KEY_FILE, write } from "./enrol.ts";

declare const LAB: { kubelet: string; clusterDns: string };

const SOCKET = "/run/k3s/containerd/containerd.sock";
const log = (level: string, message: string) =>
  console.error(`time="${new Date().toISOString()}" level=${level} msg=${JSON.stringify(message)}`);

function readFlags() {
  const one = { type: "string" } as const;
  const many = { type: "string", multiple: true, default: [] as string[] } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      ...{ server: one, "token-file": one, "node-name": one, "node-ip": one, "flannel-iface": one },
      ...{ "pause-image": one, "private-registry": one, "resolv-conf": one },
      ...{ "node-label": many, "node-taint": many, "kubelet-arg": many, "kube-proxy-arg": many },
    },
  });
  if (basename(process.argv[1]!) !== "k3s" || positionals.join() !== "agent") throw new Error("expected: k3s agent");
  if (!values.server?.startsWith("https://")) throw new Error("--server must be an https:// URL");
  if (!isIP(values["node-ip"] ?? "")) throw new Error("invalid node-ip");
  if (!existsSync(`/sys/class/net/${values["flannel-iface"]}`)) throw new Error("unable to find the flannel interface");
  for (const arg of [...values["kubelet-arg"], ...values["kube-proxy-arg"]]) {
    if (!/^[a-z][a-z0-9-]*=./.test(arg)) throw new Error(`expected NAME=VALUE: ${arg}`);
  }
  return values;
}
type Flags = ReturnType<typeof readFlags>;

/** As in k3s, a child is killed with its parent, and the parent ends with its child. */
function runChild(...command: string[]) {
  // The pipe closes when this process ends, however it does. A new shell waits for that, or it would look like the child.
  const tied = `sh -c 'read -r _ <&3; kill -KILL "$1"' sh $$ & exec "$@"`;
  spawn("sh", ["-c", tied, "sh", ...command], { stdio: ["inherit", "inherit", "inherit", "pipe"] }).on("exit", () => {
    log("fatal", `${basename(command[0]!)} exited`);
    process.exit(1);
  });
}

async function startContainerd(flags: Flags) {
  const folder = `${AGENT_DIR}/etc/containerd`;
  const { mirrors } = JSON.parse(readFileSync(flags["private-registry"]!, "utf8"));
  rmSync(folder, { recursive: true, force: true });
  for (const [registry, { endpoint }] of Object.entries<{ endpoint: string[] }>(mirrors)) {
    const hosts = endpoint.map((url) => `[host."${url}/v2"]\ncapabilities = ["pull", "resolve"]\n`);
    write(`${folder}/certs.d/${registry}/hosts.toml`, hosts.join(""));
  }
  const config = `version = 3
[plugins."io.containerd.cri.v1.images"]
pinned_images.sandbox = "${flags["pause-image"]}"
registry.config_path = "${folder}/certs.d"
[plugins."io.containerd.cri.v1.runtime"]
restrict_oom_score_adj = true`;
  write(`${folder}/config.toml`, config);
  rmSync(SOCKET, { force: true });
  const folders = ["--state=/run/k3s/containerd", `--root=${AGENT_DIR}/containerd`];
  runChild("containerd", `--config=${folder}/config.toml`, `--address=${SOCKET}`, ...folders);
  while (!existsSync(SOCKET)) await sleep(50);
}

/** k3s unpacks its programs from itself. */
function unpackKubelet() {
  const path = `${DATA_DIR}/data/kubelet`;
  if (existsSync(path)) return path;
  mkdirSync(`${DATA_DIR}/data`, { recursive: true });
  const download = "http.get(process.argv[1], (body) => body.pipe(fs.createWriteStream(process.argv[2])))";
  execFileSync("node", ["-e", download, LAB.kubelet, `${path}.new`]);
  execFileSync("chmod", ["+x", `${path}.new`]);
  renameSync(`${path}.new`, path);
  return path;
}

function startKubelet(flags: Flags) {
  const kubeconfig = write(`${AGENT_DIR}/kubelet.kubeconfig`, {
    clusters: [{ name: "local", cluster: { server: flags.server, "certificate-authority": CA_FILE } }],
    users: [{ name: "user", user: { "client-certificate": CERTIFICATE_FILE, "client-key": KEY_FILE } }],
    contexts: [{ name: "local", context: { cluster: "local", user: "user" } }],
    "current-context": "local",
  });
  // With k3s's own disk thresholds, which only --kubelet-arg overrides.
  const config = write(`${AGENT_DIR}/etc/kubelet.json`, {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { x509: { clientCAFile: CA_FILE } },
    containerRuntimeEndpoint: `unix://${SOCKET}`,
    clusterDNS: [LAB.clusterDns],
    clusterDomain: "cluster.local",
    resolvConf: flags["resolv-conf"],
    failSwapOn: false,
    evictionHard: { "imagefs.available": "5%", "nodefs.available": "5%" },
    evictionMinimumReclaim: { "imagefs.available": "10%", "nodefs.available": "10%" },
  });
  const own = [`config=${config}`, `kubeconfig=${kubeconfig}`, `hostname-override=${flags["node-name"]}`];
  const node = [
    `node-ip=${flags["node-ip"]}`,
    `node-labels=${flags["node-label"]}`,
    `register-with-taints=${flags["node-taint"]}`,
  ];
  runChild(unpackKubelet(), ...[...own, ...node, ...flags["kubelet-arg"]].map((arg) => `--${arg}`));
}

async function main() {
  const flags = readFlags();
  const token = readFileSync(flags["token-file"]!, "utf8").trim();
  if (!token && !existsSync(CERTIFICATE_FILE)) throw new Error("--token is required");
  // Whatever the server refuses, k3s tries again and never ends.
  for (;;) {
    const refusal = await enrol(flags.server!, flags["node-name"]!, token).catch((error: Error) => error.message);
    if (!refusal) break;
    log("info", `Waiting to retrieve agent configuration; server is not ready: ${refusal}`);
    await sleep(2000);
  }
  await startContainerd(flags);
  startKubelet(flags);
}

main().catch((error: Error) => {
  log("fatal", error.message);
  process.exit(1);
});
