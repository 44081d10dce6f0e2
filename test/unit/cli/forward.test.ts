import { expect, it } from "vitest";
import type { Environment } from "../../../src/cli/cluster/environments.ts";
import { findPod, Listeners, type Route, routesOf } from "../../../src/cli/forward/forward.ts";
import { PODS, SERVICES } from "../../../src/kube/resources.ts";
import { MemoryKube } from "../support/memory-kube.ts";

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
      return { localPort, close: () => open.delete(localPort) };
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

it("finds the target port of a ready pod, and waits for one that is restarting", async () => {
  const kube = new MemoryKube();
  const labels = { app: "web" };
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  const ports = [{ port: 80, targetPort: 8080 }];
  kube.put(SERVICES, { metadata: { namespace: "a", name: "web" }, spec: { selector: labels, ports } });
  kube.put(PODS, {
    metadata: { namespace: "a", name: "old", labels, deletionTimestamp: "t", finalizers: ["f"] },
    status,
  });
  kube.put(PODS, { metadata: { namespace: "a", name: "stranger" }, status });
  await expect(findPod(kube, route(1), 0)).rejects.toThrow("web has no ready pod");

  let looks = 0;
  kube.intercept = ({ verb }) =>
    verb === "list" && ++looks === 2 && kube.put(PODS, { metadata: { namespace: "a", name: "new", labels }, status });
  expect(await findPod(kube, route(1))).toEqual({ namespace: "a", pod: "new", port: 8080 });
});
