import { describe, expect, it } from "vitest";
import { REVISION_ANNOTATION } from "../../../src/api/labels.ts";
import { compose } from "../../../src/compose/compose.ts";
import { Cluster, object, settled } from "./cluster.ts";

const release = (image: string, rest: object = {}) => ({
  workloads: [
    { name: "migrate", image, restartPolicy: "Never" },
    { name: "api", image, dependsOn: ["migrate"] },
    { name: "web", image, dependsOn: ["api"] },
    { name: "other", image },
  ],
  ...rest,
});
const imagesIn = (cluster: Cluster) =>
  ["api", "web", "other"].map((name) => cluster.deployment(name).template.spec.containers[0]!.image);

describe("a new image", () => {
  it("reaches what depends on a Job, also through others, only once that has run", () => {
    const cluster = settled(release("app:1"));
    cluster.spec = release("app:2");
    for (let pass = 0; pass < 3; pass++) expect(cluster.pass().ready).toBe(false);
    expect(imagesIn(cluster)).toEqual(["app:1", "app:1", "app:2"]);
    expect(cluster.deployment("api").replicas).toBe(1);
    expect(cluster.workload("web")?.message).toBe("Waiting for migrate, to be updated");

    expect(cluster.settle().ready).toBe(true);
    expect(imagesIn(cluster)).toEqual(["app:2", "app:2", "app:2"]);
  });

  it("does not keep a suspended environment running", () => {
    const cluster = settled(release("app:1"));
    cluster.spec = release("app:2", { suspend: true });
    cluster.pass();
    expect(cluster.deployment("api").replicas).toBe(0);
  });

  it("is not held back by a dependency that is merely unready", () => {
    const cluster = settled(release("app:1"));
    cluster.get("deployment.apps/api").status = {};
    cluster.spec = {
      workloads: release("app:1").workloads.with(2, { name: "web", image: "app:2", dependsOn: ["api"] }),
    };
    cluster.pass();
    expect(imagesIn(cluster)[1]).toBe("app:2");
  });
});

describe("a workload's fault", () => {
  function reasonWith(workload: object, ...pods: [owner: string, status: object][]) {
    const cluster = new Cluster({ workloads: [{ name: "api", ...workload }] });
    const { labels } = [...cluster.pass().desired.values()][0]!.object.metadata;
    for (const [index, [name, status]] of pods.entries()) {
      const metadata = {
        labels,
        ownerReferences: [{ name, controller: true }],
        creationTimestamp: `2026-01-0${index + 1}`,
      };
      cluster.others.push(object("v1", "Pod", `api-${index}`, { status }, metadata));
    }
    cluster.pass();
    return cluster.workload("api");
  }
  const exited = (restartCount: number) => ({
    containerStatuses: [{ name: "api", restartCount, state: { terminated: { exitCode: 1 } } }],
  });

  it("is not that of the pods which an edit is replacing", () => {
    expect(reasonWith({ image: "a:1" }, ["old", exited(5)])?.reason).toBe("ContainerFailing");
    expect(reasonWith({ image: "a:1" }, ["old", exited(5)], ["new", {}])?.reason).toBeUndefined();
  });

  it("shows for a Job at its second failed pod", () => {
    const failed: [string, object] = ["job", { ...exited(0), phase: "Failed" }];
    const job = { image: "a:1", restartPolicy: "Never" };
    expect([reasonWith(job, failed)?.reason, reasonWith(job, failed, failed)?.reason]).toEqual([
      undefined,
      "ContainerFailing",
    ]);
  });

  it.each([
    [{ build: { context: "." } }, "`kubectl devenv up`"],
    [{ image: "a:1" }, "`kubectl devenv load a:1 --scope workloads`"],
  ])("says how to send the image of %j", (workload, remedy) => {
    const waiting = {
      containerStatuses: [{ name: "api", image: "a:1", state: { waiting: { reason: "ErrImagePull" } } }],
    };
    expect(reasonWith(workload, ["new", waiting])?.message).toContain(remedy);
  });
});

it("names in the status the revision that it is for", () => {
  const input = new Cluster({}).input();
  input.composite.metadata.annotations = { [REVISION_ANNOTATION]: "7" };
  expect(compose(input).status.observedRevision).toBe("7");
});

it("is not ready on a ConfigMap's earlier values", () => {
  const specWith = (a: string) => ({
    manifests: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, data: { a } }],
  });
  const cluster = settled(specWith("1"));
  cluster.spec = specWith("2");
  expect([cluster.pass().ready, cluster.pass().ready]).toEqual([false, true]);
});
