import { beforeEach, describe, expect, it, vi } from "vitest";
import { JOINED_LABEL } from "../../../src/api/labels.ts";
import { PROVIDER_API_VERSION } from "../../../src/api/managed.ts";
import { CLAIMS } from "../../../src/cli/cluster/environments.ts";
import {
  CLUSTER_ROLES,
  CRDS,
  FUNCTIONS,
  PACKAGE_KINDS,
  PROVIDER_CONFIGS,
  PROVIDERS,
  SUPPORT_KINDS,
} from "../../../src/cli/cluster/kinds.ts";
import { podTrouble } from "../../../src/cli/cluster/pods.ts";
import { Writer } from "../../../src/cli/installation/apply.ts";
import {
  hasLoopbackNodePorts,
  loopbackMirror,
  NO_ADDRESS_YET,
  registryObjects,
} from "../../../src/cli/installation/registry.ts";
import { crossplaneAmong, helmInstall } from "../../../src/cli/installation/crossplane.ts";
import { isRunning, packagePending } from "../../../src/cli/installation/health.ts";
import {
  checkedHomeNodes,
  requireAdmin,
  requireBuiltInRegistryToWork,
  requireNoConflict,
  requireVersion,
} from "../../../src/cli/installation/preflight.ts";
import { recall, rememberedObject, withFlags } from "../../../src/cli/installation/settings.ts";
import { otherUsesOfCrossplane, removeInstallation } from "../../../src/cli/install/uninstall.ts";
import { type ConfigMap, DAEMON_SETS, NODES, PODS, resource, SERVICES } from "../../../src/kube/resources.ts";
import { KINDNET } from "../support/cni.ts";
import { MemoryKube } from "../support/memory-kube.ts";
import { bundleFor } from "./fixtures.ts";

let kube: MemoryKube;
const { objects } = bundleFor();
const addNode = (name: string, ready = "True", labels = {}, podCIDRs = ["10.244.0.0/24"]) =>
  kube.put(NODES, {
    metadata: { name, labels },
    spec: { podCIDR: podCIDRs[0], podCIDRs },
    status: { conditions: [{ type: "Ready", status: ready }] },
  });

beforeEach(() => {
  kube = new MemoryKube();
  kube.respond = () => ({ status: { allowed: true } });
  const quiet = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  return () => quiet.mockRestore();
});

describe("the checks before installing", () => {
  it("refuse old versions, and pass those that cannot be read", () => {
    expect(() => requireVersion("Kubernetes", "v1.29.9+k3s1")).toThrow("1.30.0");
    expect(() => requireVersion("Crossplane", "v1.20.1")).toThrow("Crossplane v1.20.1");
    expect(() => requireVersion("Crossplane", "v2.4.0-up.1")).not.toThrow();
    expect(() => requireVersion("Crossplane", undefined)).not.toThrow();
  });

  it("refuse a login that is no administrator", async () => {
    kube.respond = () => ({ status: { allowed: false } });
    await expect(requireAdmin(kube)).rejects.toMatchObject({ reason: "NotClusterAdmin" });
  });

  it("refuse a dual-stack cluster", async () => {
    addNode("home", "True", {}, ["10.244.0.0/24", "fd00::/64"]);
    await expect(checkedHomeNodes(kube)).rejects.toThrow(/dual-stack/i);
  });

  it("need a Ready home node, and put it first", async () => {
    kube.put(DAEMON_SETS, KINDNET);
    addNode("asleep", "False");
    addNode("joined", "True", { [JOINED_LABEL]: "true" });
    await expect(checkedHomeNodes(kube)).rejects.toMatchObject({ reason: "NoHomeNode" });
    addNode("awake");
    expect((await checkedHomeNodes(kube)).map(({ metadata }) => metadata.name)).toEqual(["awake", "asleep"]);
  });

  it.each([
    ["10.96.0.1", undefined],
    ["100.64.0.1", "RegistryNeeded"],
  ])("judge the built-in registry for Services at %s", async (clusterIP, reason) => {
    kube.put(SERVICES, { metadata: { name: "kubernetes", namespace: "default" }, spec: { clusterIP, ports: [] } });
    expect(await requireBuiltInRegistryToWork(kube).catch((fault) => fault.reason)).toBe(reason);
  });

  it.each([
    [undefined, true],
    ['mode: ""\nnodePortAddresses: null\niptables: {localhostNodePorts: null}', true],
    ["mode: iptables", true],
    ["mode: nftables", false],
    ["mode: ipvs", false],
    ["iptables: {localhostNodePorts: false}", false],
    ["nodePortAddresses: [primary]", false],
  ])("know whether node ports answer on loopback with kube-proxy's settings %j", (settings, answers) => {
    const configMap =
      settings === undefined ? undefined : ({ data: { "config.conf": settings } } as unknown as ConfigMap);
    expect(hasLoopbackNodePorts(configMap)).toBe(answers);
  });

  it("accept an earlier install, but not somebody else's object of the same name", async () => {
    await new Writer(kube).apply(objects);
    await requireNoConflict(kube, objects);
    kube.put(CLUSTER_ROLES, { metadata: { name: "crossplane-devenv:aggregate-to-view" } });
    await expect(requireNoConflict(kube, objects)).rejects.toThrow("clusterrole/crossplane-devenv:aggregate-to-view");
  });

  it.each([":v1", "@sha256:abc", ":v1@sha256:abc"])("refuse a second copy of a package at %s", async (version) => {
    kube.put(FUNCTIONS, {
      metadata: { name: "mine" },
      spec: { package: `r.example.com:5000/crossplane-devenv/function-devenv${version}` },
    });
    await expect(requireNoConflict(kube, objects)).rejects.toMatchObject({ reason: "InstallConflict" });
  });
});

describe("applying", () => {
  it("reports no change the second time", async () => {
    const [first, second] = [new Writer(kube), new Writer(kube)];
    await first.apply(objects);
    await second.apply(objects);
    expect([first.changed, second.changed]).toEqual([true, false]);
  });

  it("writes nothing in a dry run", async () => {
    const writer = new Writer(kube, true);
    await writer.apply(objects);
    await writer.mergeProviderConfig(bundleFor().providerConfig);
    expect([writer.changed, kube.writes]).toEqual([true, []]);
  });

  it("keeps users' edits to the ProviderConfig, and the flags of earlier runs", async () => {
    const merge = (settings: object) =>
      new Writer(kube).mergeProviderConfig(bundleFor(undefined, settings).providerConfig);
    await merge({ pauseImage: "pause:1", nodeBinarySource: "http://one" });
    kube.edit(
      PROVIDER_CONFIGS,
      { name: "default" },
      { spec: { tunnelRange: "10.9.0.0/16", pauseImage: "pause:mine" } },
    );
    await merge({});
    await merge({ nodeBinarySource: "http://two" });
    expect(kube.peek(PROVIDER_CONFIGS, { name: "default" })).toMatchObject({
      spec: { tunnelRange: "10.9.0.0/16", pauseImage: "pause:mine", nodeBinarySource: "http://two" },
    });
  });

  it("remembers the policy and the image flags, and no others", async () => {
    const first = withFlags({}, { policy: { kind: "Policy" }, baseImage: "one", kubeconfig: "secret-place" });
    await new Writer(kube).apply([rememberedObject(first)]);
    expect(withFlags(await recall(kube), { baseImage: "two" })).toEqual({
      policy: { kind: "Policy" },
      baseImage: "two",
    });
  });
});

it("adds a platform of the agent to those that it remembers", () => {
  expect(withFlags({ agentPlatform: ["amd64"] }, { agentPlatform: ["arm64"] }).agentPlatform).toEqual([
    "amd64",
    "arm64",
  ]);
});

describe("Crossplane", () => {
  const deployment = (namespace: string, image: string, args: string[]) => ({
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "any", namespace },
    spec: { template: { spec: { containers: [{ image, args }] } } },
  });

  it("is found by its command in any namespace", () => {
    const found = crossplaneAmong([
      deployment("other", "r.example.com/crossplane:v2.4.3", ["rbac", "start"]),
      deployment("overlock", "r.example.com:5000/crossplane:v2.4.3@sha256:abc", ["core", "start"]),
    ]);
    expect(found).toMatchObject({ namespace: "overlock", version: "v2.4.3", installedByUs: false });
  });

  it("is installed into the chosen cluster, with the user's values after ours", () => {
    const { args, input } = helmInstall(
      { context: "kind-a", crossplaneChart: "./chart", crossplaneValues: ["mine.yaml"] },
      "engine",
    );
    expect(args.join(" ")).toBe(
      "upgrade --install crossplane ./chart --namespace=engine --kube-context=kind-a --values=- --values=mine.yaml",
    );
    expect(JSON.parse(input).args).toEqual(["--circuit-breaker-burst=2000"]);
  });

  it("counts as used by packages that install did not make", async () => {
    kube.put(CRDS, {
      metadata: { name: "providers.pkg.crossplane.io" },
      spec: {
        group: "pkg.crossplane.io",
        names: { kind: "Provider", plural: "providers" },
        versions: [{ name: "v1", storage: true }],
      },
    });
    await new Writer(kube).apply(objects);
    expect(await otherUsesOfCrossplane(kube)).toEqual([]);
    const ownerReferences = [{ apiVersion: "v1", kind: "Namespace", name: "kube-system", uid: "1" }];
    kube.put(PROVIDERS, { metadata: { name: "aws", ownerReferences }, spec: { package: "r.example.com/aws:v1" } });
    expect(await otherUsesOfCrossplane(kube)).toEqual(["provider/aws"]);
  });
});

describe("waiting", () => {
  const object = { apiVersion: "v1", kind: "Deployment", metadata: { name: "x", generation: 2 } };

  it("does not take the old revision's health for the new one's", () => {
    const conditions = ["Installed", "Healthy"].map((type) => ({ type, status: "True" }));
    const at = (currentIdentifier: string) => ({
      ...object,
      spec: { package: "new" },
      status: { currentIdentifier, conditions },
    });
    expect([packagePending(at("old"), "it"), packagePending(at("new"), "it")]).toEqual([["it"], []]);
  });

  it("waits until the old pod has gone", () => {
    const status = { observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1 };
    const rolledOut = (change: object) =>
      isRunning({ ...object, spec: { replicas: 1 }, status: { ...status, ...change } });
    expect([{}, { replicas: 2 }, { observedGeneration: 1 }].map(rolledOut)).toEqual([true, false, false]);
  });

  it("says why a pod does not start", () => {
    const trouble = (waiting: object) =>
      podTrouble({ ...object, status: { containerStatuses: [{ state: { waiting } }] } });
    expect(trouble({ reason: "ContainerCreating" })).toBeUndefined();
    expect(trouble({ reason: "ErrImagePull", message: "not\nfound" })).toBe("ErrImagePull not found");
  });
});

describe("uninstall", () => {
  const uninstall = (dryRun = false) => removeInstallation(kube, "test", { timeout: 30_000, dryRun });
  const left = () =>
    [...PACKAGE_KINDS, ...SUPPORT_KINDS, PODS].flatMap((kind) => kube.all(kind)).map(({ metadata }) => metadata.name);
  const changes = () => kube.writes.filter(({ verb }) => verb !== "request");
  const podsEndAs = (phase: string) => {
    kube.intercept = ({ verb, kind, name }) =>
      verb === "get" &&
      kind === "Pod" &&
      kube.all(PODS).some((pod) => pod.metadata.name === name) &&
      kube.edit(PODS, { name, namespace: "kube-system" }, { status: { phase } });
  };

  beforeEach(async () => {
    addNode("first");
    addNode("second");
    const mirror = loopbackMirror("registry:3", NO_ADDRESS_YET);
    await new Writer(kube).apply([mirror, ...registryObjects("registry:3", "first"), ...objects]);
    kube.writes.length = 0;
  });

  it.each([CLAIMS, resource(PROVIDER_API_VERSION, "NodeJoin", "nodejoins")])(
    "refuses while a $kind exists",
    async (kind) => {
      kube.put(kind, { metadata: { name: "shop" } });
      await expect(uninstall()).rejects.toMatchObject({
        reason: "StillInUse",
        message: expect.stringContaining("shop"),
      });
      expect(changes()).toEqual([]);
    },
  );

  it("cleans each home node, the registry's last, and leaves only what others made", async () => {
    kube.put(PROVIDERS, { metadata: { name: "aws" }, spec: { package: "r.example.com/aws:v1" } });
    podsEndAs("Succeeded");
    await uninstall();
    expect(changes().filter(({ verb }) => verb === "create")).toMatchObject(
      ["second", "first"].map((nodeName) => ({ body: { spec: { nodeName } } })),
    );
    expect(left()).toEqual(["aws"]);
  });

  it("resumes after a node could not be cleaned", async () => {
    podsEndAs("Failed");
    await expect(uninstall()).rejects.toMatchObject({ reason: "GatewayCleanupFailed" });
    podsEndAs("Succeeded");
    await uninstall();
    expect(left()).toEqual([]);
  });

  it("changes nothing in a dry run", async () => {
    await uninstall(true);
    expect(changes()).toEqual([]);
  });
});
