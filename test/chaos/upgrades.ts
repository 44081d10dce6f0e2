// A new agent image and a new server version, which working nodes must take one at a time.
import { expect } from "vitest";
import { kubectl, lab, list } from "../e2e/support/cluster.ts";
import { reportServerVersion } from "../e2e/support/server-version.ts";
import { controlPlane, eventually, registry, urls, versions } from "../lab/index.ts";
import type { Recovery } from "./journey.ts";
import { converged, DEADLINE_MS, docker, eventsOf, polled, watched, type Site } from "./world.ts";

export const NEW_IMAGE = "new agent image, two nodes";
export const NEW_VERSION = "new server version, two nodes";

const standing = [polled, watched];

const configure = (spec: object) =>
  kubectl("patch", "providerconfigs.nodejoin.crossplane.io", "default", "--type=merge", "-p", JSON.stringify({ spec }));

/** `upgraded` throws until a node runs the new software. */
async function rollsOut(kind: string, upgraded: (at: Site) => Promise<void>): Promise<Recovery[]> {
  const started = performance.now();
  for (const at of standing) await eventually(`${at.node}: ${kind}`, () => upgraded(at), DEADLINE_MS);
  await converged(...standing);
  return [{ kind, seconds: (performance.now() - started) / 1000 }];
}

/** Both nodes hear of a new image at once. The second may take it only when the first has been announced as working. */
async function tookTurns() {
  const turns = [];
  for (const at of standing) {
    const events = await list<{ message?: string; firstTimestamp: string }>(...eventsOf(at));
    turns.push({
      began: Date.parse(await docker(at, "inspect", "--format={{.Created}}", at.container)),
      ended: Date.parse(events.find(({ message }) => message?.includes("agent image"))?.firstTimestamp ?? ""),
    });
  }
  const [first, second] = turns.sort((a, b) => a.began - b.began);
  expect(second!.began, "the second node's turn").toBeGreaterThanOrEqual(first!.ended);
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
  const source = installed.replace(/^[^/]+/, `${controlPlane.address}:${port}`);
  await lab.exec(["crane", "mutate", "--insecure", source, `--label=release=${agentImage}`, `--tag=${agentImage}`]);
  await configure({ agentImage });
  const recoveries = await rollsOut(NEW_IMAGE, async (at) => {
    const format = "--format={{.Config.Labels.release}} {{.State.Status}}";
    expect(await docker(at, "inspect", format, at.container)).toBe(`${agentImage} running`);
  });
  await eventually("the nodes having taken turns", tookTurns);
  return recoveries;
}

/** The lab has one release of Kubernetes. Under another name, it stands in for the next. */
export async function newServerVersion() {
  const version = `v${versions.kubernetes}-rc.1`;
  const publish = 'mkdir -p /srv/releases && ln -sfn "$0" "/srv/releases/$1" && ln -sfn "$0" "/srv/releases/$2"';
  const real = `/srv/downloads/kubernetes/v${versions.kubernetes}`;
  await lab.on("internet", ["sh", "-c", publish, real, `v${versions.kubernetes}`, version]);
  await configure({ nodeBinarySource: new URL("/releases", urls.kubernetes).href });
  await reportServerVersion(version);
  return rollsOut(NEW_VERSION, async (at) => {
    expect((await lab.on(at.host, ["ps", "-eo", "args"])).stdout).toContain(`/bin/${version}/kubelet`);
  });
}

export async function undoUpgrades() {
  await configure({ agentImage: null, nodeBinarySource: urls.kubernetes });
  await reportServerVersion(undefined);
}
