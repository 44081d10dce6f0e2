import { expect, it } from "vitest";
import { Cluster, object } from "./cluster.ts";

const spec = (password: string) => ({
  manifests: [object("v1", "Secret", "login", { stringData: { password } })],
  workloads: [{ name: "api", image: "api:1", envFrom: [{ secretRef: { name: "login" } }] }],
});

/** The pod's metadata, which viewers can read, once the API server has given the Secret its UID. */
function podMetadata(password: string, uid: string) {
  const cluster = new Cluster(spec(password));
  cluster.pass();
  cluster.get("secret/login").metadata.uid = uid;
  cluster.pass();
  return cluster.deployment("api").template.metadata;
}

it("the checksum of a Secret in manifests follows its content, and cannot be computed from a guess", () => {
  expect(podMetadata("one", "uid-1")).toEqual(podMetadata("one", "uid-1"));
  expect(podMetadata("one", "uid-1")).not.toEqual(podMetadata("two", "uid-1"));
  expect(podMetadata("one", "uid-1")).not.toEqual(podMetadata("one", "uid-2"));
});

it("a workload starts once its Secret in manifests exists, and shows no checksum before", () => {
  const [cluster, other] = [new Cluster(spec("one")), new Cluster(spec("two"))];
  cluster.pass();
  other.pass();
  expect(cluster.deployment("api")).toEqual(other.deployment("api"));
  expect(cluster.deployment("api").replicas).toBe(0);
  cluster.pass();
  expect(cluster.deployment("api").replicas).toBe(1);
});
