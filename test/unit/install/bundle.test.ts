import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { ENGINE_NODES_TERM, HOME_NODES_TERM, STAYS_HOME_LABEL } from "../../../src/api/labels.ts";
import { type Manifest, resourceOf } from "../../../src/cli/cluster/kinds.ts";
import { registryObjects } from "../../../src/cli/installation/registry.ts";
import { allowsPlainHttp } from "../../../src/api/image-names.ts";
import { installBundle } from "../../../src/cli/installation/bundle.ts";
import { isEngine } from "../../../src/provider/engine/members.ts";
import { obstacleIn } from "../../../src/provider/engine/template.ts";
import { bundleFor, inputFor } from "./fixtures.ts";

const plain = (objects: Manifest[]) => JSON.parse(JSON.stringify(objects));
const ofKind = (objects: Manifest[], kind: string) => plain(objects.filter((object) => object.kind === kind));
const podOf = ({ spec }: ReturnType<typeof plain>) => (spec.deploymentTemplate?.spec ?? spec).template;

describe("the install bundle", () => {
  const { objects } = bundleFor();
  const registry = registryObjects("registry:3", "home-1");

  it("holds only kinds that uninstall looks for", () => {
    for (const object of [...objects, ...registry]) expect(resourceOf(object).apiVersion).toBe(object.apiVersion);
  });

  it("names the function as the Composition does", () => {
    const composition = parse(readFileSync("apis/composition.yaml", "utf8"));
    expect(ofKind(objects, "Function")[0].metadata.name).toBe(composition.spec.pipeline[0].functionRef.name);
  });

  it("keeps the provider, the gateway and the registry at home, and the function unless it may move", () => {
    const pods = ["DeploymentRuntimeConfig", "DaemonSet", "Deployment"]
      .flatMap((kind) => ofKind([...objects, ...registry], kind))
      .map(podOf);
    expect(pods).toHaveLength(4);
    for (const { metadata, spec } of pods) {
      expect(metadata.labels[STAYS_HOME_LABEL]).toBe("true");
      expect(spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toMatchObject(
        [HOME_NODES_TERM],
      );
    }
  });

  it("lets the engine take a function that may move, and nothing else of ours", () => {
    const moving = installBundle({ ...inputFor(), functionMoves: true });
    const verdicts = ofKind(moving.objects, "DeploymentRuntimeConfig").map((config: Manifest) => {
      const owner = { apiVersion: "pkg.crossplane.io/v1", kind: "Revision", name: "r", uid: "1", controller: true };
      const metadata = { name: "pod", ownerReferences: [owner] };
      const deployment = { apiVersion: "apps/v1", kind: "Deployment", metadata, spec: { template: podOf(config) } };
      return [config.metadata.name, isEngine(deployment) && obstacleIn(deployment, []) === undefined];
    });
    expect(verdicts).toEqual([
      ["crossplane-devenv-function-devenv", true],
      ["crossplane-devenv-provider-nodejoin", false],
    ]);
    const { nodeAffinity } = podOf(ofKind(moving.objects, "DeploymentRuntimeConfig")[0]).spec.affinity;
    expect(nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution).toEqual({
      nodeSelectorTerms: [HOME_NODES_TERM, ENGINE_NODES_TERM],
    });
  });

  it("gives Crossplane and the provider one name for the built-in registry, and nodes another", () => {
    const [provider] = podOf(ofKind(objects, "DeploymentRuntimeConfig")[1]).spec.containers;
    expect(ofKind(objects, "Provider")[0].spec.package).toBe("10.96.0.9:5000/crossplane-devenv/provider-nodejoin:v1-p");
    expect(provider.image).toBe("127.0.0.1:30500/crossplane-devenv/provider-nodejoin:v1-p");
    expect(provider.env).toContainEqual({ name: "AGENT_IMAGE", value: "10.96.0.9:5000/crossplane-devenv/agent:a" });
    expect(podOf(ofKind(objects, "DaemonSet")[0]).spec.containers[0].image).toBe(
      "127.0.0.1:30500/crossplane-devenv/gateway:g",
    );
  });

  it("runs packages from their own images, unprivileged, with an outside registry", () => {
    const outside = bundleFor({ forPods: "r.example.com/team", forNodes: "r.example.com/team" });
    const containers = ofKind(outside.objects, "DeploymentRuntimeConfig").flatMap(
      (config: Manifest) => podOf(config).spec.containers,
    );
    expect(containers).toHaveLength(2);
    for (const container of containers) {
      expect(container.image).toBeUndefined();
      expect(container.securityContext).toMatchObject({ runAsNonRoot: true, readOnlyRootFilesystem: true });
    }
  });

  it("binds the account that the provider runs as, in Crossplane's namespace", () => {
    const name = podOf(ofKind(objects, "DeploymentRuntimeConfig")[1]).spec.serviceAccountName;
    expect(ofKind(objects, "ServiceAccount")[0].metadata).toMatchObject({ name, namespace: "engine-room" });
    expect(ofKind(objects, "ClusterRoleBinding")[0].subjects).toEqual([
      { kind: "ServiceAccount", name, namespace: "engine-room" },
    ]);
  });

  it("restarts a provider whose health check has failed for three minutes", () => {
    const [{ livenessProbe }] = podOf(ofKind(objects, "DeploymentRuntimeConfig")[1]).spec.containers;
    expect(livenessProbe.httpGet).toEqual({ path: "/healthz", port: 8080 });
    expect(livenessProbe.periodSeconds * livenessProbe.failureThreshold).toBe(180);
  });

  it("grants no wildcard, and nothing on RBAC", () => {
    const rules = JSON.stringify(objects.map((object) => object.rules));
    expect(rules).toContain("pods/eviction");
    expect(rules).not.toMatch(/\*|rbac\.authorization/);
  });

  it("lets the network only read from the registry", () => {
    const [service, deployment] = plain(registry);
    const [writer, reader] = podOf(deployment).spec.containers;
    expect(writer.command.join(" ")).not.toContain("registry");
    expect(reader.env).toContainEqual({ name: "REGISTRY_HTTP_ADDR", value: `:${service.spec.ports[0].port}` });
    expect(reader.volumeMounts).toMatchObject([{ readOnly: true }]);
  });
});

it.each([
  ["10.96.0.1", true],
  ["172.20.0.1", true],
  ["127.0.0.1", true],
  ["registry.localhost", true],
  ["100.64.0.1", false],
  ["registry.example.com", false],
])("knows whether Crossplane speaks plain HTTP to %s", (host, expected) => {
  expect(allowsPlainHttp(host)).toBe(expected);
});
