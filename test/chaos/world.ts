// What the faults are aimed at, and what must be true again after each.
import { expect } from "vitest";
import type { NodeJoinObservation } from "../../src/api/node-join.ts";
import { hostNames } from "../../src/host/container.ts";
import type { GatewayDocument } from "../../src/host/gateway-document.ts";
import type { KubeObject } from "../../src/kube/client.ts";
import { isReady, secretText, type Node, type Secret } from "../../src/kube/resources.ts";
import { tokenKey } from "../../src/provider/node-join/cluster/bootstrap-token.ts";
import { applyClaim, claimIsReady, get, kubectl, lab, list } from "../e2e/support/cluster.ts";
import { idle } from "../e2e/support/workloads.ts";
import { eventually } from "../lab/index.ts";

export const NAMESPACE = "chaos";
export const POLL_SECONDS = 5;
export const DEADLINE_MS = 420_000;

const clusterId = (await get("namespace", "kube-system"))!.metadata.uid!.slice(0, 8);

/** One Claim with one node, and a database on it. */
function site(claim: string, host: string) {
  const node = `n.${claim}.${NAMESPACE}`;
  return {
    claim,
    host,
    node,
    ...hostNames(node, clusterId),
    joined: false,
    memory: "2Gi",
    /** Every row that its database has acknowledged. */
    rows: [] as number[],
    /** The address that the node got, which it must keep while it is joined. */
    address: undefined as string | undefined,
  };
}
export type Site = ReturnType<typeof site>;

/** Takes the drift that only a poll can find. */
export const polled = site("polled", "chaos-polled");
/** Polled once an hour, so whatever is repaired here was noticed without one. */
export const watched = site("watched", "chaos-watched");
/** Joins and leaves. Its host has no Docker at first. */
export const traveller = site("traveller", "chaos-bare");
export const sites = [polled, watched, traveller];

export const recordOf = ({ node }: Site) => ["secret", `devenv-node-${node}`, "--namespace=crossplane-system"];

export const eventsOf = ({ node }: Site) => [
  "events",
  "--namespace=default",
  `--field-selector=involvedObject.name=${node}`,
];

export const docker = async ({ host }: Site, ...args: string[]) => (await lab.on(host, ["docker", ...args])).stdout;

export const applySite = ({ claim, host, memory }: Site) =>
  applyClaim(NAMESPACE, claim, {
    ssh: { secretName: "lab-ssh" },
    nodes: [{ name: "n", host, memory, labels: { tier: "gold" } }],
    workloads: [{ name: claim, preset: "postgres" }],
  });

const urls = new Map<Site, string>();

/** From a pod at home, so it takes DNS, the Service and the tunnel. */
async function sql(at: Site, statement: string) {
  const url =
    urls.get(at) ?? secretText(await get<Secret>("secret", `${at.claim}-credentials`, "-n", NAMESPACE), "url");
  if (url) urls.set(at, url);
  const psql = ["sh", "-c", 'read -r url; exec timeout 3 psql "$url" -qAtc "$0"', statement];
  return (await lab.kubectl(["exec", "-i", "-n", NAMESPACE, "deployment/client", "--", ...psql], { input: url }))
    .stdout;
}

export const answers = (at: Site) => sql(at, "select 1");

/** Checks the rows so far, and adds one for the next fault to lose. */
async function keepsItsRows(at: Site) {
  const next = at.rows.length + 1;
  const stored = await eventually(
    `the database on ${at.node} answering`,
    () =>
      sql(
        at,
        `create table if not exists rows (n int primary key); insert into rows values (${next}) on conflict do nothing;
         select n from rows order by n`,
      ),
    DEADLINE_MS,
  );
  at.rows.push(next);
  expect(stored.split("\n").map(Number), `the rows on ${at.node}`).toEqual(at.rows);
}

async function hostHoldsOnlyItsShare(at: Site) {
  const { container, stateVolume, dataVolume, joined, host, rows } = at;
  if (!joined && !(await lab.host(host)).docker) return;
  const listing = `docker ps --all --format '{{.Names}} {{.State}}'; docker volume ls --quiet; docker images --all --format '{{.Repository}}'`;
  const found = (await lab.on(host, ["sh", "-ec", listing])).stdout.split("\n").filter(Boolean);
  const kept = rows.length > 0 ? [dataVolume] : [];
  expect(found, host).toEqual(
    joined ? [`${container} running`, dataVolume, stateVolume, "crossplane-devenv/agent"] : kept,
  );
}

async function clusterHoldsOnlyWhatIsJoined() {
  const all = await list("nodes,nodejoins,secrets", "--all-namespaces");
  const named = (kind: string, name: string) => all.find((each) => each.kind === kind && each.metadata.name === name);
  const { plan } = JSON.parse(secretText(named("Secret", "devenv-peers") as Secret, "peers.json")!) as GatewayDocument;
  for (const at of sites) {
    const node = named("Node", at.node) as Node | undefined;
    const join = named("NodeJoin", at.node) as KubeObject & { status: { atProvider: NodeJoinObservation } };
    const peers = plan.peers.filter(({ name }) => name === at.node);
    const parts = [node, join, named("Secret", `devenv-node-${at.node}`), ...peers].filter(Boolean);
    expect(parts.length, `the Node, NodeJoin, record and peer of ${at.node}`).toBe(at.joined ? 4 : 0);
    expect(named("Secret", tokenKey(at.node).name)?.metadata.name, `a token for ${at.node}`).toBeUndefined();
    if (!at.joined) continue;

    const conditions = ["Ready", "Synced", "Healthy"].map((type) => expect.objectContaining({ type, status: "True" }));
    expect(join.status, at.node).toMatchObject({ conditions: expect.arrayContaining(conditions) });
    expect(isReady(node), `${at.node} being Ready`).toBe(true);
    expect(node?.metadata.labels?.tier).toBe("gold");
    expect(node?.spec?.taints?.map(({ key }) => key)).toEqual(["devenv.crossplane.io/environment"]);
    expect(join.status.atProvider).toMatchObject({ path: "UDP", publicKey: peers[0]!.publicKey });
    expect(peers[0]!.probeAddress).toBe((at.address ??= join.status.atProvider.address));
  }
  expect(new Set(plan.peers.map((peer) => peer.probeAddress)).size, "distinct addresses").toBe(plan.peers.length);
}

/** Everything works, nothing is there twice or left over, and no row is lost on the sites that were hit. */
export async function converged(...hit: Site[]) {
  const isWhole = async () => {
    await clusterHoldsOnlyWhatIsJoined();
    for (const at of hit) await hostHoldsOnlyItsShare(at);
  };
  await eventually("the cluster and the hosts converging", isWhole, DEADLINE_MS);
  for (const at of hit.filter(({ joined }) => joined)) {
    await keepsItsRows(at);
    await claimIsReady(NAMESPACE, at.claim);
  }
}

/** What Kubernetes makes of the databases, for when one does not come back. */
export async function describeWorld() {
  const states = await kubectl("get", "nodes,pods,replicasets,endpointslices", "-n", NAMESPACE, "--output=wide");
  return `${states}\n${await kubectl("events", "-n", NAMESPACE)}`;
}

export async function createWorld() {
  await applyClaim(NAMESPACE, "client", { workloads: [idle("client", { image: "postgres:17", scope: "local" })] });
  for (const at of [polled, watched]) {
    at.joined = true;
    await applySite(at);
  }
  await converged(polled, watched);
  await kubectl("annotate", "nodejoins", polled.node, `crossplane.io/poll-interval=${POLL_SECONDS}s`);
  await kubectl("annotate", "nodejoins", watched.node, "crossplane.io/poll-interval=1h");
}
