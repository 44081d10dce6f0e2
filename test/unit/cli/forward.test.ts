import { expect, it } from "vitest";
import type { Environment } from "../../../src/cli/cluster/environments.ts";
import { Listeners, type Route, routesOf } from "../../../src/cli/forward/forward.ts";
import { endpointOf } from "../../../src/cli/relay/services.ts";
import type { EndpointSlice, Service } from "../../../src/kube/resources.ts";

const route = (localPort: number, workload = "web"): Route => ({ localPort, workload, namespace: "a", port: 80 });

it("routes each localPort once, and says why it skips one", () => {
  const environment = (name: string, protocol: string, localPort?: number) =>
    ({
      metadata: { namespace: "a" },
      status: { workloads: [{ name, endpoints: [{ address: `${name}.a:80`, protocol, localPort }] }] },
    }) as Environment;
  const { routes, skipped } = routesOf([
    environment("web", "TCP", 3000),
    environment("db", "TCP"),
    environment("dns", "UDP", 53),
    environment("rival", "TCP", 3000),
  ]);
  expect([...routes.values()]).toEqual([route(3000)]);
  expect(skipped).toEqual([expect.stringContaining("no UDP"), expect.stringContaining("web.a:80 has that localPort")]);
});

it("follows edits, and names a busy port until it is free", async () => {
  const open = new Map<number, () => Route>();
  let busy = 2;
  const listeners = new Listeners(
    async (current) => {
      const { localPort } = current();
      if (localPort === busy || open.has(localPort)) throw Object.assign(new Error(), { code: "EADDRINUSE" });
      open.set(localPort, current);
      return { port: localPort, close: () => open.delete(localPort) };
    },
    () => undefined,
  );
  const update = (...routes: Route[]) => listeners.update(new Map(routes.map((each) => [each.localPort, each])));
  const faults = await update(route(1), route(2), route(3));
  expect(faults).toMatchObject([{ reason: "LocalPortUnavailable", problem: "Port 2, for web.a:80, is in use" }]);
  busy = 0;
  expect(await update(route(1, "api"), route(2))).toEqual([]);
  expect([...open.values()].map((current) => current())).toEqual([route(1, "api"), route(2)]);
});

it("leaves a port to the process of a run", () => {
  const endpoints = [{ address: "web.a:80", protocol: "TCP", localPort: 3000 }];
  const environment = {
    metadata: { namespace: "a" },
    status: { workloads: [{ name: "web", endpoints }] },
  } as Environment;
  expect(routesOf([environment], [3000])).toEqual({
    routes: new Map(),
    skipped: [expect.stringContaining("devenv run")],
  });
});

it("finds the target port of a ready pod, and takes any port of a headless Service as it is", () => {
  const service = {
    metadata: { name: "web" },
    spec: { ports: [{ name: "http", port: 80, targetPort: "web" }] },
  } as Service;
  const endpoint = (name: string, conditions: object) => ({
    addresses: [`ip-of-${name}`],
    conditions,
    targetRef: { name },
  });
  const slice = (of: string, ...endpoints: object[]) =>
    ({
      ...{ metadata: { labels: { "kubernetes.io/service-name": of } }, addressType: "IPv4", endpoints },
      ports: [
        { name: "metrics", port: 9090 },
        { name: "http", port: 8080 },
      ],
    }) as unknown as EndpointSlice;
  const unfit = [
    slice("other", endpoint("stranger", {})),
    slice("web", endpoint("old", { terminating: true }), endpoint("young", { ready: false })),
  ];
  expect(endpointOf(service, unfit, 80)).toBeUndefined();
  const slices = [...unfit, slice("web", endpoint("new", { ready: true, serving: false }))];
  expect([80, 5432].map((port) => endpointOf(service, slices, port))).toEqual(
    [8080, 5432].map((port) => ({ address: "ip-of-new", pod: "new", port })),
  );
});
