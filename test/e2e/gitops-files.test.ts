// examples/gitops and examples/monitoring, in the real programs that read them. Argo CD itself is not run.
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { argoHealth } from "../gitops/argo-health.ts";
import { copyExample, IMAGE, objectsIn, root } from "../gitops/example.ts";
import { eventually } from "../lab/index.ts";
import { run } from "../lab/process.ts";
import { debianPackage } from "../lab/setup/debian.ts";
import { condaPackages } from "../lab/setup/tools.ts";
import { conditionOf, get, isReady, kubectl, lab, list, useNamespaceAndHosts, type Claim } from "./support/cluster.ts";
import { devenv } from "./support/install.ts";

const copy = await copyExample();
afterAll(() => rm(copy, { recursive: true }));

const read = async (...path: string[]) => objectsIn(await readFile(join(...path), "utf8"))[0];
const kustomize = async (folder: string, ...args: string[]) =>
  (await run([lab.tool("kustomize"), ...args], { cwd: join(copy, folder) })).stdout;

describe("the example repository", () => {
  const imagesIn = (yaml: string) => [...yaml.matchAll(/image: (\S*shop\S*)/g)].map(([, image]) => image);

  it("takes the version that CI commits to the workload, its init container and its sidecar", async () => {
    await kustomize("environments/staging", "edit", "set", "image", `${IMAGE}:abc123`);
    const input = await kustomize("environments/staging", "build");
    const { stdout } = await run([...devenv, "render", "--policy", "policy.yaml", "-"], { cwd: copy, input });
    expect(imagesIn(stdout)).toEqual(Array(3).fill(`${IMAGE}:abc123`));
  });

  it("gives a pull request its own name, namespace and image, from the ApplicationSet's settings", async () => {
    const { spec } = await read(copy, "argocd/apps/previews.yaml");
    const filled = JSON.stringify(spec.template.spec.source).replaceAll("{{.number}}", "42");
    const { path, kustomize: settings } = JSON.parse(filled.replaceAll("{{.head_sha}}", "def456"));
    await kustomize(path, "edit", "set", "namesuffix", "--", settings.nameSuffix);
    await kustomize(path, "edit", "set", "image", ...settings.images);
    const built = await kustomize(path, "build");

    const [namespace, environment] = objectsIn(built);
    const { shareWith } = (await read(copy, "environments/pool/pool.yaml")).spec;
    expect(namespace.metadata).toEqual({ name: "shop-pr-42", labels: shareWith.matchLabels });
    expect(environment).toMatchObject({ metadata: { name: "shop-pr-42" }, spec: { namespace: "shop-pr-42" } });
    expect(imagesIn(built)).toEqual(Array(3).fill(`${IMAGE}:def456`));
  });

  it("gives Argo CD and Flux the same folders in the same order", async () => {
    const flux = objectsIn(await kustomize("flux", "build")).filter(({ kind }) => kind === "Kustomization");
    const app = (name: string) => read(copy, `argocd/apps/${name}.yaml`);
    const wave = async (name: string) => Number((await app(name)).metadata.annotations["argocd.argoproj.io/sync-wave"]);
    expect(flux).toHaveLength(4);
    for (const { metadata, spec } of flux) {
      expect((await app(metadata.name)).spec.source.path).toBe(spec.path);
      expect(await wave(metadata.name)).toBeGreaterThan(await wave(spec.dependsOn?.[0].name ?? "crossplane"));
    }
  });

  it("has workflows that pass actionlint", async () => {
    const shellcheck = join(await condaPackages("shellcheck", ["shellcheck=0.11"]), "bin/shellcheck");
    const workflows = (await run(["git", "ls-files", "*.github/workflows/*"], { cwd: root })).stdout.split("\n");
    expect(workflows).toContain("examples/gitops/.github/workflows/ci.yaml");
    const { stdout } = await run([lab.tool("actionlint"), "-shellcheck", shellcheck, ...workflows], { cwd: root });
    expect(stdout).toBe("");
  });
});

describe("Argo CD's health checks", { tags: "long" }, () => {
  const namespace = "gitops-files";
  const host = "files-1";
  const placement = "gitops-files";
  const groups = {
    devenvironments: "devenv",
    xdevenvironments: "devenv",
    nodejoins: "nodejoin",
    engineplacements: "nodejoin",
  };
  useNamespaceAndHosts(namespace, [host]);

  const urlOf = (plural: string) => `/apis/${groups[plural as keyof typeof groups]}.crossplane.io/v1alpha1/${plural}`;
  const since: Record<string, string> = {};
  const versions: Claim[] = [];

  /** The API server replays its changes, so no passing state is missed. */
  async function capture() {
    const replay = async (plural: string) => {
      const url = `${urlOf(plural)}?watch=true&timeoutSeconds=1&resourceVersion=${since[plural]}`;
      for (const line of (await kubectl("get", "--raw", url)).split("\n").filter(Boolean)) {
        const { type, object } = JSON.parse(line);
        if (type === "ERROR") throw new Error(object.message);
        since[plural] = object.metadata.resourceVersion;
        if (line.includes(namespace)) versions.push(object);
      }
    };
    await Promise.all(Object.keys(groups).map(replay));
  }

  const captured = (kind: string, what: string, check: (object: Claim) => unknown) =>
    eventually(
      `a ${kind} ${what}`,
      async () => {
        const find = () => versions.find((object) => object.kind === kind && check(object));
        if (!find()) await capture();
        return find() ?? false;
      },
      400_000,
    );
  const isCurrent = (object: Claim) => conditionOf(object, "Synced")?.observedGeneration === object.metadata.generation;
  const settled = (kind: string, what: string, check: (object: Claim) => unknown) =>
    captured(kind, what, (object) => isCurrent(object) && !object.metadata.deletionTimestamp && check(object));
  const isJoined = (object: Claim) => isReady(object) && object.metadata.name.includes("good");

  beforeAll(async () => {
    for (const plural of Object.keys(groups)) {
      since[plural] = JSON.parse(await kubectl("get", "--raw", urlOf(plural))).metadata.resourceVersion;
    }
    const claim = (name: string, spec: object) => ({
      apiVersion: "devenv.crossplane.io/v1alpha1",
      kind: "DevEnvironment",
      metadata: { name, namespace },
      spec,
    });
    const nodes = [{ name: "a", host }];
    await lab.apply(
      claim("good", { ssh: { secretName: "lab-ssh" }, nodes }),
      claim("faulty", { ssh: { secretName: "missing" }, nodes }),
      claim("refused", { workloads: [{ name: "db", preset: "unheard-of" }] }),
      claim("asleep", { suspend: true, workloads: [{ name: "web", image: "busybox:1.37" }] }),
    );
  });

  describe.each(["DevEnvironment", "XDevEnvironment", "NodeJoin"])("a %s", (kind) => {
    it("is Healthy when ready, but not once its spec has moved on", async () => {
      const ready = await settled(kind, "is ready", isJoined);
      expect(await argoHealth(ready)).toEqual({ status: "Healthy", message: "Ready" });
      const edited = { ...ready, metadata: { ...ready.metadata, generation: ready.metadata.generation! + 1 } };
      expect((await argoHealth(edited)).status).toBe("Progressing");
    });

    it("is Progressing with no status, and while it joins", async () => {
      expect((await argoHealth(await captured(kind, "is new", ({ status }) => !status))).status).toBe("Progressing");
      const isJoining = (object: Claim) => /"step":"(LoadImage|StartAgent|Register)"/.test(JSON.stringify(object));
      const joining = await captured(kind, "is joining", isJoining);
      expect((await argoHealth(joining)).status).toBe("Progressing");
    });

    it("is Degraded by a fault, with its reason and remedy", async () => {
      const fault = (object: Claim) => conditionOf(object, kind === "NodeJoin" ? "Healthy" : "NodesReady");
      const faulty = await settled(kind, "is faulty", (object) => fault(object)?.reason === "SshSecretMissing");
      const { message } = fault(faulty)!;
      expect(await argoHealth(faulty)).toEqual({ status: "Degraded", message: `SshSecretMissing: ${message}` });
    });
  });

  it.each(["DevEnvironment", "XDevEnvironment"])("a %s is Degraded if refused, and Suspended if so", async (kind) => {
    const refused = await settled(kind, "is refused", (object) => /unheard-of/.test(object.status?.message ?? ""));
    expect(await argoHealth(refused)).toEqual({ status: "Degraded", message: expect.stringContaining("unheard-of") });
    const asleep = await settled(kind, "is suspended", (object) => object.status?.suspended && isReady(object));
    expect((await argoHealth(asleep)).status).toBe("Suspended");
  });

  it("an EnginePlacement with no engine node is not Healthy", async () => {
    await lab.apply({
      apiVersion: "nodejoin.crossplane.io/v1alpha1",
      kind: "EnginePlacement",
      metadata: { name: placement },
      spec: { forProvider: { environment: placement } },
    });
    try {
      const waiting = await settled("EnginePlacement", "is waiting", () => true);
      const isFaulty = conditionOf(waiting, "Healthy")?.status === "False";
      expect((await argoHealth(waiting)).status).toBe(isFaulty ? "Degraded" : "Progressing");
    } finally {
      await kubectl("delete", "engineplacement", placement);
    }
  });

  it("whatever is being deleted is Progressing", async () => {
    await kubectl("delete", "devenvironments", "--all", "-n", namespace, "--wait=false");
    for (const kind of ["DevEnvironment", "XDevEnvironment", "NodeJoin"]) {
      const leaving = await captured(kind, "is leaving", ({ metadata }) => metadata.deletionTimestamp);
      expect(await argoHealth(leaving)).toEqual({ status: "Progressing", message: "Deleting" });
    }
  });

  it.each([
    ["provider", "crossplane-devenv-provider-nodejoin"],
    ["function", "crossplane-devenv-function-devenv"],
    ["configuration", "crossplane-devenv-configuration-devenv"],
  ])("our %s is Healthy, but not without its status", async (kind, name) => {
    const installed = (await get(`${kind}.pkg.crossplane.io`, name))!;
    expect((await argoHealth(installed)).status).toBe("Healthy");
    expect((await argoHealth({ ...installed, status: undefined })).status).toBe("Progressing");
  });

  // These statuses are stand-ins, since only Argo CD writes real ones.
  it.each([
    [undefined, undefined, "Progressing"],
    ["OutOfSync", "Healthy", "Progressing"],
    ["Synced", "Degraded", "Degraded"],
    ["Synced", "Suspended", "Healthy"],
    ["Synced", "Healthy", "Healthy"],
  ])("an Application that is %s and %s is %s to its parent", async (sync, health, expected) => {
    const status = sync && { sync: { status: sync }, health: { status: health } };
    const application = { ...(await read(copy, "argocd/apps/pool.yaml")), status };
    expect((await argoHealth(application)).status).toBe(expected);
  });
});

describe("the monitoring example", () => {
  it("has alert rules that pass promtool's check and their tests", async () => {
    const promtool = join(await debianPackage("promtool"), "usr/bin/promtool");
    await writeFile(join(copy, "rules.yaml"), stringify((await read(root, "examples/monitoring/alerts.yaml")).spec));
    await cp(join(root, "test/gitops/alerts.test.yaml"), join(copy, "alerts.test.yaml"));
    for (const command of ["check rules --lint-fatal rules.yaml", "test rules alerts.test.yaml"]) {
      expect((await run([promtool, ...command.split(" ")], { cwd: copy })).stdout).toContain("SUCCESS");
    }
  });

  it("names, as the manual does, only metrics that the PodMonitor's pods serve", async () => {
    const { metadata, spec } = await read(root, "examples/monitoring/pod-monitor.yaml");
    const [{ key, values }] = spec.selector.matchExpressions;
    type Pod = Claim & { spec: { containers: { ports: { name: string; containerPort: number }[] }[] } };
    const pods = await list<Pod>("pods", "-n", metadata.namespace, "-l", `${key} in (${values.join()})`);
    const pages = await Promise.all(
      pods.filter(isReady).map((pod) => {
        const port = pod.spec.containers[0]!.ports.find(({ name }) => name === spec.podMetricsEndpoints[0].port)!;
        const path = `/api/v1/namespaces/${metadata.namespace}/pods/${pod.metadata.name}:${port.containerPort}`;
        return kubectl("get", "--raw", `${path}/proxy/metrics`);
      }),
    );

    const ours = /\b(devenv|crossplane_managed_resource)_[a-z_]+/g;
    const namesIn = (text: string) =>
      new Set(text.match(ours)?.map((name) => name.replace(/_(count|sum|bucket)$/, "")));
    const namesInFile = async (file: string) => namesIn(await readFile(join(root, file), "utf8"));
    const served = namesIn(pages.join("\n"));
    expect([...served]).toEqual(expect.arrayContaining([...(await namesInFile("examples/monitoring/alerts.yaml"))]));
    expect(await namesInFile("docs/operating.md")).toEqual(served);
  });
});
