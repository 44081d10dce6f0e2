import { expect, test } from "vitest";
import { fullImageName } from "../../../src/api/image-names.ts";
import type { Environment } from "../../../src/cli/cluster/environments.ts";
import { caveats, nodesOf, taggedName } from "../../../src/cli/load/images.ts";

test.each([
  ["web", "docker.io/library/web:latest"],
  ["acme/web:1.2", "docker.io/acme/web:1.2"],
  ["index.docker.io/web:dev", "docker.io/library/web:dev"],
  ["localhost:5001/web", "localhost:5001/web:latest"],
  ["localhost/web:dev", "localhost/web:dev"],
  ["ghcr.io/a/b:1@sha256:abc", "ghcr.io/a/b@sha256:abc"],
])("containerd knows %s as %s", (given, full) => expect(fullImageName(given)).toBe(full));

test.each(["", "--all", "a b", "https://example.com/web", "web@sha256:abc"])("%j cannot be loaded", (given) => {
  expect(() => taggedName(given)).toThrow("is not an image's name and tag");
});

const environment: Environment = {
  apiVersion: "devenv.crossplane.io/v1alpha1",
  kind: "DevEnvironment",
  metadata: { name: "shop", namespace: "alice" },
  status: {
    nodes: [
      { name: "a", state: "Ready", scopes: ["data", "web"] },
      { name: "b", state: "Ready", scopes: ["web"] },
    ],
    scopes: [
      { name: "workloads", location: "Home" },
      { name: "gpu", location: "Nodes", environments: ["pool.platform"] },
    ],
  },
};

test("a scope's own nodes get the image", () => {
  expect(nodesOf(environment, "web", []).map(({ name }) => name)).toEqual(["a", "b"]);
  expect(nodesOf(environment, "data", []).map(({ name }) => name)).toEqual(["a"]);
});

test.each([
  ["local", "`kind load docker-image web:dev` or `k3d image import web:dev`"],
  ["workloads", "runs at home"],
  ["gpu", "borrowed from pool.platform"],
  ["typo", "has no scope typo. To fix: pass --scope data or web"],
])("the scope %s is refused", (scope, why) => expect(() => nodesOf(environment, scope, ["web:dev"])).toThrow(why));

const pod = (name: string, image: string, imagePullPolicy: string, phase: string) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, namespace: "alice" },
  spec: { containers: [{ image, imagePullPolicy }] },
  status: { phase },
});

test("pods that will not run the new image are named, and a waiting one is not", () => {
  const pods = [
    pod("old", "web", "IfNotPresent", "Running"),
    pod("puller", "docker.io/library/web:latest", "Always", "Pending"),
    pod("waiting", "web", "Never", "Pending"),
    pod("other", "web:2", "Always", "Running"),
  ];
  expect(caveats("docker.io/library/web:latest", pods)).toEqual([
    expect.stringContaining("instead: puller. Set imagePullPolicy: IfNotPresent"),
    expect.stringMatching(/kubectl -n alice delete pod old$/),
  ]);
  expect(caveats("docker.io/library/web:3", pods)).toEqual([]);
});
