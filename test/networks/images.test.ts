// Images that exist only on the laptop reach a host that has nothing open but SSH: by `load`, and from a local registry.
// @module-tag long
import { readFile, rm, writeFile } from "node:fs/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { REGISTRY_HOSTING, REGISTRY_PROXY_PORT } from "../../src/api/local-registry.ts";
import { applyClaim, claimBecomes, claimIsReady, kubectl, lab, list, timed } from "../e2e/support/cluster.ts";
import { showProviderLogOnFailure, useNamespaceAndHosts } from "../e2e/support/cluster.ts";
import { docker, inAgent, inAgentNetwork, useImages } from "../e2e/support/local-images.ts";
import { DEADLINE_MS, idle } from "../e2e/support/workloads.ts";
import { homeNetwork } from "../lab/addresses.ts";
import { controlPlane, eventually } from "../lab/index.ts";
import { inLab } from "../lab/paths.ts";

const NAMESPACE = "images";
const HOST = "images-1";
const NODE = `box.dev.${NAMESPACE}`;
const ONLY_SSH = `table ip only_ssh {
  chain unasked { type filter hook prerouting priority raw; iifname "eth0" udp dport 51820-51899 drop; }
}`;

useNamespaceAndHosts(NAMESPACE, [HOST]);
const { build, load, runs } = useImages(NAMESPACE);
beforeEach(showProviderLogOnFailure);

beforeAll(async () => {
  await lab.inNetworkOf(HOST, ["nft", "-f", "-"], { input: ONLY_SSH });
  await applyClaim(NAMESPACE, "dev", {
    ssh: { secretName: "lab-ssh" },
    nodes: [{ name: "box", host: HOST }],
    shareWith: {},
    workloads: [idle("notes", { scope: "desk", replicas: 0 })],
  });
  const overSsh = ({ state, path }: { state: string; path?: string }) => state === "Ready" && path === "SSH";
  await claimBecomes(
    NAMESPACE,
    "dev",
    "has its node, inside SSH",
    ({ status }) => status?.nodes?.some(overSsh),
    DEADLINE_MS,
  );
});

const imagesOnNode = async () => (await inAgent(HOST, "ctr", "--namespace=k8s.io", "images", "ls")).split("\n");
const imageOnNode = async (name: string) => (await imagesOnNode()).find((line) => line.startsWith(`${name} `));
const helpers = () => list("pods", "-n", NAMESPACE, "--selector=app.kubernetes.io/name=devenv-load");

async function loads(...args: string[]) {
  const result = await load(["--env=dev", ...args]);
  expect(result.exitCode, result.stderr).toBe(0);
  return result;
}

async function isRefused(args: string[], why: RegExp, env?: Record<string, string>) {
  expect(await load(args, env)).toMatchObject({ exitCode: 1, stdout: "", stderr: expect.stringMatching(why) });
}

describe("load", () => {
  let first: Awaited<ReturnType<typeof build>>;

  test("a pod runs an image that no registry has, and the kubelet may not collect it", async () => {
    first = await build("web:dev", { megabytes: 20 });
    const { stdout } = await timed("Loading 20 MiB inside SSH", () => loads("web:dev"));
    expect(stdout).toBe("Loaded docker.io/library/web:dev on box.");
    await runs("web", "web:dev", NODE, first.mark);
    expect(await imageOnNode("docker.io/library/web:dev")).toContain("io.cri-containerd.pinned=pinned");
    expect(await helpers()).toEqual([]);
  });

  test("a new build replaces it, frees the old one for collection, and names the pods that still run that", async () => {
    const second = await build("web:dev");
    await build("tool");
    const { stderr } = await loads("web:dev", "tool");
    expect(stderr).toContain(`kubectl -n ${NAMESPACE} delete pod web`);
    expect(stderr).toContain("pods ask a registry for :latest");
    expect(await kubectl("logs", "web", "-n", NAMESPACE)).toBe(first.mark);
    await runs("web", "web:dev", NODE, second.mark);
    expect(await imageOnNode(first.id)).not.toContain("pinned");
  });

  test("--remove takes one away, and leaves the other", async () => {
    await loads("--remove", "tool");
    expect(await imageOnNode("docker.io/library/tool:latest")).toBeUndefined();
    expect(await imageOnNode("docker.io/library/web:dev")).toBeDefined();
  });

  test("the wrong architecture is refused before anything is sent", async () => {
    await build("fine:dev");
    await build("other:dev", { platform: "linux/arm64" });
    await isRefused(["fine:dev", "other:dev"], /built for linux\/arm64, but the node box is linux\/amd64.*--platform/);
    expect((await imagesOnNode()).join()).not.toMatch(/(fine|other):dev/);
  });

  test("a missing image, an id, an unknown scope and a scope at home are each named", async () => {
    await isRefused(["absent:1"], /Docker has no image absent:1/);
    await isRefused([(await build("fine:dev")).id.slice(7, 19)], /is an image's id/);
    await isRefused(["web:dev", "--scope=nope"], /dev has no scope nope.*--scope workloads/);
    await isRefused(["web:dev", "--scope=desk"], /runs at home.*kind load docker-image web:dev.*k3d image import/);
  });

  test("a tenant loads on their own node, unless Pod Security keeps them off hosts", async () => {
    const KUBECONFIG = inLab("images-tenant");
    const config = parse(await readFile(lab.kubeconfig, "utf8"));
    await kubectl("create", "serviceaccount", "tenant", "-n", NAMESPACE);
    for (const role of ["crossplane-devenv:view", "edit"]) {
      const subject = `--serviceaccount=${NAMESPACE}:tenant`;
      await kubectl("create", "rolebinding", role, `--clusterrole=${role}`, subject, "-n", NAMESPACE);
    }
    config.users[0].user = { token: await kubectl("create", "token", "tenant", "-n", NAMESPACE) };
    await writeFile(KUBECONFIG, stringify(config), { mode: 0o600 });
    onTestFinished(() => rm(KUBECONFIG));
    await eventually("the tenant's rights", () =>
      lab.exec(["kubectl", "get", "pods", "-n", NAMESPACE], { env: { KUBECONFIG } }),
    );

    const result = await load(["fine:dev"], { KUBECONFIG });
    expect(result.exitCode, result.stderr).toBe(0);
    await isRefused(["fine:dev", "--namespace=default"], /forbidden/, { KUBECONFIG });

    await kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=baseline");
    onTestFinished(
      async () => void (await kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce-")),
    );
    const trial = ["run", "trial", "--image=none", "--privileged", "--dry-run=server", "-n", NAMESPACE];
    await eventually("Pod Security", async () =>
      (await lab.kubectl(trial, { reject: false })).stderr.includes("violates"),
    );
    await isRefused(["fine:dev"], /violates PodSecurity.*push the image to a registry/, { KUBECONFIG });
  });

  test("an environment cannot load on nodes that it borrows", async () => {
    await applyClaim(NAMESPACE, "borrower", { nodesFrom: [{ name: "dev" }] });
    await claimIsReady(NAMESPACE, "borrower");
    await isRefused(["web:dev", "--env=borrower"], /borrowed from dev\.images/);
  });
});

describe("a registry on the laptop", () => {
  const CONTAINER = "images-test-registry";
  const onHomeNetwork = `${homeNetwork.prefix}.1`;
  const proxy = `http://${controlPlane.address}:${REGISTRY_PROXY_PORT}/v2/`;
  const status = [
    "curl",
    "--silent",
    "--noproxy",
    "*",
    "--max-time",
    "20",
    "--output",
    "/dev/null",
    "--write-out",
    "%{http_code}",
  ];

  /** Returns once the node has been told. */
  async function publish(fields: Record<string, string>, name: string) {
    const data = { "localRegistryHosting.v1": stringify(fields) };
    await lab.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: REGISTRY_HOSTING, data });
    await eventually("the node's mirror", () =>
      inAgent(HOST, "test", "-e", `/run/devenv/registries/${name}/hosts.toml`),
    );
  }

  async function push(name: string) {
    const { mark } = await build(`localhost:5001/${name}`);
    await eventually("the push", () => docker("push", `localhost:5001/${name}`));
    return mark;
  }

  beforeAll(async () => {
    await lab.exec(["docker", "rm", "--force", "--volumes", CONTAINER], { reject: false });
    const ports = ["--publish=127.0.0.1:5001:5000", `--publish=${onHomeNetwork}:5000:5000`];
    await docker("run", "--detach", "--rm", `--name=${CONTAINER}`, ...ports, "registry:3");
  });
  afterAll(async () => {
    await kubectl("delete", "configmap", REGISTRY_HOSTING.name, "-n", REGISTRY_HOSTING.namespace, "--ignore-not-found");
    await lab.exec(["docker", "rm", "--force", "--volumes", CONTAINER], { reject: false });
    await lab.exec(["docker", "rmi", "registry:3"], { reject: false });
    for (const name of ["kind-registry", "k3d-dev"]) await lab.setName(name, undefined);
  });

  test("as kind's script sets it up, a pod pulls localhost:5001 from it, though the host cannot reach it", async () => {
    await lab.setName("kind-registry", onHomeNetwork);
    const mark = await push("shop/api:1");
    await publish(
      { host: "localhost:5001", help: "https://kind.sigs.k8s.io/docs/user/local-registry/" },
      "localhost:5001",
    );
    await runs("api", "localhost:5001/shop/api:1", NODE, mark, "Always");
    const direct = await lab.inNetworkOf(HOST, [...status, `http://${onHomeNetwork}:5000/v2/`], { reject: false });
    expect(direct.stdout).toBe("000");
  });

  test("only joined nodes may use the gateway, and only to pull", async () => {
    expect(await inAgentNetwork(HOST, ...status, proxy)).toBe("200");
    expect(await inAgentNetwork(HOST, ...status, "--request", "POST", `${proxy}shop/api/blobs/uploads/`)).toBe("405");
    expect((await lab.exec([...status, proxy])).stdout).toBe("403");
  });

  test("as k3d sets it up, a pod pulls by the container's name and the laptop's port", async () => {
    await lab.setName("kind-registry", undefined);
    await lab.setName("k3d-dev", onHomeNetwork);
    const mark = await push("shop/api:2");
    const inside = "k3d-dev:5000";
    await publish(
      { host: "localhost:5001", hostFromContainerRuntime: inside, hostFromClusterNetwork: inside },
      "k3d-dev:5001",
    );
    await runs("api", "k3d-dev:5001/shop/api:2", NODE, mark, "Always");
  });

  test("with the registry stopped, the gateway says where it looked", async () => {
    await docker("rm", "--force", "--volumes", CONTAINER);
    const answer = await inAgentNetwork(HOST, "curl", "--silent", "--include", "--max-time", "60", proxy);
    expect(answer).toMatch(/^HTTP\/1.1 502 The local registry does not answer at k3d-dev:5000/);
  });
});
