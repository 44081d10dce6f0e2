// A new agent image and a new server version, which working nodes must take one at a time.
import { expect } from "vitest";
import { isReady, type Node } from "../../src/kube/resources.ts";
import { get, kubectl, lab } from "../e2e/support/cluster.ts";
import { reportServerVersion } from "../e2e/support/server-version.ts";
import { eventually, registry, urls, versions } from "../lab/index.ts";
import type { Recovery } from "./journey.ts";
import { converged, DEADLINE_MS, polled, watched, type Site } from "./world.ts";

const standing = [polled, watched];

const configure = (spec: object) =>
  kubectl("patch", "providerconfigs.nodejoin.crossplane.io", "default", "--type=merge", "-p", JSON.stringify({ spec }));

const docker = async ({ host }: Site, ...args: string[]) => (await lab.on(host, ["docker", ...args])).stdout;

/** `upgradedAt` gives the time at which a node began to run the new software, or throws. */
async function rollsOut(kind: string, upgradedAt: (at: Site) => Promise<number>): Promise<Recovery[]> {
  const started = Date.now();
  const times = [];
  for (const at of standing) times.push(await eventually(`${at.node}: ${kind}`, () => upgradedAt(at), DEADLINE_MS));
  await converged(...standing);

  // The provider announces an upgrade when the node works again. Only then may the next begin.
  const first = standing[times.indexOf(Math.min(...times))]!;
  const events = await kubectl(
    ...["get", "events", "--namespace=default", "--output=jsonpath={.items[*].lastTimestamp}"],
    `--field-selector=involvedObject.name=${first.node},reason=UpdatedExternalResource`,
  );
  const workedAgain = Math.min(
    ...events
      .split(" ")
      .map(Date.parse)
      .filter((time) => time + 1000 > Math.min(...times)),
  );
  expect(Math.max(...times), "the second node's turn").toBeGreaterThanOrEqual(workedAgain);
  return [{ kind, seconds: (Date.now() - started) / 1000 }];
}

export async function newAgentImage() {
  const installed = await kubectl(
    ...["get", "deploymentruntimeconfig", "crossplane-devenv-provider-nodejoin"],
    "--output=jsonpath={..env[?(@.name=='AGENT_IMAGE')].value}",
  );
  const agentImage = `${registry}/chaos/agent:${Date.now()}`;
  const port = await kubectl(
    ...["get", "service", "devenv-registry", "--namespace=kube-system"],
    "--output=jsonpath={.spec.ports[0].nodePort}",
  );
  const source = installed.replace(/^[^/]+/, `172.18.0.2:${port}`);
  await lab.exec(["crane", "mutate", "--insecure", source, `--label=release=${agentImage}`, `--tag=${agentImage}`]);
  await configure({ agentImage });
  return rollsOut("new agent image, two nodes", async (at) => {
    const format = "--format={{.Config.Labels.release}} {{.State.Status}} {{.State.StartedAt}}";
    const [release, status, startedAt] = (await docker(at, "inspect", format, at.container)).split(" ");
    expect([release, status]).toEqual([agentImage, "running"]);
    return Date.parse(startedAt!);
  });
}

/** The lab has one release of Kubernetes. Under another name, it stands in for the next. */
export async function newServerVersion() {
  const version = `v${versions.kubernetes}-rc.1`;
  const publish = 'mkdir -p /srv/releases && ln -sfn "$0" "/srv/releases/$1" && ln -sfn "$0" "/srv/releases/$2"';
  const real = `/srv/downloads/kubernetes/v${versions.kubernetes}`;
  await lab.on("internet", ["sh", "-c", publish, real, `v${versions.kubernetes}`, version]);
  await configure({ nodeBinarySource: new URL("/releases", urls.kubernetes).href });
  await reportServerVersion(version);
  await kubectl("annotate", "--overwrite", "nodejoins", watched.node, "crossplane.io/reconcile-requested-at=upgrade");
  return rollsOut("new server version, two nodes", async (at) => {
    const kubelet = `/var/lib/devenv/bin/${version}/kubelet`;
    expect(await docker(at, "top", at.container)).toContain(kubelet);
    expect(isReady(await get<Node>("node", at.node))).toBe(true);
    return Number(await docker(at, "exec", at.container, "stat", "--format=%.3Y", kubelet)) * 1000;
  });
}

export async function undoUpgrades() {
  await configure({ agentImage: null, nodeBinarySource: urls.kubernetes });
  await reportServerVersion(undefined);
}
