import { describe, expect, it } from "vitest";
import { Cluster, object, settled } from "./cluster.ts";

const api = { name: "api", image: "api:1" };
const web = { name: "web", image: "web:1" };

describe("a workload's Services", () => {
  it("include one for each alias, which is not exposed", () => {
    const cluster = settled({
      workloads: [{ ...api, aliases: ["backend"], ports: [{ port: 80 }], service: { type: "NodePort" } }],
    });
    const own = cluster.get("service/api").spec as object;
    expect(cluster.get("service/backend").spec).toEqual({ ...own, type: "ClusterIP" });
    expect(own).toMatchObject({ type: "NodePort" });
  });

  it("are replaced to become headless, and keep their ports", () => {
    const workload = { ...api, aliases: ["backend"], ports: [{ port: 80 }] };
    const cluster = settled({ workloads: [workload] });
    const service = { clusterIP: "None", publishNotReadyAddresses: true };
    cluster.spec = { workloads: [{ ...workload, service }] };
    cluster.pass();
    expect(cluster.keys("service")).toEqual([]);
    cluster.settle();
    expect(cluster.get("service/backend").spec).toMatchObject({ ...service, ports: [{ port: 80 }] });
  });
});

it("starts a workload once those of startsAfter run, though they are not ready", () => {
  const cluster = new Cluster({ workloads: [api, { ...web, startsAfter: ["api"] }] });
  cluster.pass();
  const { labels } = cluster.get("deployment.apps/api").metadata;
  const replicasWith = (state: object) => {
    cluster.others[2] = object(
      "v1",
      "Pod",
      "api-1",
      { status: { containerStatuses: [{ name: "api", state }] } },
      { labels },
    );
    const { ttlSeconds } = cluster.pass();
    return [cluster.deployment("web").replicas, ttlSeconds];
  };
  expect(replicasWith({ waiting: { reason: "ContainerCreating" } })).toEqual([0, 5]);
  expect(cluster.workload("web")?.message).toBe("Waiting for api");
  expect(replicasWith({ running: {} })).toEqual([1, 30]);
});

it.each([
  [{ aliases: ["web"] }, "DuplicateName", "service/web"],
  [{ aliases: ["api"] }, "DuplicateName", "service/api"],
  [{ startsAfter: ["wbe"] }, "UnknownDependency", "startsAfter[0]"],
  [{ startsAfter: ["web"] }, "DependencyCycle", "startsAfter forms a cycle: api -> web -> api"],
  [{ service: { clusterIP: "None" }, ports: [{ port: 80, targetPort: 81 }] }, "InvalidSpec", "80 cannot lead to 81"],
  [{ service: { clusterIP: "None", type: "NodePort" }, ports: [{ port: 80 }] }, "InvalidSpec", "NodePort cannot be"],
])("refuses %j", (fields, reason, words) => {
  const { status } = new Cluster({
    workloads: [
      { ...api, ...fields },
      { ...web, dependsOn: ["api"] },
    ],
  }).pass();
  expect(status).toMatchObject({ reason, message: expect.stringContaining(words) });
});
