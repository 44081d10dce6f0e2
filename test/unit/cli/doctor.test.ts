import { expect, it } from "vitest";
import { checkCluster } from "../../../src/cli/doctor/cluster.ts";
import { checkHost } from "../../../src/cli/doctor/host.ts";
import { Report } from "../../../src/cli/doctor/report.ts";
import type { Shell } from "../../../src/host/shell.ts";
import { CONFIG_MAPS, DAEMON_SETS, NODES, SERVICES } from "../../../src/kube/resources.ts";
import { CILIUM } from "../support/cni.ts";
import { MemoryKube } from "../support/memory-kube.ts";

function reporting() {
  const lines: string[] = [];
  return { results: new Report((line) => lines.push(line)), text: () => lines.join("\n") };
}

it("goes on after a check that fails, gives each remedy, and writes nothing", async () => {
  const kube = new MemoryKube();
  kube.respond = () => ({ status: { allowed: true } });
  kube.put(DAEMON_SETS, CILIUM);
  kube.put(NODES, { metadata: { name: "home" }, spec: { podCIDR: "10.244.0.0/24" } });
  kube.put(SERVICES, { metadata: { name: "kubernetes", namespace: "default" }, spec: { clusterIP: "100.64.0.1" } });
  kube.put(CONFIG_MAPS, { metadata: { name: "other", namespace: "kube-system" }, data: {} });
  const { results, text } = reporting();
  const needs = await checkCluster({ kube, version: "v1.29.0" }, results);
  expect(text()).toMatch(/FAIL {2}Kubernetes: .*\n +To fix: upgrade it/);
  expect(text()).toMatch(/FAIL {2}Nodes and network: .*Cilium.*\n +To fix: use kind/);
  expect(text()).toMatch(/FAIL {2}Registry: .*\n +To fix: pass --registry/);
  expect(needs?.clusterRanges.map(({ range }) => range)).toEqual(["10.244.0.0/16", "10.222.0.0/16"]);
  expect(kube.writes.filter(({ verb }) => verb !== "request")).toEqual([]);
});

it("lists each of a host's faults and limits, from a survey alone", async () => {
  const facts = `system Linux\nmachine aarch64\ncpus 4\nmemory-kib 4194304\ndocker missing\nkernel 6.12.0\nos rocky rhel
clock ${Date.now() / 1000}\ncgroups memory\nmodule tun\nmodule nf_tables\nmodule-missing nft_compat\ninotify-instances 128`;
  const scripts: string[] = [];
  const shell: Shell = {
    host: "nuc",
    run: async (script) => (scripts.push(script), { code: 0, stdout: facts, stderr: "" }),
  };
  const { results, text } = reporting();
  await checkHost(shell, { clusterRanges: [] }, results);
  expect(text()).toContain("System: rocky, kernel 6.12.0, arm64, 4 cores, 4.0 GiB");
  expect(text()).toMatch(/FAIL .*nft_compat\n +To fix: run `dnf install kernel-modules-extra/);
  expect(text()).toMatch(/warn .*128 inotify instances.*\n +To fix: run `sysctl/);
  expect([results.failures, scripts]).toEqual([1, ["inspect"]]);
});

it("leaves a login out of a URL", () => {
  const { results, text } = reporting();
  results.failedWith("Connection", new Error("Cannot use https://me:p@ss@api.example.com:6443/path"));
  expect(text()).toBe("  FAIL  Connection: Cannot use https://api.example.com:6443/path");
});
