// `run`, `env` and `forward`, as an ordinary user of the laptop whose rights end at the namespace.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseEnv } from "node:util";
import { quote } from "shlex";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test } from "vitest";
import { RELAY_LABEL, RELAY_LEASE_SECONDS } from "../../src/api/relay.ts";
import { objectName } from "../../src/cli/installation/release.ts";
import type { Pod } from "../../src/kube/resources.ts";
import { residentMiB } from "../bench/measure.ts";
import { inBackground } from "../lab/background.ts";
import { eventually } from "../lab/index.ts";
import { applyClaim, claimBecomes, claimIsReady, get, kubectl, lab, list } from "./support/cluster.ts";
import { stopAtFirstFailure, timed, useNamespaceAndHosts } from "./support/cluster.ts";
import { TCP_PORT, WEB_PORT, workbench } from "./support/workbench.ts";
import { podIsBack, podsOf, workloadOf } from "./support/workloads.ts";

const [NAMESPACE, HOST] = ["workbench", "run-1"];
const bench = await workbench(NAMESPACE);

useNamespaceAndHosts(NAMESPACE, [HOST]);
beforeAll(async () => {
  await kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=baseline");
  await applyClaim(NAMESPACE, "shop", bench.spec(HOST));
  await claimIsReady(NAMESPACE, "shop");
  await bench.logIn();
});
afterAll(bench.remove);
stopAtFirstFailure();

function start(...args: string[]) {
  const command = bench.start(args);
  onTestFailed(() => console.log(`${args.join(" ")}:\n${command.output()}`));
  onTestFinished(async () => void (await command.stop()));
  return command;
}

const answers = (path: string, text: string) =>
  eventually(`${path} answering ${text}`, async () => expect(await bench.viaWeb(path)).toBe(text), 120_000);
const curl = async (port: number, path = "/") =>
  (await lab.exec(["curl", "-fsS", "-m", "30", `http://127.0.0.1:${port}${path}`])).stdout;
const relays = () => list<Pod>("pods,leases", "-n", NAMESPACE, `--selector=${RELAY_LABEL}`);
const realPods = async () => (await podsOf(NAMESPACE, "api")).filter(({ metadata }) => !metadata.labels![RELAY_LABEL]);
const privateFiles = async () =>
  (await lab.exec(["grep", "-rl", "a-secret-file", bench.runtime], { reject: false })).stdout;

const annotate = (entry: string) => kubectl("annotate", "devenvironment/shop", "-n", NAMESPACE, "--overwrite", entry);

async function apiIsBack() {
  await podIsBack(NAMESPACE, "shop", "api");
  await answers("/http/", "pod");
}

async function runApi(...flags: string[]) {
  const running = start("run", "api", ...flags, "--", "node", "--inspect", "api.mjs", "laptop");
  await running.says(/laptop is listening/);
  await eventually("api's own pod being gone", async () => (await realPods()).length === 0);
  await answers("/http/", "laptop");
  return running;
}

test.each([
  ["private names", []],
  ["rewritten values", ["--rewrite"]],
])("with %s, the process takes api's place until Ctrl-C", async (way, flags) => {
  await answers("/held", "pod held");
  await answers("/grpc", "pod grpc");
  const { metadata } = (await get("devenvironment", "shop", "-n", NAMESPACE))!;
  const running = await timed("Until the process has all the callers", () => runApi(...flags));

  expect(await bench.viaWeb("/http/sum")).toBe("laptop 42");
  expect(await bench.viaWeb("/http/config")).toBe("laptop mounted");
  expect(await bench.viaWeb("/ws")).toBe("laptop ws");
  await answers("/grpc", "laptop grpc");
  await answers("/held", "laptop held");
  const rewrites = [/DATABASE_URL: db:5432 is now 127\.0\.0\.1:\d+/, /CONFIG: the path is now/];
  expect(rewrites.map((line) => line.test(running.output()))).toEqual(rewrites.map(() => way === "rewritten values"));
  const { DATABASE_URL = "" } = parseEnv((await bench.devenv(["env", "api"])).stdout) as Record<string, string>;
  expect(new URL(DATABASE_URL).hostname).toMatch(way === "rewritten values" ? /^127.0.0.1$/ : /^db/);
  expect(running.output()).not.toContain(new URL(DATABASE_URL).password);

  const claim = await claimBecomes(NAMESPACE, "shop", "names who runs api", (it) => workloadOf(it, "api")?.runBy);
  expect([claim.metadata.generation, claim.status!.reason]).toEqual([metadata.generation, undefined]);
  expect((await bench.devenv(["status"])).stdout).toMatch(/api +Ready +run by \S+@\S+/);
  const second = await bench.devenv(["run", "api", "--", "true"]);
  expect([second.exitCode, second.stderr]).toEqual([
    1,
    expect.stringMatching(/api is being run by \S+@\S+, process \d+/),
  ]);

  expect(await running.stop(), "the process's own status").toBe(7);
  expect([await relays(), await privateFiles()]).toEqual([[], ""]);
  await timed("From Ctrl-C until the pod serves", () => answers("/http/sum", "pod 42"));
});

test("the process is the user, in their folder, with the container's variables and its files at their paths", async () => {
  const script =
    "id -u; pwd; printenv log.level; cat /config.json /var/run/secrets/api/token; touch /etc/new /srv/scratch; ls /srv; exit 3";
  const { stdout, stderr, exitCode } = await bench.devenv(["run", "api", "--", "bash", "-c", script]);
  const lines = [
    "1500",
    join(bench.home, "image/app"),
    "/etc/api/config.json $(CONFIG)",
    "mounteda-secret-filescratch",
  ];
  expect([exitCode, stdout], stderr).toEqual([3, lines.join("\n")]);
  expect(stderr).toContain("Read-only file system");
  expect(stderr, "so that /tmp stays this machine's own").toContain("/tmp/cache is now $DEVENV_ROOT/tmp/cache");
  // Removing that folder from inside must not reach this machine's files.
  const inside = await bench.devenv([
    "run",
    "api",
    "--",
    "sh",
    "-c",
    'find "$DEVENV_ROOT/../root/usr" "$DEVENV_ROOT/../root/tmp" -mindepth 1',
  ]);
  expect([inside.exitCode, inside.stdout], inside.stderr).toEqual([0, ""]);
});

test("a read-only folder does not keep its files on disk, and a daemon that it started keeps this machine's", async () => {
  const script = `mkdir -p /srv/cache/module && chmod 555 /srv/cache
    (while [ -e "$DEVENV_ROOT" ]; do sleep 0.2; done; ls -d /usr/bin >"$0") >/dev/null 2>&1 &`;
  const seen = join(bench.runtime, "seen-by-daemon");
  const { exitCode, stderr } = await bench.devenv(["run", "api", "--", "bash", "-c", script, seen]);
  expect([exitCode, await readdir(join(bench.runtime, "crossplane-devenv-1500"))], stderr).toEqual([0, []]);
  await eventually("the daemon writing", async () => (await readFile(seen, "utf8")) === "/usr/bin\n");
});

test("with no workload it swaps nothing, and the command has the terminal and reaches the Services", async () => {
  await apiIsBack();
  const before = await realPods();
  const command = [
    ...bench.devenvCommand,
    "run",
    "--",
    "sh",
    "-c",
    "test -t 0 && read -r path && curl -s api:3000$path",
  ];
  const onTerminal = ["script", "--quiet", "--return", `--command=${command.map(quote).join(" ")}`, "/dev/null"];
  expect((await bench.asUser(onTerminal, { input: "/sum\n", env: { SHELL: "/bin/sh" } })).stdout).toContain("pod 42");

  const script = 'curl -s "$API/sum" "$WEB_SERVICE_HOST:$WEB_SERVICE_PORT/ws"';
  const rewritten = await bench.devenv(["run", "--rewrite", "--", "sh", "-c", script], {
    env: { API: "http://api:3000" },
  });
  expect(rewritten.stdout, rewritten.stderr).toBe("pod 42pod ws");
  expect((await realPods()).map(({ metadata }) => metadata.uid)).toEqual(before.map(({ metadata }) => metadata.uid));
});

test("what cannot be run is refused, and nothing is left", async () => {
  const refusal = async (...args: string[]) => (await bench.devenv(["run", ...args])).stderr;
  expect(await refusal("db", "--", "true")).toContain("keeps data in its volume data");
  expect(await refusal("apo", "--", "true")).toContain("name api instead");
  expect(await refusal("api", "npm")).toContain("put -- before the command");
  expect(await refusal("api", "--port=3000:80", "--", "true")).toContain("Port 80 of this machine is not open to you");
  expect(await refusal("api", "--rewrite", "--", "no-such-program")).toContain("Cannot run no-such-program");
  expect([await relays(), await readdir(join(bench.runtime, "crossplane-devenv-1500"))]).toEqual([[], []]);
});

test("forward keeps a half-closed connection, holds back both ways, and forgets what was reset", async () => {
  await apiIsBack();
  const forward = start("forward");
  await forward.says(new RegExp(`Forwarding from 127.0.0.1:${WEB_PORT}`));
  expect(await bench.client("halfClose", TCP_PORT)).toBe("pod read 1000000");

  const pid = await forward.pid();
  const sockets = async () =>
    (await lab.exec(["ss", "-Htnp"])).stdout.split("\n").filter((line) => line.includes(`pid=${pid},`));
  const [memory, before] = [residentMiB(pid), await sockets()];
  expect(await bench.client("reset", TCP_PORT)).toBe("pod read 1");
  await eventually("the connections being closed", async () => (await bench.client("count", TCP_PORT)) === "0");
  await eventually("no socket being left", async () =>
    expect((await sockets()).length).toBeLessThanOrEqual(before.length),
  );

  const stalled = bench.startClient("stall", TCP_PORT);
  onTestFinished(async () => void (await stalled.stop()));
  const [, written] = await stalled.says(/Stalled after (\d+) bytes, and beside it: pod read 1000000/);
  expect(Number(written)).toBeLessThan(100e6);
  console.log(`forward grew from ${memory.toFixed()} to ${residentMiB(pid).toFixed()} MiB`);
  expect(residentMiB(pid) - memory).toBeLessThan(100);
  expect(forward.output()).not.toContain("failed");
  await forward.stop();
  expect(await relays()).toEqual([]);
});

test("two workloads run at once beside forward, and all outlast their relays' pods and the API server", async () => {
  const forward = start("forward");
  await forward.says(/Forwarding from 127.0.0.1:3000/);
  // It holds port 3000 of an address for api, until api's process wants that port.
  const web = start("run", "web", "--", "node", "web.mjs");
  await web.says(/web is listening/);
  expect(await eventually("web's process", () => curl(8080, "/http/sum"))).toBe("pod 42");
  await runApi();
  await forward.says(/Not forwarding 3000/);
  const allWork = () =>
    eventually("every way leading to the processes", async () => {
      expect(await curl(WEB_PORT, "/http/sum")).toBe("laptop 42");
      expect(await bench.client("halfClose", TCP_PORT)).toBe("laptop read 1000000");
    });
  await allWork();

  await kubectl("delete", "pods", "-n", NAMESPACE, `--selector=${RELAY_LABEL}`);
  await timed("After the relays' pods were deleted", allWork);
  await lab.restartApiServer();
  await timed("After the API server's restart", allWork);
});

test("after kill -9 the pod comes back unaided, and the next command removes the Secrets' files", async () => {
  await apiIsBack();
  const running = await runApi();
  await running.stop("SIGKILL");
  expect(await privateFiles()).not.toBe("");
  await timed("From kill -9 until the pod serves", () => answers("/http/sum", "pod 42"));
  await bench.devenv(["status"]);
  expect([await relays(), await privateFiles()]).toEqual([[], ""]);
});

test("at a breakpoint for three minutes, the request completes and nothing restarts", { tags: "long" }, async () => {
  const running = await runApi();
  const state = async () =>
    (await list<Pod>("pods", "-n", NAMESPACE)).map(({ metadata, status }) => [
      metadata.uid,
      status!.containerStatuses![0]!.restartCount,
    ]);
  const before = await state();
  const debug = bench.startClient("debug", 9229, 180);
  await debug.says(/Attached/);
  const request = ["exec", "-n", NAMESPACE, "deploy/web", "--", "node", "-e"];
  const script = "fetch('http://localhost:8080/http/pause').then((answer) => answer.text()).then(console.log)";
  const started = Date.now();
  expect(await kubectl(...request, script)).toBe("laptop resumed");
  expect(Date.now() - started).toBeGreaterThan(180_000);
  expect([await state(), running.output().includes("relay")]).toEqual([before, false]);
});

test("the process serves again after the laptop has slept, with its cluster or without", { tags: "long" }, async () => {
  const running = await runApi();
  const forward = start("forward");
  await forward.says(new RegExp(`Forwarding from 127.0.0.1:${WEB_PORT}`));
  const serves = () =>
    eventually("the process serving", async () => expect(await curl(WEB_PORT, "/http/sum")).toBe("laptop 42"));
  await lab.whileAsleep(() => sleep(2 * RELAY_LEASE_SECONDS * 1000));
  await timed("From the thaw until the process serves", serves);

  await Promise.all([running.signal("SIGSTOP"), forward.signal("SIGSTOP")]);
  await timed("From the freeze until the pod serves", () => answers("/http/sum", "pod 42")).finally(() =>
    Promise.all([running.signal("SIGCONT"), forward.signal("SIGCONT")]),
  );
  await timed("From the thaw until the process has its place again", serves);
});

test("a function on the laptop changes what the XR composes, until it ends", async () => {
  const name = objectName("function");
  const command = [
    ...bench.devenvCommand,
    "run",
    "--function",
    name,
    "--",
    "node",
    join(bench.home, "image/app/function.mjs"),
  ];
  const running = inBackground(lab.exec, command);
  onTestFailed(() => console.log(running.output()));
  onTestFinished(async () => void (await running.stop()));
  await running.says(/Crossplane now calls/);
  const composes = (isThere: boolean) =>
    eventually(`the ConfigMap being ${isThere ? "composed" : "deleted"}`, async () => {
      await annotate(`example.com/now=${Date.now()}`);
      return ((await get("configmap", "from-the-laptop", "-n", NAMESPACE)) !== undefined) === isThere;
    });
  await timed("Until Crossplane calls the laptop", () => composes(true));
  const pods = () => list("pods", "-n", "crossplane-system", `--selector=pkg.crossplane.io/function=${name}`);
  await eventually("only the relay being left", async () =>
    expect(await pods()).toMatchObject([{ metadata: { labels: { [RELAY_LABEL]: "true" } } }]),
  );

  await running.stop();
  await timed("Until Crossplane calls the installed one", () => composes(false));
  await kubectl("wait", "--for=condition=Healthy", `function/${name}`);
  expect(await kubectl("get", "functionrevisions", "--output=yaml")).not.toContain("crossplane.io/paused");
});
